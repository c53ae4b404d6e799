use bvm::{Call, Filter, Graph, Input, Node, Options, Output, Program, Sampler, Scalar, Texels, Texture, TextureKind};

use crate::{ORBIT, eval, glsl, message, ramp, tiers};

fn value_of(call: &mut Call) -> f32 {
    let mut results = [0.0f32; 300];
    call.eval(1, &[], &mut [Output::new(&mut results[..1])]).unwrap();
    let first = results[0];
    call.eval(300, &[], &mut [Output::new(&mut results)]).unwrap();
    assert_eq!(results, [first; 300]);
    first
}

#[test]
fn ports_have_types_and_defaults() {
    let program = glsl("uniform ivec2 size = ivec2(3, 4); in mat2x3 m; out uint n; void main() { n = 1u; }");
    let (size, m) = (&program.parameters()[0], &program.inputs()[0]);
    assert_eq!((size.name.as_str(), size.scalar, size.default.as_deref()), ("size", Scalar::Int, Some(&[3, 4][..])));
    assert_eq!((m.columns, m.rows, program.outputs()[0].scalar), (2, 3, Scalar::Uint));
}

#[test]
fn a_change_of_parameter_is_seen_by_the_next_evaluation() {
    let source = "uniform float gain = 2.0, weights[3]; uniform int pick; uniform bool negate; in float x; out float y;
        void main() { y = (negate ? -gain : gain) * x + weights[pick]; }";
    for program in tiers(&glsl(source)) {
        let mut call = program.call(&[], &["y"]).unwrap();
        call.set("x", 5).unwrap();
        assert_eq!(value_of(&mut call), 10.0);
        call.set("weights", [0.25, 0.5, 0.75]).unwrap();
        call.set("pick", 2.0).unwrap();
        assert_eq!(value_of(&mut call), 10.75);
        call.set("weights[2]", 1.0).unwrap();
        call.set("negate", true).unwrap();
        call.set("x", 3.0f32).unwrap();
        assert_eq!(value_of(&mut call), -5.0);
        assert_eq!(value_of(&mut call.clone()), -5.0);
    }
}

#[test]
fn a_wrong_value_is_named_and_changes_nothing() {
    let mut call = glsl("uniform uvec2 n; out float y; void main() { y = float(n.x); }").call(&[], &["y"]).unwrap();
    assert_eq!(message(call.set("n", 1)), "parameter `n` takes 2 numbers, not 1");
    assert_eq!(message(call.set("n", [1.0, 0.5])), "parameter `n` is uint and cannot hold 0.5");
    assert_eq!(message(call.set("n", [1, -1])), "parameter `n` is uint and cannot hold -1");
    assert_eq!(message(call.set("m", 1)), "the program has no parameter `m`; it has `n`");
    assert_eq!(value_of(&mut call), 0.0);
}

#[test]
fn specialising_keeps_the_bits() {
    let (program, xs) = (glsl(ORBIT), ramp(500));
    let (mut call, mut expected) = (program.call(&["x"], &["y"]).unwrap(), vec![0; 500]);
    call.set("pull", 0.9).unwrap();
    call.eval(500, &[Input::new(&xs)], &mut [Output::words(&mut expected)]).unwrap();
    assert_ne!(eval(&program, &xs, 1), expected);
    for program in tiers(&program) {
        let special = program.specialize(&[("pull", 0.9)]).unwrap();
        assert_eq!((special.parameters().len(), special.tier()), (0, program.tier()));
        assert_eq!(eval(&special, &xs, 1), expected);
    }
}

#[test]
fn a_selected_output_needs_only_its_own_inputs() {
    let program = glsl("in float x, other; out float z, y; void main() { y = 2.0 * x; z = other; }");
    assert_eq!(eval(&program.select(&["y"]).unwrap(), &[1.0], 1), [2f32.to_bits()]);
    assert_eq!(message(program.select(&["w"])), "the program has no output `w`; it has `z`, `y`");
}

pub fn flat_texture(width: u32, red: f32) -> Texture {
    let texels = [red, 0.0, 0.0, 1.0].repeat(width as usize);
    let sampler = Sampler { filter: Filter::Nearest, mipmap: None, ..Sampler::default() };
    Texture::new(TextureKind::Flat, [width, 1, 1], Texels::F32(&texels), sampler).unwrap()
}

#[test]
fn textures_are_swapped_between_evaluations() {
    let source = "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel1, vec2(0)) + iChannelResolution[1].x; }";
    for program in tiers(&glsl(source)) {
        let mut call = program.call(&[], &[&format!("{}.x", program.outputs()[0].name)]).unwrap();
        let unbound = call.eval(1, &[], &mut [Output::new(&mut [0.0f32])]);
        assert_eq!(message(unbound), "texture `iChannel1` is needed but was not given");
        call.set_texture("iChannel1", &flat_texture(2, 0.25)).unwrap();
        assert_eq!(value_of(&mut call), 2.25);
        call.set_texture("iChannel1", &flat_texture(4, 0.5)).unwrap();
        assert_eq!(value_of(&mut call), 4.5);
    }
}

#[test]
fn one_footprint_for_all_samples() {
    let program = glsl("in vec3 p; out float y; void main() { y = dFdx(p.x * 2.0 + p.y) + dFdy(p.y * 100.0 + p.z); }");
    let mut call = program.call(&[], &["y"]).unwrap();
    call.set("p", [0.0; 3]).unwrap();
    assert_eq!(value_of(&mut call), 0.0);
    call.set_footprint(0.5);
    assert_eq!(value_of(&mut call), 51.0);
}

#[test]
fn graphs_are_built_in_code() {
    let double = Node::new("math").option("operation", "multiply").input("value", "n").input("value_2", 2);
    let body = Graph::new().optional_input("n", "float", 1).node("double", double).output("n", "float", "double.value");
    let graph = Graph::new()
        .parameter("rounds", "int", 5)
        .group("twice", &body)
        .node("power", Node::new("repeat").option("group", "twice").input("iterations", "rounds"))
        .output("y", "float", "power.n");
    let compile = |graph: &Graph| Program::compile(&[graph.source("powers")], &Options::default());
    assert_eq!(value_of(&mut compile(&graph).unwrap().call(&[], &["y"]).unwrap()), 32.0);
    assert!(message(compile(&graph.node("power", Node::new("math")))).contains("power"));
}
