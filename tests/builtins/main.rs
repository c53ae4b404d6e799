//! The built-in functions, against references that share nothing with them.
#![cfg(feature = "compiler")]

mod accuracy;
mod exact;
mod textures;

use bvm::{Call, Element, Input, Output, Program};

/// A call that maps `x` to `y`, of these GLSL types, by running `body`.
fn call(globals: &str, [input, output]: [&str; 2], body: &str) -> Call {
    let source = format!("{globals} flat in {input} x; out {output} y; void main() {{ {body}; }}");
    Program::glsl(&source).unwrap_or_else(|error| panic!("{error}")).call(&["x"], &["y"]).unwrap()
}

fn run<X: Element, Y: Element>(call: &mut Call, inputs: &[X]) -> Vec<Y> {
    let mut outputs = vec![Y::zeroed(); inputs.len()];
    call.eval(inputs.len(), &[Input::new(inputs)], &mut [Output::new(&mut outputs)]).unwrap();
    outputs
}

fn eval<X: Element, Y: Element>(types: [&str; 2], body: &str, inputs: &[X]) -> Vec<Y> {
    run(&mut call("", types, body), inputs)
}

/// Words that look random, and are the same in every run.
fn scrambled(index: u32) -> u32 {
    let mixed = (index + 1).wrapping_mul(0x9e37_79b1);
    (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b)
}
