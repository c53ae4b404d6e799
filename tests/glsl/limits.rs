//! Programs that are long compile, and those past a limit are refused by name, all on a test thread's small stack.

use crate::{check, eval, program, refusal};

#[test]
fn long_expressions_compile() {
    check(&format!("int f(int k) {{ return 0{}; }}", " + (k ^ 1)".repeat(5_000)), |k| 5_000 * (k ^ 1));
    check(&format!("int f(int k) {{ return int(true{}); }}", " && k-- > -970".repeat(1_000)), |k| i32::from(k >= 30));
}

#[test]
fn deep_nesting_compiles_up_to_the_limit() {
    let nest = |open: &str, middle: &str, close: &str, n| format!("{}{middle}{}", open.repeat(n), close.repeat(n));
    let shader = |body: String| format!("in int x; out int y; void main() {{ y = x; {body} }}");
    assert_eq!(eval::<_, i32>(&program(&shader(nest("if (y > 1) { y--;", "", "}", 100))), &[5, 500]), [1, 400]);
    assert_eq!(eval::<_, i32>(&program(&shader(format!("y = {};", nest("abs(1 + ", "x", ")", 100)))), &[5]), [105]);
    let loops = nest("while (y > 0) { if (y == 9) continue; ", "y--;", "}", 120);
    assert!(refusal(&shader(loops)).contains("nested at most"));
}

#[test]
fn a_long_chain_of_calls_compiles() {
    let chain: String = (1..3000).map(|i| format!("int f{i}(int k) {{ return f{}(k); }}\n", i - 1)).collect();
    check(&format!("int f0(int k) {{ return k + 1; }}\n{chain} int f(int k) {{ return f2999(k); }}"), |k| k + 1);
}

#[test]
fn huge_types_are_refused() {
    assert_eq!(refusal("void main() { float a[1000000000]; }"), "error: `float[1000000000]` is too large");
    assert_eq!(refusal("uniform mat4 a[65536][65536]; void main() {}"), "error: `mat4[65536]` is too large");
    let doubling: String = (1..60).map(|i| format!("struct S{i} {{ S{} a, b; }};", i - 1)).collect();
    assert_eq!(refusal(&format!("struct S0 {{ float a; }}; {doubling} void main() {{}}")), "error: `S19` is too large");
    let deep: String = (1..60).map(|i| format!("struct S{i} {{ S{} a; }};", i - 1)).collect();
    assert!(refusal(&format!("struct S0 {{ float a; }}; {deep} void main() {{}}")).contains("nested at most 32 deep"));
}

#[test]
fn a_short_source_cannot_ask_for_endless_work() {
    let copies = "a = b; b = a;".repeat(1000);
    assert_eq!(
        refusal(&format!("void main() {{ int a[100000], b[100000]; {copies} }}")),
        "error: the program is too large"
    );
}
