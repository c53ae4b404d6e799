//! The passes.

use bvm_vm::{FunctionId, Module};

use crate::diagnostic::Diagnostic;
use crate::{Options, Unit};

/// Turns what a front end built into a module.
pub fn finish(mut unit: Unit, entry: FunctionId, _options: &Options) -> Result<Module, Diagnostic> {
    unit.module.functions.truncate(entry.index() + 1);
    Ok(unit.module)
}

/// Folds parameters into a module, and optimises it.
pub fn specialize(_module: Module, _parameters: &[(usize, Vec<u32>)]) -> Result<Module, Diagnostic> {
    Err(Diagnostic::unplaced("bytecode cannot be specialised yet"))
}
