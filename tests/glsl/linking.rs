//! Programs of several files. The messages for those that do not link are among the diagnostics.

use bvm::Options;

use crate::{compile, eval};

#[test]
fn files_share_functions_globals_and_structs_in_any_order() {
    let main = "#version 330\nstruct Pair { float a, b; }; uniform float gain = 2.0; float total; const int OWN = 1;
        void add(Pair pair); in float x; out float y; void main() { add(Pair(x, OWN)); add(Pair(1, 1));
            y = total * gain; }";
    let helper = "struct Pair { float a, b; }; uniform float gain; float total = 100.; const float OWN = 10.;
        void add(Pair p) { total += p.a * OWN + p.b * gain; }";
    for files in [[("main.frag", main), ("helper.glsl", helper)], [("helper.glsl", helper), ("main.frag", main)]] {
        let program = compile(&files, &Options::default()).unwrap();
        assert_eq!(program.parameters().len(), 1);
        assert_eq!(eval::<_, f32>(&program, &[3.0f32]), [288.0]);
    }
}

#[test]
fn a_function_of_another_file_needs_a_prototype() {
    let files = [("a.glsl", "void helper() {}"), ("b.glsl", "void main() { helper(); }")];
    assert!(compile(&files, &Options::default()).unwrap_err().contains("cannot find the function `helper`"));
}

#[test]
fn a_prototype_that_is_never_called_needs_no_definition() {
    crate::check("float unused(vec2 p); int f(int k) { return k; }", |k| k);
}

#[test]
fn a_prototype_may_name_a_built_in() {
    crate::check("vec3 cross(vec3, vec3); int f(int k) { return int(cross(vec3(k, 0, 0), vec3(0, 2, 0)).z); }", |k| {
        2 * k
    });
}

#[test]
fn only_public_parts_of_the_library_are_seen() {
    crate::check("int f(int k) { return int(GABOR_ISOTROPIC != GABOR_ANISOTROPIC); }", |_| 1);
    crate::check("const int GABOR_ISOTROPIC = 9; int f(int k) { return GABOR_ISOTROPIC; }", |_| 9);
    assert!(crate::refusal("void main() { isinf(1.); FLOAT_INFINITY; }").contains("cannot find `FLOAT_INFINITY`"));
    assert!(crate::refusal("void main() { __fabs(1.); }").contains("cannot find the function"));
}
