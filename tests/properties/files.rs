//! Programs that are kept as files. Adding a test is adding a file.

use std::fs;
use std::path::{Path, PathBuf};

use bvm::{Input, Isa, Options, Output, Port, Program, Scalar, Source, Tier};
use bvm_fuzz::{Case, Fault, Samples, check_tiers};

const HASHED_SAMPLES: usize = 301;

fn files(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/properties").join(folder)).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

pub fn check_source(source: Source, samples: &Samples) -> Result<usize, Fault> {
    let compile =
        |optimize| Program::compile(std::slice::from_ref(&source), &Options { optimize, ..Options::default() });
    check_tiers(compile(true).unwrap().module(), Some(compile(false).unwrap().module()), samples)
}

#[test]
fn programs_that_once_failed_pass() {
    let samples = crate::patient_samples(300);
    for path in files("cases") {
        let outcome = if path.extension().is_some_and(|extension| extension == "bvmt") {
            Case::from(Program::load(&path).unwrap().module().clone()).check(&samples, false).map(|it| it.samples)
        } else {
            check_source(Source::new(path.to_string_lossy(), fs::read_to_string(&path).unwrap()), &samples)
        };
        assert!(outcome.unwrap_or_else(|fault| panic!("{}: {fault}", path.display())) > 0);
    }
}

/// The programs are stored as bytecode, so the hashes do not move with the compiler or its library. If one changes,
/// files that people have stored now give other bits.
#[test]
fn stored_bytecode_has_the_same_hashes_on_every_tier() {
    let expected = include_str!("hashes.txt").replace('\r', "");
    for isa in [None].into_iter().chain(Isa::available().into_iter().map(Some)) {
        let row = |path: &PathBuf| {
            let program = Program::load(path).unwrap();
            let program = match isa {
                Some(isa) => program.with_isa(isa).unwrap().with_tier(Tier::Jit),
                None => program.with_tier(Tier::Interpreter),
            };
            format!("{:016x} {}\n", output_hash(&program.unwrap()), path.file_name().unwrap().display())
        };
        assert_eq!(files("stored").iter().map(row).collect::<String>(), expected, "on {isa:?}");
    }
}

#[test]
fn stored_bytecode_is_the_same_in_every_build_of_the_interpreter() {
    for path in files("stored") {
        let outcome = check_tiers(Program::load(&path).unwrap().module(), None, &crate::patient_samples(4));
        assert!(outcome.unwrap_or_else(|fault| panic!("{}: {fault}", path.display())) > 0);
    }
}

/// FNV-1a of the outputs' words. The inputs come from a generator of its own, which no dependency can change.
fn output_hash(program: &Program) -> u64 {
    let mut state = 1_u32;
    let mut next = |scalar| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        if scalar == Scalar::Float { ((state >> 16) as f32 / 1024.0).to_bits() } else { state >> 28 }
    };
    let mut call = program.call(&names(program.inputs()), &names(program.outputs())).unwrap();
    for port in program.parameters().iter().filter(|port| port.default.is_none()) {
        let number = if port.scalar == Scalar::Float { 64.0 } else { 1.0 };
        call.set(&port.name, vec![number; port.width()]).unwrap();
    }
    let column = |port: &Port| (0..HASHED_SAMPLES * port.width()).map(|_| next(port.scalar)).collect();
    let inputs: Vec<Vec<u32>> = program.inputs().iter().map(column).collect();
    let mut outputs: Vec<Vec<u32>> =
        program.outputs().iter().map(|port| vec![0; HASHED_SAMPLES * port.width()]).collect();
    call.eval(
        HASHED_SAMPLES,
        &inputs.iter().map(|words| Input::words(words)).collect::<Vec<_>>(),
        &mut outputs.iter_mut().map(|words| Output::words(words)).collect::<Vec<_>>(),
    )
    .unwrap();
    outputs
        .concat()
        .iter()
        .fold(0xcbf2_9ce4_8422_2325, |hash, &word| (hash ^ u64::from(word)).wrapping_mul(0x100_0000_01b3))
}

fn names(ports: &[Port]) -> Vec<&str> {
    ports.iter().map(|port| port.name.as_str()).collect()
}
