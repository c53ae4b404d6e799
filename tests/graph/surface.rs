//! The nodes that only Blender's shader editor has, against closed forms.

use bvm::{Sampler, Texels, Texture, TextureKind};
use serde_json::{Value, json};

use crate::{assert_near, compile, eval, eval_with, graph, math};

fn one(node: Value, ty: &str, socket: &str) -> Vec<f32> {
    eval(&compile(&graph(json!({"n": node}), ty, &format!("n.{socket}"))), &[[0.0; 3]])
}

/// The normal of a bump whose height is `height`, at x = 0.5, with pixels of 0.01.
fn bumped(mut graph: Value, height: &str) -> Vec<f32> {
    graph["nodes"]["xyz"] = json!({"type": "separate_xyz", "inputs": {"vector": "position"}});
    graph["nodes"]["bump"] = json!({"type": "bump", "inputs": {"height": height, "distance": 1, "filter_width": 1}});
    eval_with(&compile(&graph), "y", &[[0.5, 0.0, 0.0]], |call| call.set_footprint(0.01))
}

/// How far along x a step of one pixel along a diagonal goes.
const STEP: f32 = 0.01 * std::f32::consts::FRAC_1_SQRT_2;

fn tilted(slope: f32) -> [f32; 3] {
    [-slope, 0.0, 1.0].map(|x| x / slope.hypot(1.0))
}

#[test]
fn a_bump_differences_its_height_over_the_footprint() {
    let square = graph(json!({"square": math("multiply", "xyz.x", "xyz.x")}), "vector", "bump.normal");
    assert_near(&bumped(square, "square.value"), &tilted(1.0 + STEP), 1e-4);

    let step = graph(json!({"step": math("greater_than", "xyz.x", 0.505)}), "vector", "bump.normal");
    assert_near(&bumped(step, "step.value"), &tilted(1.0 / STEP), 1e-4);
}

#[test]
fn a_bump_sees_through_a_repeat() {
    let repeat = json!({"type": "repeat", "options": {"group": "g"}, "inputs": {"iterations": 3, "step": "xyz.x"}});
    let mut graph = graph(json!({"loop": repeat}), "vector", "bump.normal");
    graph["groups"] = json!({"g": {
        "inputs": {"sum": {"type": "float"}, "step": {"type": "float"}},
        "nodes": {"add": math("add", "sum", "step")},
        "outputs": {"sum": {"type": "float", "from": "add.value"}},
    }});
    assert_near(&bumped(graph, "loop.sum"), &tilted(3.0), 1e-4);
}

#[test]
fn surface_nodes_look_straight_at_a_flat_square() {
    assert_near(&one(json!({"type": "fresnel"}), "float", "factor"), &[0.04], 1e-6);
    assert_near(&one(json!({"type": "fresnel", "inputs": {"normal": [0, 0, 0]}}), "float", "factor"), &[0.04], 1e-6);
    let slanted = json!({"type": "layer_weight", "inputs": {"normal": [0.6, 0, 0.8]}});
    assert_near(&one(slanted, "float", "facing"), &[0.2], 1e-6);
    let map = json!({"type": "normal_map", "inputs": {"color": [0.8, 0.5, 0.9]}});
    assert_near(&one(map, "vector", "normal"), &[0.6, 0.0, 0.8], 1e-6);
    assert_near(&one(json!({"type": "texture_coordinate"}), "vector", "reflection"), &[0.0, 0.0, 1.0], 0.0);
    let moved = json!({"type": "vector_displacement", "inputs": {"vector": [1, 2, 3], "scale": 1}});
    assert_near(&one(moved, "vector", "displacement"), &[1.0, 3.0, 2.0], 0.0);
}

#[test]
fn the_spectrum_fades_out_below_its_table() {
    let blue =
        |nanometres: f32| one(json!({"type": "wavelength", "inputs": {"wavelength": nanometres}}), "color", "color")[2];
    assert_near(&[375.0, 377.5, 380.0, 780.0].map(blue), &[0.0, 0.001_914, 0.002_757, 0.0], 1e-5);
}

#[test]
fn a_bump_inside_a_repeat_follows_the_carried_value() {
    let repeat = json!({"type": "repeat", "options": {"group": "g"}, "inputs": {"iterations": 3, "h": "xyz.x"}});
    let mut graph = graph(json!({"loop": repeat}), "vector", "loop.normal");
    graph["groups"] = json!({"g": {
        "inputs": {"h": {"type": "float"}},
        "nodes": {"twice": math("add", "h", "h"), "b": {"type": "bump", "inputs": {"height": "twice.value", "distance": 1}}},
        "outputs": {"h": {"type": "float", "from": "twice.value"}, "normal": {"type": "vector", "from": "b.normal"}},
    }});
    assert_near(&bumped(graph, "xyz.x"), &tilted(8.0), 1e-4);
}

/// The red channel of an image whose bottom row is 1, 2 and whose top row is 3, 4.
fn sampled(options: Value, points: &[[f32; 2]]) -> Vec<f32> {
    let texels = [1.0, 2.0, 3.0, 4.0].map(|red| [red, 0.0, 0.0, 1.0]);
    let image =
        Texture::new(TextureKind::Flat, [2, 2, 1], Texels::F32(texels.as_flattened()), Sampler::default()).unwrap();
    let program = compile(&graph(json!({"n": {"type": "image_texture", "options": options}}), "color", "n.color"));
    let points: Vec<_> = points.iter().map(|&[u, v]| [u, v, 0.0]).collect();
    eval_with(&program, "y", &points, |call| call.set_texture("n", &image).unwrap()).into_iter().step_by(4).collect()
}

#[test]
fn images_are_filtered_and_extended_as_the_node_says() {
    let outside = [[0.75, 0.25], [1.25, 0.25], [-0.75, 0.75], [1.75, -0.25]];
    for (extension, wanted) in [
        ("repeat", [2., 1., 3., 4.]),
        ("extend", [2., 2., 3., 2.]),
        ("clip", [2., 0., 0., 0.]),
        ("mirror", [2., 2., 4., 1.]),
    ] {
        assert_near(&sampled(json!({"interpolation": "closest", "extension": extension}), &outside), &wanted, 0.0);
    }
    assert_near(&sampled(json!({}), &[[0.5, 0.5], [0.375, 0.25], [0.0, 0.25]]), &[2.5, 1.25, 1.5], 1e-6);
    // At a texel's centre, a B-spline gives each neighbour a sixth.
    assert_near(&sampled(json!({"interpolation": "cubic", "extension": "extend"}), &[[0.25, 0.25]]), &[1.5], 1e-6);
    // Seen from above, a box reads at (1 - y, x).
    assert_near(&sampled(json!({"projection": "box", "projection_blend": 0.2}), &[[0.75, 0.25]]), &[4.0], 1e-6);
}
