//! A generated program, and all the checks that apply to it.

use bvm_vm::{DefaultFloatState, Verified};

use crate::oracles::catching;
use crate::{Choices, Fault, Samples, check_large_call, check_round_trips, check_tiers, generate_bytecode};

/// What a program is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Bytecode.
    Bytecode,
}

impl Language {
    /// Every language that has a generator.
    pub const ALL: [Language; 1] = [Language::Bytecode];

    /// Its name, for reports.
    pub fn name(self) -> &'static str {
        match self {
            Language::Bytecode => "bytecode",
        }
    }

    /// The extension of its text files.
    pub fn extension(self) -> &'static str {
        match self {
            Language::Bytecode => "bvmt",
        }
    }
}

/// A program to test.
pub struct Case(Program);

enum Program {
    Bytecode(Verified),
}

/// What a case that passed was compiled to.
pub struct Checked {
    /// Its bytecode.
    pub module: Verified,
    /// How many samples were compared.
    pub samples: usize,
}

impl From<Verified> for Case {
    fn from(module: Verified) -> Case {
        Case(Program::Bytecode(module))
    }
}

impl Case {
    /// A random program that is valid and terminates.
    pub fn generate(language: Language, choices: &mut Choices) -> Case {
        Case(match language {
            Language::Bytecode => Program::Bytecode(generate_bytecode(choices)),
        })
    }

    /// What it is written in.
    pub fn language(&self) -> Language {
        match self.0 {
            Program::Bytecode(_) => Language::Bytecode,
        }
    }

    /// Its file's contents.
    pub fn text(&self) -> String {
        match &self.0 {
            Program::Bytecode(module) => module.to_string(),
        }
    }

    /// The names that it is differentiated by.
    pub fn wrt(&self) -> &[String] {
        &[]
    }

    pub(crate) fn bytecode(&self) -> Option<&Verified> {
        match &self.0 {
            Program::Bytecode(module) => Some(module),
        }
    }

    /// Applies the oracles. A `thorough` check adds the slower ones: the round trips and a large call.
    pub fn check(&self, samples: &Samples, thorough: bool) -> Result<Checked, Fault> {
        let _float_state = DefaultFloatState::enter();
        catching(|| {
            let (module, compared) = match &self.0 {
                Program::Bytecode(module) => (module.clone(), check_tiers(module, None, samples)?),
            };
            if thorough {
                check_round_trips(&module)?;
                check_large_call(&module, samples)?;
            }
            Ok(Checked { module, samples: compared })
        })
    }
}
