//! GLSL text to syntax trees: lexer, preprocessor and parser.

pub mod ast;
mod keywords;
mod lexer;
mod limits;
mod names;
mod number;
mod parser;
mod preprocess;
#[cfg(test)]
mod tests;
mod token;
mod version;

use std::path::Path;

pub use names::{Names, Symbol};
pub use version::Version;

use crate::diagnostic::Diagnostics;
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
    pub defines: &'a [(String, String)],
}

/// Preprocesses and parses a file. After an error, the tree lacks what could not be read and should not be checked.
pub fn parse(
    file: FileId,
    options: &ParseOptions,
    sources: &mut SourceMap,
    names: &mut Names,
    diagnostics: &mut Diagnostics,
) -> ast::TranslationUnit {
    let errors_before = diagnostics.error_count();
    let preprocess::Output { tokens, version, extensions } =
        preprocess::run(file, options, sources, names, diagnostics);
    // What is left after a faulty directive would only give errors that follow from it.
    let items = match diagnostics.error_count() == errors_before {
        true => parser::run(tokens, version, version.extended_by(&extensions), sources, names, diagnostics),
        false => Vec::new(),
    };
    ast::TranslationUnit { version, extensions, items }
}

/// Parses part of a file, such as one function of the library, as [`Version::Any`] and without the preprocessor.
pub fn parse_fragment(
    span: Span,
    sources: &SourceMap,
    names: &mut Names,
    diagnostics: &mut Diagnostics,
) -> Vec<ast::Item> {
    let mut lexer = lexer::Lexer::new(sources.file(span.file).text.clone(), span);
    let mut tokens = Vec::with_capacity(span.range().len() / 3);
    while tokens.last().is_none_or(|last: &token::Token| last.kind != token::Kind::End) {
        tokens.push(lexer.next(names));
    }
    parser::run(tokens, Version::Any, Version::Any, sources, names, diagnostics)
}
