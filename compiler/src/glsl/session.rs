//! The state of one compilation, and how the graph front end calls GLSL functions through it.

use bvm_vm::{Scalar, Value};

use super::check::{self, Rules, Scopes};
use super::library::Library;
use super::limits::MAX_WORK;
use super::lower::{self, Lowered};
use super::program::{FunctionRef, Namespace, Program};
use super::types::Ty;
use super::{Checked, Reported};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{FileId, SourceMap, Span};
use crate::syntax::ast::TranslationUnit;
use crate::syntax::{self, Loader, Names, ParseOptions};
use crate::{Builder, Options, Unit, Values};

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
    namespaces: u32,
    work: usize,
}

/// A parameter of a function, as a row of scalars.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    /// The type of its components. For a sampler, a struct or an array of either, it is [`Scalar::Int`].
    pub scalar: Scalar,
    pub width: usize,
    pub holds_sampler: bool,
    pub input: bool,
    pub output: bool,
}

impl<'a> Session<'a> {
    pub fn new(sources: &'a mut SourceMap, unit: &'a mut Unit, diagnostics: &'a mut Diagnostics) -> Session<'a> {
        let (names, program, scopes, library, lowered, namespaces, work) = Default::default();
        Session { sources, unit, diagnostics, names, program, scopes, library, lowered, namespaces, work }
    }

    /// Compiles a file of functions that may use all that the library's own may.
    pub fn add_library(&mut self, file: FileId, options: &Options) -> Checked<Namespace> {
        let tree = self.parse(file, None, options);
        self.succeeded()?;
        self.namespaces += 1;
        let (namespace, first) = (Namespace(self.namespaces), self.program.functions.len());
        check::file(self, &tree, Rules { namespace, library: true, ..Rules::of(&tree) });
        self.succeeded()?;
        self.link(first)?;
        Ok(namespace)
    }

    /// The first function of this name in the library.
    pub fn function(&mut self, name: &str) -> Checked<Option<FunctionRef>> {
        let name = self.names.intern(name);
        Ok(self.library_overloads(name)?.first().map(|overload| self.scalar_instance(overload)))
    }

    /// The first function of this name that an added file defines.
    pub fn function_in(&self, namespace: Namespace, name: &str) -> Option<FunctionRef> {
        let overloads = self.program.overloads.get(&(namespace, self.names.get(name)?))?;
        overloads.iter().copied().find(|&function| self.program[function].body.is_some())
    }

    /// The names of the functions that an added file defines, sorted.
    pub fn names_in(&self, namespace: Namespace) -> Vec<String> {
        let names = self.program.overloads.keys().filter(|key| key.0 == namespace).map(|key| &self.names[key.1]);
        let mut names: Vec<_> =
            names.filter(|name| self.function_in(namespace, name).is_some()).map(str::to_owned).collect();
        names.sort_unstable();
        names
    }

    /// The text of a function, from its first token to its last.
    pub fn definition(&mut self, function: FunctionRef) -> Span {
        match self.program[function].library {
            Some(instance) => self.library_text(instance.item),
            None => self.program[function].definition.unwrap_or(self.program[function].span),
        }
    }

    pub fn parameters(&self, function: FunctionRef) -> Vec<Parameter> {
        let describe = |param: &super::program::Param| {
            let (scalar, width) = self.row(param.ty);
            let name = param.name.map_or("", |name| &self.names[name]).to_owned();
            let (input, output) = (param.direction.is_input(), param.direction.is_output());
            let holds_sampler = self.program.types.contents(param.ty).samplers;
            Parameter { name, scalar, width, holds_sampler, input, output }
        };
        self.program[function].signature.params.iter().map(describe).collect()
    }

    /// The components of a function's return value and their number, unless it is `void`.
    pub fn result(&self, function: FunctionRef) -> Option<(Scalar, usize)> {
        Some(self.program[function].signature.result).filter(|&ty| ty != Ty::Void).map(|ty| self.row(ty))
    }

    fn row(&self, ty: Ty) -> (Scalar, usize) {
        let types = &self.program.types;
        (types.innermost(ty).scalar().unwrap_or(Scalar::Int), types.width(ty) as usize)
    }

    /// Calls a function with the scalars of its `in` and `inout` parameters. The results are those of its return
    /// value, then those of its `out` and `inout` parameters. It is copied for each value of its `const` parameters.
    pub fn call(&mut self, builder: &mut Builder, function: FunctionRef, args: &[Value]) -> Checked<Values> {
        let constants = lower::constant_arguments(&self.program, builder, function, args);
        let id = lower::function(self, function, constants)?;
        Ok(builder.call(self.unit, id, args))
    }

    /// Adds numbers to the table that `__table` reads, and returns the index of the first.
    pub fn add_table(&mut self, numbers: &[f32]) -> i32 {
        self.lowered.add_table(self.unit, numbers)
    }

    /// Gives each lowered function its derivative rule, if the program turns out to need derivatives.
    pub fn finish(&mut self) -> Checked<()> {
        if self.unit.needs_derivatives() { lower::rules(self) } else { Ok(()) }
    }

    pub(super) fn parse(&mut self, file: FileId, common: Option<FileId>, options: &Options) -> TranslationUnit {
        let defines: Vec<_> = options.defines.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
        let loader = options.loader.as_deref().map(|loader| loader as Loader);
        let options = ParseOptions { common, loader, defines: &defines };
        syntax::parse(file, &options, self.sources, &mut self.names, self.diagnostics)
    }

    #[cold]
    pub(super) fn fail<T>(&mut self, diagnostic: Diagnostic) -> Checked<T> {
        self.diagnostics.push(diagnostic);
        Err(Reported)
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
