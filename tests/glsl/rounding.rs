//! Which operations are fused, and that constants have the bits that run time gives.

use crate::{eval, program};

/// Its square needs more bits than a float has, so fusing shows.
const A: f32 = 1.0 + 1.0 / 4096.0;
const FUSED: f32 = 1.0 / 2048.0 + 1.0 / 16_777_216.0;
const ROUNDED: f32 = 1.0 / 2048.0;

fn value(body: &str, x: f32) -> f32 {
    eval(&program(&format!("in float x; out float y; {body}")), &[x])[0]
}

#[test]
fn a_product_fuses_within_one_expression() {
    assert_eq!(value("void main() { y = x * x - 1.; }", A), FUSED);
    assert_eq!(value("void main() { y = 1. - (x * x); }", A), -FUSED);
    assert_eq!(value("void main() { y = -1.; y += x * x; }", A), FUSED);
    assert_eq!(value("void main() { y = (vec2(x) * x + vec2(-1)).y; }", A), FUSED);
}

#[test]
fn of_two_products_the_right_one_fuses() {
    assert_eq!(value("void main() { y = x * x - x * x; }", A), ROUNDED - FUSED);
}

#[test]
fn nothing_fuses_across_statements_or_calls() {
    assert_eq!(value("void main() { float square = x * x; y = square - 1.; }", A), ROUNDED);
    assert_eq!(value("float square() { return x * x; } void main() { y = square() - 1.; }", A), ROUNDED);
}

#[test]
fn precise_reaches_back_to_what_a_value_is_made_from() {
    assert_eq!(value("void main() { precise float p = x * x - 1.; y = p; }", A), ROUNDED);
    assert_eq!(value("precise y; void main() { float a = x * x - 1., b = a; y = b; }", A), ROUNDED);
    assert_eq!(value("precise float g() { return x * x - 1.; } void main() { y = g(); }", A), ROUNDED);
    assert_eq!(value("void main() { precise float p = x; y = p * p - 1.; }", A), FUSED);
}

#[test]
fn a_small_constant_power_is_multiplied_out() {
    assert_eq!(value("void main() { y = pow(x, 5.); }", -1.1), (1.1f32 * 1.1) * (1.1f32 * 1.1) * -1.1);
    assert_eq!(value("void main() { y = pow(vec2(x), vec2(2)).y; }", -3.0), 9.0);
    assert_eq!(value("void main() { y = pow(vec2(x), vec2(3., 3.)).y; }", -3.0), -27.0);
    assert_eq!(value("void main() { y = pow(vec2(x), vec2(2., 3.)).y; }", 2.0), 8.0);
    assert_eq!(value("const float F = 2.; void main() { y = pow(x, F) + pow(x, F + 1.); }", -3.0), -18.0);
    assert_eq!(value("void main() { y = pow(vec2(x), vec2(mat2(2.))).y; }", 3.0), 1.0);
    assert_eq!(value("void main() { y = pow(x, fwidth(1.) + 2.); }", 4.0), 16.0);
    assert!(value("void main() { float f = 2.; y = pow(x, f); }", -3.0).is_nan());
}

#[test]
fn a_constant_bound_replaces_a_nan() {
    for bounded in ["max(2., x)", "max(x, 2.)", "max(vec2(1, 2), x).y", "min(vec2(1, 2), x).y", "min(vec2(x), 2.).y"] {
        assert_eq!(value(&format!("void main() {{ y = {bounded}; }}"), f32::NAN), 2.0, "{bounded}");
    }
    assert_eq!(value("void main() { y = dot(max(vec2(1, 4), x), vec2(1, 10)); }", 3.0), 43.0);
}

#[test]
fn constant_expressions_have_the_bits_of_run_time() {
    let expressions = [
        "sin(X * 100.) * 43758.5453 - X",
        "pow(X, X) + exp(-X) * log2(X)",
        "atan(X, 3.) / smoothstep(0., 3., X)",
        "inverse(mat3(X, 2, 3, 4, X, 6, 7, 8, X))[1].z",
        "normalize(cross(vec3(X, 1, 2), vec3(3, X, 5))).y",
        "unpackHalf2x16(packHalf2x16(vec2(X))).x",
    ];
    for (expression, x) in expressions.iter().flat_map(|expression| [0.3f32, A, 2.7].map(|x| (expression, x))) {
        let folded = value(&format!("const float X = {x:?}, C = {expression}; void main() {{ y = C; }}"), 0.0);
        let computed = value(&format!("void main() {{ float X = x; y = {expression}; }}"), x);
        assert_eq!(folded.to_bits(), computed.to_bits(), "{expression} at {x}");
    }
}
