//! The state of one compilation.

use super::check::Scopes;
use super::library::Library;
use super::limits::MAX_WORK;
use super::lower::{self, Lowered};
use super::program::Program;
use super::types::Ty;
use super::{Checked, Reported};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{FileId, SourceMap, Span};
use crate::syntax::ast::TranslationUnit;
use crate::syntax::{self, Loader, Names, ParseOptions};
use crate::{Options, Unit};

/// Checks and lowers GLSL functions into a [`Unit`], each when it is first needed.
pub struct Session<'a> {
    pub sources: &'a mut SourceMap,
    pub unit: &'a mut Unit,
    pub diagnostics: &'a mut Diagnostics,
    pub(super) names: Names,
    pub(super) program: Program,
    pub(super) scopes: Scopes,
    pub(super) library: Library,
    pub(super) lowered: Lowered,
    pub(super) namespaces: u32,
    work: usize,
}

impl<'a> Session<'a> {
    pub fn new(sources: &'a mut SourceMap, unit: &'a mut Unit, diagnostics: &'a mut Diagnostics) -> Session<'a> {
        let (names, program, scopes, library, lowered, namespaces, work) = Default::default();
        Session { sources, unit, diagnostics, names, program, scopes, library, lowered, namespaces, work }
    }

    /// Gives each lowered function its derivative rule, if the program turns out to need derivatives.
    pub fn finish(&mut self) -> Checked<()> {
        if self.unit.needs_derivatives() { lower::rules(self) } else { Ok(()) }
    }

    pub(super) fn parse(&mut self, file: FileId, common: Option<FileId>, options: &Options) -> TranslationUnit {
        let loader = options.loader.as_deref().map(|loader| loader as Loader);
        let options = ParseOptions { common, loader, defines: &options.defines };
        syntax::parse(file, &options, self.sources, &mut self.names, self.diagnostics)
    }

    pub(super) fn fail<T>(&mut self, diagnostic: Diagnostic) -> Checked<T> {
        self.diagnostics.fail(diagnostic)
    }

    pub(super) fn succeeded(&self) -> Checked<()> {
        if self.diagnostics.has_errors() { Err(Reported) } else { Ok(()) }
    }

    /// Counts work toward [`MAX_WORK`]. A short source can ask for much: each copy of an array is one token.
    #[inline]
    pub(super) fn spend(&mut self, scalars: usize, span: Span) -> Checked<()> {
        self.work = self.work.saturating_add(scalars);
        if self.work <= MAX_WORK { Ok(()) } else { self.fail(too_large(span)) }
    }

    pub(super) fn type_name(&self, ty: Ty) -> String {
        self.program.types.name(ty, &self.names)
    }
}

#[cold]
fn too_large(span: Span) -> Diagnostic {
    Diagnostic::error(span, "the program is too large")
        .note(format!("with its vectors, structs and arrays spelled out, it may handle at most {MAX_WORK} scalars"))
}
