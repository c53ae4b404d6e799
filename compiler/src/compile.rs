//! The compiler's entry points.

use std::fmt;

use bvm_vm::{DefaultFloatState, FunctionId, Module, Verified};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{FileId, MAX_SOURCE_BYTES, SourceMap};
use crate::{Options, Outputs, Source, Unit, passes};

/// A program that compiled.
#[derive(Debug)]
pub struct Compiled {
    /// Its bytecode.
    pub module: Verified,
    /// What looked wrong but was accepted, each ready to print.
    pub warnings: Vec<String>,
}

/// Why a program was refused. It prints as every message, each with its place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub(crate) String);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Compiles one graph, or any number of GLSL files that are linked together.
pub fn compile(sources: &[Source], options: &Options) -> Result<Compiled, Error> {
    let _float_state = DefaultFloatState::enter();
    let mut files = SourceMap::default();
    let mut diagnostics = Diagnostics::default();
    match build(sources, options, &mut files, &mut diagnostics) {
        Some(module) => Ok(Compiled { module, warnings: diagnostics.iter().map(|it| it.render(&files)).collect() }),
        None => Err(Error(diagnostics.render(&files))),
    }
}

/// Optimises finished bytecode. No result changes.
pub fn optimize(module: &Verified) -> Result<Verified, Error> {
    specialize(module, &[])
}

/// Folds parameters into finished bytecode, which then lacks them. Each is given as its position in
/// [`Module::parameters`] and one word per component. The results are those that these values always gave.
pub fn specialize(module: &Verified, parameters: &[(usize, Vec<u32>)]) -> Result<Verified, Error> {
    transform(module, |module| passes::specialize(module, parameters))
}

/// Keeps only some outputs of finished bytecode, and the work that they need.
pub fn select_outputs(module: &Verified, outputs: &Outputs) -> Result<Verified, Error> {
    transform(module, |module| passes::select_outputs(module, outputs))
}

fn transform(module: &Verified, pass: impl FnOnce(Module) -> Result<Module, Diagnostic>) -> Result<Verified, Error> {
    let _float_state = DefaultFloatState::enter();
    let transformed = pass(Module::clone(module)).and_then(verify);
    transformed.map_err(|diagnostic| Error(diagnostic.render(&SourceMap::default())))
}

fn build(
    sources: &[Source],
    options: &Options,
    files: &mut SourceMap,
    diagnostics: &mut Diagnostics,
) -> Option<Verified> {
    if let Err(diagnostic) = check_sources(sources, options) {
        diagnostics.push(diagnostic);
        return None;
    }
    let ids: Vec<FileId> = sources.iter().map(|source| files.add(&source.name, &source.text)).collect();
    let mut unit = Unit::default();
    unit.wants_gradients = !options.wrt.is_empty();
    let entry = front_end(sources[0].is_graph(), &ids, options, &mut unit, files, diagnostics)?;
    let module = passes::finish(unit, entry, options).and_then(verify).map_err(|mut diagnostic| {
        diagnostic.message.insert_str(0, &format!("{}: ", sources[0].name));
        diagnostics.push(diagnostic);
    });
    module.ok()
}

/// Fills the unit and returns its entry function, or reports errors.
fn front_end(
    is_graph: bool,
    ids: &[FileId],
    options: &Options,
    unit: &mut Unit,
    files: &mut SourceMap,
    diagnostics: &mut Diagnostics,
) -> Option<FunctionId> {
    if is_graph {
        return crate::graph::compile(ids[0], options, unit, files, diagnostics);
    }

    crate::glsl::compile(ids, options, unit, files, diagnostics).ok()
}

fn check_sources(sources: &[Source], options: &Options) -> Result<(), Diagnostic> {
    let refuse = |message: String| Err(Diagnostic::unplaced(message));
    let mut texts = sources.iter().chain(&options.nodes).chain(&options.common);
    if let Some(source) = texts.find(|source| source.text.len() > MAX_SOURCE_BYTES) {
        return refuse(format!("{}: a source file may be at most {} MiB", source.name, MAX_SOURCE_BYTES >> 20));
    }
    match sources.iter().find(|source| source.is_graph()) {
        _ if sources.is_empty() => refuse("there is no source to compile".into()),
        Some(graph) if sources.len() > 1 => {
            refuse(format!("{}: a graph cannot be linked with other files", graph.name))
        }
        _ => Ok(()),
    }
}

fn verify(module: Module) -> Result<Verified, Diagnostic> {
    bvm_vm::verify(module).map_err(|error| Diagnostic::unplaced(error.to_string()))
}
