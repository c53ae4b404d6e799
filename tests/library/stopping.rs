//! How soon a call stops is measured by `cargo bench`. Here, one that does not stop hangs.

use std::thread;
use std::time::Duration;

use bvm::{Call, Error, Input, Output, Program};

use crate::{glsl, tiers};

const SOON: Duration = Duration::from_millis(15);

/// Programs that give 0 for `x` = 0 while `stuck` is off, and that otherwise would outlast the test.
fn endless_programs() -> Vec<Program> {
    let doubling: String =
        (1..60).map(|n| format!("float f{n}(float v) {{ return f{0}(f{0}(v) + 1.0); }}\n", n - 1)).collect();
    let bodies = [
        "void main() { y = 0.0; while (x > 0.0) y = y * 0.5 + x; }".into(),
        "void main() { y = 0.0; if (stuck) for (;;) {} }".into(),
        "void main() { float s = 0.0; while (stuck && s < 2.0) s = s * 0.5 + 0.1; y = s + x; }".into(),
        format!("float f0(float v) {{ return sin(v); }}\n{doubling} void main() {{ y = x > 0.0 ? f59(x) : 0.0; }}"),
    ];
    bodies
        .iter()
        .flat_map(|body| tiers(&glsl(&format!("uniform bool stuck; in float x; out float y; {body}"))))
        .collect()
}

fn run(call: &mut Call, is_stuck: bool, count: usize) -> bvm::Result<Vec<f32>> {
    let (x, mut ys) = (f32::from(is_stuck), vec![9.0; count]);
    call.set("stuck", is_stuck)?;
    call.eval(count, &[Input::constant(&x)], &mut [Output::new(&mut ys)]).map(|()| ys)
}

#[test]
fn a_timeout_ends_any_program_and_the_call_can_be_used_again() {
    for program in endless_programs() {
        let mut call = program.call(&["x"], &["y"]).unwrap();
        call.set_timeout(Some(SOON));
        assert!(matches!(run(&mut call, true, 1), Err(Error::TimedOut(SOON))));
        call.set_timeout(Some(Duration::MAX));
        assert_eq!(run(&mut call, false, 3).unwrap(), [0.0; 3]);
    }
}

#[test]
fn another_thread_ends_any_program_and_the_call_can_be_used_again() {
    for program in endless_programs() {
        let mut call = program.call(&["x"], &["y"]).unwrap();
        let canceller = call.canceller();
        thread::spawn(move || {
            thread::sleep(SOON);
            canceller.cancel();
        });
        assert!(matches!(run(&mut call, true, 5000), Err(Error::Cancelled)));
        assert_eq!(run(&mut call, false, 5000).unwrap(), [0.0; 5000]);
    }
}

#[test]
fn every_thread_of_a_long_call_stops() {
    for program in tiers(&glsl("in float x; out float y; void main() { y = x; }")) {
        let mut call = program.call(&["x"], &[]).unwrap();
        call.set_timeout(Some(SOON));
        assert!(matches!(call.eval(usize::MAX, &[Input::constant(&0.0f32)], &mut []), Err(Error::TimedOut(_))));
    }
}

#[test]
fn an_early_cancellation_is_not_lost_and_spares_clones() {
    let mut call =
        glsl("uniform bool stuck; in float x; out float y; void main() { y = x; }").call(&["x"], &["y"]).unwrap();
    call.canceller().cancel();
    assert!(run(&mut call.clone(), false, 1).is_ok());
    assert!(matches!(run(&mut call, false, 1), Err(Error::Cancelled)));
    assert!(run(&mut call, false, 1).is_ok());
}
