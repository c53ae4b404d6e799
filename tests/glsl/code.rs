//! The shape and size of the code that comes out.

use bvm::{JitStatus, Options, Program, Tier};
use bvm_vm::{InstKind, Storage};

use crate::{compile, eval, program};

/// How many instructions of a kind a program has.
fn count(program: &Program, wanted: impl Fn(&InstKind) -> bool) -> usize {
    let mut count = 0;
    for function in &program.module().functions {
        function.body.walk(&mut |block| count += block.insts.iter().filter(|inst| wanted(&inst.kind)).count());
    }
    count
}

fn unoptimised(text: &str) -> Program {
    compile(&[("test.glsl", text)], &Options { optimize: false, ..Options::default() }).unwrap()
}

#[test]
fn a_long_function_called_from_many_places_has_one_copy() {
    let step = |h: u32, line: u32| (h ^ h >> (line % 13 + 1)).wrapping_mul(2 * line + 3);
    let lines: String =
        (0..200).map(|line| format!("h = (h ^ h >> {}) * {}u;\n", line % 13 + 1, 2 * line + 3)).collect();
    let calling = |times: usize| {
        let calls = "y = stir(y + x);\n".repeat(times);
        program(&format!(
            "in uint x; out uint y; uint stir(uint h) {{\n{lines} return h; }} void main() {{\n{calls} }}"
        ))
    };
    let (once, often) = (calling(1), calling(50));
    assert_eq!(eval::<_, u32>(&often, &[7u32]), [(0..50).fold(0u32, |y, _| (0..200).fold(y.wrapping_add(7), step))]);

    let size = |program| count(program, |_| true);
    assert!(size(&once) >= 600 && size(&often) < size(&once) * 3 / 2, "{} and {}", size(&once), size(&often));
    let bytes = |program: &Program| match program.with_tier(Tier::Jit).ok()?.jit_status() {
        JitStatus::Compiled { bytes, .. } => Some(bytes),
        status => panic!("{status:?}"),
    };
    match (bytes(&once), bytes(&often)) {
        (Some(once), Some(often)) => assert!(often < once * 2, "{once} and {often} bytes"),
        _ => eprintln!("this CPU has no JIT, so the machine code was not measured"),
    }
}

#[test]
fn a_loop_carries_only_the_scalars_that_it_writes() {
    let program =
        unoptimised("in vec4 x; out vec4 y; void main() { y = x; while (y.x < y.w) { vec4 t = y * 2.; y.x = t.x; } }");
    assert_eq!(count(&program, |kind| matches!(kind, InstKind::Loop(it) if it.carried.len() == 1)), 1);
}

#[test]
fn cheap_conditions_do_not_branch() {
    let program = unoptimised(
        "in vec2 x; out float y; void main() { y = x.x > 0. && x.y < 1. || x.x == x.y ? x.x * 2. : -x.y; }",
    );
    assert_eq!(count(&program, |kind| matches!(kind, InstKind::If(_))), 0);
}

#[test]
fn only_large_arrays_that_are_written_and_indexed_take_memory() {
    let storage = |declarations: &str, statements: &str| {
        let program = unoptimised(&format!("in int x; out float y; {declarations} void main() {{ {statements} }}"));
        program.module().arrays.iter().map(|array| array.storage.clone()).collect::<Vec<_>>()
    };
    assert_eq!(storage("", "float a[4]; a[x] = 1.; y = a[2];"), []);
    assert_eq!(storage("", "float a[400]; a[7] = float(x); y = a[7];"), []);
    assert_eq!(storage("", "float a[400]; a[x] = 1.; y = a[2];"), [Storage::Sample]);
    assert_eq!(storage("uniform vec2 a[9];", "y = a[x].y;"), [Storage::Parameters { first: 1, stride: 2 }]);
    assert_eq!(storage("", "int a[] = int[](4, 5, 6); y = float(a[x]);"), [Storage::Constant(vec![4, 5, 6])]);
}

#[test]
fn instructions_know_their_lines() {
    let program = program("in float x; out float y;\nvoid main() {\n    y = sin(x);\n}");
    assert!(program.module().sites.iter().any(|site| (site.line, site.text.as_str()) == (3, "y = sin(x);")));
}
