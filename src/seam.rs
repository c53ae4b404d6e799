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

pub mod bvm_jit {
    use super::*;

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Isa {
        Avx2,
        Avx512,
        Neon,
    }

    impl Isa {
        pub fn available() -> Vec<Isa> {
            Vec::new()
        }
        pub fn name(self) -> &'static str {
            ["avx2", "avx512", "neon"][self as usize]
        }
    }

    impl std::str::FromStr for Isa {
        type Err = String;
        fn from_str(name: &str) -> Result<Isa, String> {
            [Isa::Avx2, Isa::Avx512, Isa::Neon].into_iter().find(|isa| isa.name() == name).ok_or(name.into())
        }
    }

    pub fn compile(_: &Verified, _: Isa) -> Result<Interpreter, String> {
        Err("there is no JIT yet".into())
    }
    pub fn listing(_: &Verified, _: Isa) -> Result<String, String> {
        Err("there is no JIT yet".into())
    }
    pub fn estimated_compile_time(_: &Verified) -> std::time::Duration {
        std::time::Duration::ZERO
    }
}
