//! Stand-ins for the parts of other crates that do not exist yet.
#![allow(missing_docs, dead_code)]

use bvm_vm::{Bindings, Cancelled, Kernel, Reference, Verified, Workspace};

pub struct Interpreter(Verified);

impl Interpreter {
    pub fn new(module: &Verified) -> Self {
        Interpreter(module.clone())
    }
    pub fn size(&self) -> usize {
        0
    }
}

impl Kernel for Interpreter {
    fn prepare(&self, bindings: &Bindings, workspace: &mut Workspace) -> Result<(), Cancelled> {
        Reference::new(&self.0).prepare(bindings, workspace)
    }
    fn run(&self, bindings: &Bindings, workspace: &mut Workspace, count: usize) -> Result<(), Cancelled> {
        Reference::new(&self.0).run(bindings, workspace, count)
    }
}

