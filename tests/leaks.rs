//! Counts the whole process's mappings, so it has a process to itself.
#![cfg(target_os = "linux")]

use std::fs;

use bvm::{Input, Isa, Output, Program, Tier};

/// An unoptimised compiler is too slow for the full count.
const PROGRAMS: u32 = if cfg!(debug_assertions) { 400 } else { 10_000 };

fn compile_run_and_drop(number: u32) {
    let program =
        Program::glsl(&format!("in uint x; out uint y; void main() {{ y = max(x, 1u) + {number}u; }}")).unwrap();
    let tier = if Isa::available().is_empty() { Tier::Interpreter } else { Tier::Jit };
    let (mut call, mut y) = (program.with_tier(tier).unwrap().call(&["x"], &["y"]).unwrap(), [0u32]);
    call.eval(1, &[Input::new(&[1u32])], &mut [Output::new(&mut y)]).unwrap();
    assert_eq!(y, [number + 1]);
}

/// The number of mappings, and the bytes of the executable ones. Neighbours merge, so the number alone could hide some.
fn mappings() -> (usize, usize) {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let size = |line: &str| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        Some(usize::from_str_radix(end, 16).ok()? - usize::from_str_radix(start, 16).ok()?)
    };
    (maps.lines().count(), maps.lines().filter(|line| line.contains(" r-x")).filter_map(size).sum())
}

#[test]
fn memory_and_mappings_stay_flat() {
    (0..20).for_each(compile_run_and_drop);
    let before = mappings();
    let heap = allocation_counter::measure(|| (20..20 + PROGRAMS).for_each(compile_run_and_drop));
    assert_eq!((heap.bytes_current, mappings()), (0, before));
}
