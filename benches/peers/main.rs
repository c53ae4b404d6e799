//! BVM beside fidget's JIT and the simdnoise crate, on one thread: `cargo bench` in this folder.

#[path = "../library/timing.rs"]
mod timing;

use std::hint::black_box;

use bvm::{Call, Graph, Grid, Input, Isa, Node, Options, Output, Program, Tier};
use fidget_core::context::Tree;
use fidget_core::shape::EzShape;
use fidget_jit::JitShape;
use timing::race;

const SIDE: usize = 48;
const SAMPLES: usize = SIDE * SIDE * SIDE;
const SHAPES: usize = 16;

fn main() {
    for isa in Isa::available() {
        println!("BVM with {}, in ns per sample:", isa.name());
        signed_distance(isa, "tori", 0.0);
        signed_distance(isa, "rippled tori", 0.02);
        fbm(isa);
    }
}

fn compiled(program: &Program, isa: Isa, inputs: &[&str]) -> Call {
    let mut call = program.with_isa(isa).unwrap().with_tier(Tier::Jit).unwrap().call(inputs, &["value"]).unwrap();
    call.set_threads(1);
    call
}

fn report(name: &str, peer: &str, times: [f64; 2]) {
    let [ours, theirs] = times.map(|time| time * 1e9 / SAMPLES as f64);
    println!("  {name:<14} BVM {ours:6.2}, {peer} {theirs:6.2}: BVM is {:.2}× as fast", theirs / ours);
}

fn centres() -> impl Iterator<Item = [f32; 3]> {
    (0..SHAPES).map(|index| [1.3, 2.1, 0.7].map(|turn| (turn * (index + 1) as f32).sin()))
}

/// A union of tori, which with ripples also takes sines.
fn signed_distance(isa: Isa, name: &str, ripple: f32) {
    let torus = |[x, y, z]: [f32; 3]| {
        let ring = ((Tree::x() - x).square() + (Tree::y() - y).square()).sqrt() - 0.3;
        (ring.square() + (Tree::z() - z).square()).sqrt() - 0.1
    };
    let mut tree = centres().map(torus).reduce(|a, b| a.min(b)).unwrap();
    let mut glsl = String::from("in float x, y, z; out float value; void main() { value = 1e9;");
    for [x, y, z] in centres() {
        glsl +=
            &format!("value = min(value, length(vec2(length(vec2(x, y) - vec2({x}, {y})) - 0.3, z - ({z}))) - 0.1);");
    }
    if ripple != 0.0 {
        tree += (Tree::x() * 20.0).sin() * (Tree::y() * 20.0).sin() * (Tree::z() * 20.0).sin() * ripple;
        glsl += &format!("value += sin(x * 20.0) * sin(y * 20.0) * sin(z * 20.0) * {ripple};");
    }

    let axis =
        |stride| Vec::from_iter((0..SAMPLES).map(|index| (index / stride % SIDE) as f32 / SIDE as f32 * 2.0 - 1.0));
    let (x, y, z) = (axis(1), axis(SIDE), axis(SIDE * SIDE));
    let mut call = compiled(&Program::glsl(&(glsl + "}")).unwrap(), isa, &["x", "y", "z"]);
    let (tape, mut evaluator) = (JitShape::from(tree).ez_float_slice_tape(), JitShape::new_float_slice_eval());
    let (inputs, mut ours) = ([&x, &y, &z].map(|axis| Input::new(axis)), vec![0.0f32; SAMPLES]);
    let mut bvm = || call.eval(SAMPLES, &inputs, &mut [Output::new(&mut ours)]).unwrap();
    report(name, "fidget", race([&mut bvm, &mut || _ = black_box(evaluator.eval(&tape, &x, &y, &z).unwrap())]));

    let theirs = evaluator.eval(&tape, &x, &y, &z).unwrap();
    assert!(ours.iter().zip(theirs).all(|(ours, theirs)| (ours - theirs).abs() < 1e-5), "the shapes differ");
}

/// Four octaves in 3D, with their range. The work differs: Blender's Perlin noise has eight corners and a long hash,
/// where simplex noise has four and a short one.
fn fbm(isa: Isa) {
    let noise = Node::new("noise_texture").input("scale", 1.0).input("detail", 3.0);
    let graph = Graph::new().input("position", "vector").node("fbm", noise).output("value", "float", "fbm.factor");
    let mut call =
        compiled(&Program::compile(&[graph.source("fbm")], &Options::default()).unwrap(), isa, &["position"]);
    let (grid, mut values) = (Grid::volume([0; 3], 0.05, [SIDE; 3]), vec![0.0f32; SAMPLES]);
    let mut bvm = || call.eval_grid_ranges(&grid, &[], &mut [Output::new(&mut values)], &mut [[0.0; 2]]).unwrap();
    let mut peer = || {
        black_box(simdnoise::NoiseBuilder::fbm_3d(SIDE, SIDE, SIDE).with_freq(0.05).with_octaves(4).generate());
    };
    report("fBm", "simdnoise", race([&mut bvm, &mut peer]));
}
