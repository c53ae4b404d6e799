//! Loads, verifies and runs any bytes: as text if they start like it, else as the body of a binary file.
#![no_main]

use bvm_fuzz::{Choices, generate_bytecode};
use bvm_fuzz_targets::{exercise, mutate};
use bvm_vm::{Verified, is_text_bytecode, parse, verify};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|bytes: &[u8]| {
    let module = match str::from_utf8(bytes).ok().filter(|text| is_text_bytecode(text)) {
        Some(text) => parse(text).ok().and_then(|module| verify(module).ok()),
        None => Verified::from_bytes(&Verified::with_header(bytes)).ok(),
    };
    if let Some(module) = module {
        exercise(&module, None);
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| { mutate(data, size, max_size, seed, fresh) });

fn fresh(choices: &mut Choices) -> Vec<u8> {
    let module = generate_bytecode(choices);
    let body = module.to_bytes().split_off(Verified::with_header(&[]).len());
    if body.len().is_multiple_of(3) { module.to_string().into_bytes() } else { body }
}
