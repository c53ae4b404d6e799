//! GLSL text to syntax trees: lexer, preprocessor and parser.

pub mod ast;
pub mod limits;
mod names;
mod version;

use std::path::Path;

pub use names::{Names, Symbol};
pub use version::Version;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{FileId, SourceMap, Span};

/// Reads the file that an `#include` names. The path is already joined to the including file's folder.
pub type Loader<'a> = &'a dyn Fn(&Path) -> std::io::Result<String>;

/// What a file is read with.
#[derive(Clone, Copy, Default)]
pub struct ParseOptions<'a> {
    /// A file that is read first, as if included just after `#version`: Shadertoy's Common tab.
    pub common: Option<FileId>,
    /// Without one, `#include` is an error.
    pub loader: Option<Loader<'a>>,
    /// Macros to define first, as name and replacement.
    pub defines: &'a [(&'a str, &'a str)],
}

/// Preprocesses and parses a file. After an error, the tree lacks what could not be read and should not be checked.
pub fn parse(
    file: FileId,
    _options: &ParseOptions,
    sources: &mut SourceMap,
    names: &mut Names,
    diagnostics: &mut Diagnostics,
) -> ast::TranslationUnit {
    let items = parse_fragment(sources.whole(file), sources, names, diagnostics);
    ast::TranslationUnit { version: Version::Any, extensions: Vec::new(), items }
}

/// Parses part of a file, such as one function of the library, as [`Version::Any`] and without the preprocessor.
pub fn parse_fragment(
    span: Span,
    _sources: &SourceMap,
    _names: &mut Names,
    diagnostics: &mut Diagnostics,
) -> Vec<ast::Item> {
    diagnostics.push(Diagnostic::error(span, "GLSL cannot be parsed yet"));
    Vec::new()
}
