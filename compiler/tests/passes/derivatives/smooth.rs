//! Random programs that are smooth almost everywhere, with branches, loops, calls and arrays.

use fastrand::Rng;

use super::{Subject, Tally};

/// Each `#` is a smaller expression. The forms keep their operands within each function's domain.
const EXPRESSIONS: &[&str] = &[
    "(# + #)",
    "(# - #)",
    "(# * #)",
    "(# * # + #)",
    "(# * # - #)",
    "(# - # * #)",
    "(-#)",
    "(# / (1.5 + abs(#)))",
    "sqrt(0.5 + abs(#))",
    "inversesqrt(0.5 + abs(#))",
    "min(#, #)",
    "max(#, #)",
    "(# < # ? # : #)",
    "fract(#)",
    "mod(#, 1.5 + abs(#))",
    "mix(#, #, #)",
    "clamp(#, -1.0, 1.0)",
    "smoothstep(-2.0, 2.0 + abs(#), #)",
    "sin(#)",
    "cos(#)",
    "tan(sin(#))",
    "asin(0.9 * sin(#))",
    "acos(0.9 * cos(#))",
    "atan(#)",
    "atan(#, 0.3 + abs(#))",
    "atan(0.3 + abs(#), #)",
    "exp(cos(#))",
    "exp2(sin(#))",
    "log(0.5 + abs(#))",
    "log2(0.5 + abs(#))",
    "pow(0.5 + abs(#), sin(#))",
    "pow(#, 3.0)",
    "sinh(sin(#))",
    "cosh(sin(#))",
    "tanh(#)",
    "asinh(#)",
    "acosh(1.5 + abs(#))",
    "atanh(0.9 * sin(#))",
    "ldexp(#, 2)",
    "length(vec3(#, #, 0.5))",
    "normalize(vec2(#, 1.0)).x",
    "dot(vec2(#, #), vec2(#, 0.5))",
    "(# * sign(#))",
    "reflect(vec2(#, #), normalize(vec2(1.0, #))).y",
    "inverse(mat2(3.0, sin(#), cos(#), 2.0))[0][1]",
    "table[int(# + 2.0) & 3]",
];

const STATEMENTS: &[&str] = &[
    "a = #;",
    "b = #;",
    "c += #;",
    "a = tanh(helper(#, b, c));",
    "table[int(# + 2.0) & 3] = #;",
    "if (# < #) { @ @ } else { @ }",
    "if (# < -0.5) { @ return #; }",
    "for (int i = 0; i < 3; i++) { @ if (# > 0.7) break; @ a = sin(a); }",
    "for (int i = int(abs(#)) % 4; i >= 0; i--) { if (# > 0.7) continue; @ b = cos(b); }",
];

fn expand(rng: &mut Rng, form: &str, depth: u32, calls: bool) -> String {
    let piece = |letter| match letter {
        '#' if depth == 0 || rng.u8(..3) == 0 => {
            ["a", "b", "c", "a", "b", "c", "0.7", "global"][rng.usize(..8)].to_owned()
        }
        '#' => {
            let form = EXPRESSIONS[rng.usize(..EXPRESSIONS.len())];
            expand(rng, form, depth.min(2) - 1, calls)
        }
        '@' => {
            let form = STATEMENTS[rng.usize(..if depth < 2 { 5 } else { STATEMENTS.len() })];
            expand(rng, if calls || !form.contains("helper") { form } else { "global = #;" }, depth.max(2) - 1, calls)
        }
        other => other.to_string(),
    };
    form.chars().map(piece).collect()
}

fn random_program(rng: &mut Rng) -> String {
    format!(
        "in vec3 p; out vec2 y; float global = 0.3; float table[4];
         float helper(float a, inout float b, float c) {{ {} }}
         float outer(float a, float b, float c) {{ {} }}
         void main() {{ y.x = outer(p.x, p.y, p.z); y.y = global + table[1]; }}",
        expand(rng, "@ @ return #;", 2, false),
        expand(rng, "@ @ @ @ return # + a + b + c;", 3, true),
    )
}

#[test]
fn random_programs_agree_with_central_differences() {
    let (rng, mut tally) = (&mut Rng::with_seed(4), Tally::default());
    for _ in 0..60 {
        let text = random_program(rng);
        let subject = Subject::new(&text);
        for _ in 0..6 {
            subject.check(&[(); 3].map(|()| 3.0 * rng.f32() - 1.5), 1e-3, &mut tally);
        }
    }
    assert!(tally.skipped * 20 < tally.compared, "{} skipped, {} compared", tally.skipped, tally.compared);
}

#[test]
fn each_form_alone_agrees_closely() {
    let rng = &mut Rng::with_seed(5);
    for form in EXPRESSIONS {
        let mut operands = ["p.x", "p.y", "p.z"].into_iter().cycle();
        let body: String =
            form.chars().map(|it| if it == '#' { operands.next().unwrap().into() } else { it.to_string() }).collect();
        let text = format!(
            "in vec3 p; out float y; void main() {{ float table[4] = float[](p.x, p.y, p.z, 1.0); y = {body}; }}"
        );
        let (subject, mut tally) = (Subject::new(&text), Tally::default());
        (0..20).for_each(|_| subject.check(&[(); 3].map(|()| 6.0 * rng.f32() - 3.0), 2e-5, &mut tally));
        assert!(tally.compared >= 57, "{text}");
    }
}
