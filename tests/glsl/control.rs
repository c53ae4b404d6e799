//! Branches, loops, `switch`, `discard` and mutable globals.

use bvm::{Input, Output};

use crate::{check, program};

#[test]
fn variables_start_at_zero_each_time_they_are_declared() {
    check(
        "int f(int k) { int sum; for (int i; i < k; i++) { int fresh; fresh += i; sum += fresh; } return sum; }",
        |k| (0..k).sum(),
    );
}

#[test]
fn a_function_that_falls_off_its_end_returns_zero() {
    check("int f(int k) { if (k > 2) return k; }", |k| if k > 2 { k } else { 0 });
}

#[test]
fn continue_takes_the_step_and_the_test() {
    check(
        "int f(int k) { int n = 0; for (int i = 0; i < k; i++, n += 100) { if (i % 3 == 0) continue;
            n += i; } return n; }",
        |k| (0..k).map(|i| 100 + if i % 3 == 0 { 0 } else { i }).sum(),
    );
    check("int f(int k) { int n = 0; do { if (k % 2 == 0) continue; n += k; } while (--k > 0); return n; }", |k| {
        (k.min(1)..=k).filter(|i| i % 2 != 0).sum()
    });
}

#[test]
fn a_condition_may_declare_a_variable() {
    check("int f(int k) { int n = 0; while (bool more = k-- > 0) n += int(more); return n * 100 + k; }", |k| {
        k.max(0) * 100 + k.min(0) - 1
    });
}

#[test]
fn return_leaves_nested_loops() {
    let source = "int f(int k) { for (int a = 1; a < 7; a++) for (int b = 1;; b++) { if (b > a) break;
        if (a * b == k) return a * 10 + b; } return -1; }";
    check(source, |k| {
        (1..7).flat_map(|a| (1..=a).map(move |b| (a, b))).find(|(a, b)| a * b == k).map_or(-1, |(a, b)| a * 10 + b)
    });
}

#[test]
fn cases_fall_through_a_default_in_the_middle() {
    let source = "int f(int k) {
        int n = 0;
        switch (k) {
        case 1: case 7: int shared_ = 5; n = 1;
        default: n = n * 10 + 2 + shared_; if (k > 20) break;
        case 2: n = n * 10 + 3; break;
        case 3: return -1;
        case 4: n = 4;
        }
        return n;
    }";
    check(source, |k| match k {
        1 | 7 => 173,
        2 => 3,
        3 => -1,
        4 => 4,
        21.. => 2,
        _ => 23,
    });
}

#[test]
fn break_and_continue_in_a_switch_mean_different_things() {
    let source = "int f(int k) { int n = 0; for (int i = 0; i < k; i++) { switch (i & 3) { case 0: continue;
        case 1: break; default: n += 10; } n++; } return n; }";
    check(source, |k| (0..k).map(|i| [0, 1, 11, 11][i as usize & 3]).sum());
}

#[test]
fn long_chains_stay_flat() {
    let arms: String = (0..400).map(|i| format!("if (++tests > 0 && k * 9 == {i}) n = {}; else ", i * 2)).collect();
    check(&format!("int f(int k) {{ int n, tests; {arms} n = -1; return n * 1000 + tests; }}"), |k| {
        if (0..400).contains(&(k * 9)) { k * 18_000 + k * 9 + 1 } else { -600 }
    });
    let cases: String = (0..400).map(|i| format!("case {i}: n += 1;")).collect();
    check(
        &format!("int f(int k) {{ int n; switch (k) {{ {cases} }} return n; }}"),
        |k| if k < 0 { 0 } else { 400 - k },
    );
}

#[test]
fn globals_follow_calls_through_branches_and_loops() {
    let source = "int count = 100, never = 7; ivec2 pair; int first = count++ * 2;
        void tick() { count++; }
        void maybe(int i) { if (i % 2 == 1) { tick(); return; } pair.y += never; }
        int f(int k) { for (int i = 0; i < k; i++) maybe(i); return count * 1000 + pair.y + pair.x + first; }";
    check(source, |k| (101 + k.max(0) / 2) * 1000 + 7 * ((k.max(0) + 1) / 2) + 200);
}

#[test]
fn discard_ends_a_sample_from_any_depth() {
    let source = "in int x; out int y;
        bool check(int k) { if (k == 3) discard; return true; }
        void main() { y = 5; int k = x; while (k != 0 && check(k)) k -= 2; y += x; }";
    let (mut ys, mut discarded) = ([9; 4], [9; 4]);
    let mut call = program(source).call(&["x"], &["y", "discarded"]).unwrap();
    // For an odd number, only the discard ends the loop.
    call.eval(4, &[Input::new(&[4, 7, 0, 3])], &mut [Output::new(&mut ys), Output::new(&mut discarded)]).unwrap();
    assert_eq!((ys, discarded), ([9, 0, 5, 0], [0, 1, 0, 1]));
}
