//! `bvm compile` and `bvm disasm`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use bvm::{Isa, Program};
use clap::Args;

use super::eval::ResultArgs;
use crate::args::{self, ParameterArgs, SourceArgs};
use crate::settings::Settings;
use crate::{files, terminal};

/// The flags that decide a program's bytecode.
#[derive(Args)]
struct BuildArgs {
    #[command(flatten)]
    results: ResultArgs,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    fixed: ParameterArgs,
}

impl BuildArgs {
    fn program(&self) -> Result<Program> {
        Settings::read(&self.fixed)?.load_fixed(&self.source.paths, self.results.options(&self.source)?)
    }
}

/// Write a program's bytecode; parameters that are given become constants
#[derive(Args)]
#[command(after_help = "\
Examples:
  bvm compile terrain.json --wrt position --output terrain.bvm
  bvm compile wood.json --channel base_color --set scale=8 --output wood.bvm")]
pub struct Compile {
    /// A .bvm file, or .bvmt for the text form
    #[arg(long, short, value_name = "FILE.bvm")]
    output: PathBuf,
    #[command(flatten)]
    build: BuildArgs,
}

impl Compile {
    pub fn run(&self) -> Result<()> {
        // Any other name is likely a slip that would overwrite a source.
        let bytes = match files::extension(&self.output).as_str() {
            "bvm" => self.build.program()?.to_bytes(),
            "bvmt" => self.build.program()?.to_text().into_bytes(),
            _ => bail!("{}: the name of a bytecode file must end in .bvm or .bvmt", self.output.display()),
        };
        files::write(&self.output, &bytes)
    }
}

/// Print a program's bytecode, or its machine code
#[derive(Args)]
#[command(after_help = "\
Examples:
  bvm disasm wood.json
  bvm disasm shader.glsl --native --isa avx2")]
pub struct Disasm {
    /// Print machine code, under the source lines that it came from
    #[arg(long)]
    native: bool,
    /// The machine code's instruction set, which this CPU need not have [default: the best that it has]
    #[arg(long, value_parser = args::isa())]
    isa: Option<Isa>,
    #[command(flatten)]
    build: BuildArgs,
}

impl Disasm {
    pub fn run(&self) -> Result<()> {
        let program = self.build.program()?;
        match self.isa {
            _ if !self.native => terminal::print(program.to_text()),
            Some(isa) => terminal::print(bvm_jit::listing(program.module(), isa)?),
            None => terminal::print(program.native_listing()?),
        }
    }
}
