//! What the cargo-fuzz targets share.

use std::time::Duration;

use bvm_compiler::{Options, Source, compile};
use bvm_fuzz::{Case, Choices, Language, Samples, check_round_trips, diff};
use bvm_vm::Verified;
use libfuzzer_sys::fuzzer_mutate;

/// One mutation in this many is a fresh valid program, so that a run needs no corpus to start from.
const FRESH_EVERY: u32 = 200;

/// Whatever is accepted must run, give the same bits in every tier, and survive both file forms.
pub fn exercise(module: &Verified, unoptimized: Option<&Verified>) {
    let samples = Samples { count: 5, patience: Duration::from_millis(100), ..Samples::default() };
    // A slow tier may run out of this little time without being wrong.
    if let Some(mismatch) = diff(module, unoptimized, &samples).mismatch.filter(|it| it.difference.is_some()) {
        panic!("{mismatch}");
    }
    check_round_trips(module).unwrap_or_else(|fault| panic!("{fault}"));
}

/// Any text is compiled or refused, with no panic.
pub fn compile_and_exercise(name: &str, bytes: &[u8]) {
    let sources = [Source::new(name, String::from_utf8_lossy(bytes))];
    if let Ok(compiled) = compile(&sources, &Options::default()) {
        let unoptimized = compile(&sources, &Options { optimize: false, ..Options::default() }).ok();
        exercise(&compiled.module, unoptimized.as_ref().map(|it| &it.module));
    }
}

/// libFuzzer's own mutation, or now and then what `fresh` makes.
pub fn mutate(
    data: &mut [u8],
    size: usize,
    max_size: usize,
    seed: u32,
    fresh: impl Fn(&mut Choices) -> Vec<u8>,
) -> usize {
    let bytes = seed.is_multiple_of(FRESH_EVERY).then(|| fresh(&mut Choices::from_seed(seed.into())));
    match bytes.filter(|bytes| bytes.len() <= max_size) {
        Some(bytes) => {
            data[..bytes.len()].copy_from_slice(&bytes);
            bytes.len()
        }
        None => fuzzer_mutate(data, size, max_size),
    }
}

/// The text of a random program.
pub fn generated(language: Language, choices: &mut Choices) -> Vec<u8> {
    Case::generate(language, choices).text().into_bytes()
}
