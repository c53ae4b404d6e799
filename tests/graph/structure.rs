//! What a graph's code contains, and what it skips.

use bvm::{Options, Outputs, Program};
use bvm_vm::{Block, InstKind};
use serde_json::{Map, Value, json};

use crate::{assert_near, compile, compile_with, eval, graph, math};

/// How many branches and loops are around each call that the entry function makes for `node`.
fn depths(program: &Program, node: &str) -> Vec<usize> {
    let module = program.module();
    let mut found = Vec::new();
    let mut blocks: Vec<(&Block, usize)> = vec![(&module.entry().body, 0)];
    while let Some((block, depth)) = blocks.pop() {
        for inst in &block.insts {
            let is_call = matches!(inst.kind, InstKind::Call(_));
            if is_call && module.sites.get(inst.site.index()).is_some_and(|site| site.text == node) {
                found.push(depth);
            }
            blocks.extend(inst.kind.blocks().map(|inner| (inner, depth + 1)));
        }
    }
    found
}

fn unoptimized(graph: &Value) -> Program {
    compile_with(graph, &Options { optimize: false, ..Options::default() })
}

fn size(program: &Program) -> usize {
    let mut count = 0;
    program.module().functions.iter().for_each(|function| function.body.walk(&mut |block| count += block.insts.len()));
    count
}

fn noise(scale: impl Into<Value>) -> Value {
    json!({"type": "noise_texture", "inputs": {"scale": scale.into()}})
}

#[test]
fn what_one_side_needs_is_inside_a_branch() {
    let choosers = [
        ("switch", json!({"input_type": "float"}), json!({"switch": "position", "true": "costly.factor"}), "output"),
        ("index_switch", json!({"data_type": "float"}), json!({"index": "position", "1": "costly.factor"}), "output"),
        ("mix", json!({}), json!({"factor": "position", "a": "costly.factor"}), "result"),
        ("mix", json!({"data_type": "rgba"}), json!({"factor": "position", "a": "costly.color"}), "result"),
        ("mix_legacy", json!({"blend_type": "add"}), json!({"factor": "position", "color2": "costly.color"}), "color"),
    ];
    for (ty, options, inputs, socket) in choosers {
        let chooser = json!({"type": ty, "options": options, "inputs": inputs});
        let mut graph = graph(json!({"costly": noise(5), "chooser": chooser}), "color", &format!("chooser.{socket}"));
        assert_eq!(depths(&unoptimized(&graph), "costly"), [1], "{chooser}");
        graph["outputs"]["also"] = json!({"type": "float", "from": "costly.factor"});
        assert_eq!(depths(&unoptimized(&graph), "costly"), [0], "{chooser}");
    }
}

#[test]
fn a_side_that_is_never_taken_leaves_no_code() {
    let inputs = json!({"false": "position", "true": "costly.factor"});
    let switch = json!({"type": "switch", "options": {"input_type": "float"}, "inputs": inputs});
    let program = compile(&graph(json!({"costly": noise(5), "switch": switch}), "float", "switch.output"));
    assert_eq!(size(&program), size(&compile(&graph(json!({}), "float", "position"))));
}

#[test]
fn a_plain_mix_at_either_end_is_exactly_that_side() {
    let nodes = json!({
        "xyz": {"type": "separate_xyz", "inputs": {"vector": "position"}},
        "mix": {"type": "mix", "inputs": {"factor": "xyz.x", "a": "xyz.y", "b": "xyz.z"}},
    });
    let points = [[0.0, -0.0, f32::NAN], [1.0, f32::INFINITY, 0.1], [-3.0, 0.3, f32::INFINITY]];
    let bits = eval(&compile(&graph(nodes, "float", "mix.result")), &points).into_iter().map(f32::to_bits);
    assert!(bits.eq([-0.0, 0.1, 0.3].map(f32::to_bits)));
}

#[test]
fn a_mixed_colour_has_the_alpha_of_a_even_at_one() {
    let nodes = json!({
        "costly": noise(0),
        "a": {"type": "combine_color", "inputs": {"alpha": "costly.factor"}},
        "mix": {"type": "mix", "options": {"data_type": "rgba"},
                "inputs": {"factor": "position", "a": "a.color", "b": [1, 2, 3, 4]}},
    });
    assert_near(&eval(&compile(&graph(nodes, "color", "mix.result")), &[[1.0; 3]]), &[1.0, 2.0, 3.0, 0.5], 0.0);
}

#[test]
fn one_output_of_five_costs_only_its_own_nodes() {
    let types = ["noise_texture", "voronoi_texture", "wave_texture", "magic_texture", "brick_texture"];
    let mut all =
        graph(types.into_iter().map(|ty| (ty, json!({"type": ty}))).collect(), "color", "magic_texture.color");
    let alone = compile(&all);
    all["outputs"] =
        types.into_iter().map(|ty| (ty, json!({"type": "color", "from": format!("{ty}.color")}))).collect();
    let chosen =
        compile_with(&all, &Options { outputs: Outputs::Named(vec!["magic_texture".into()]), ..Options::default() });
    assert_eq!(size(&chosen), size(&alone));
    assert!(size(&compile(&all)) > 3 * size(&alone));
}

/// `count` nodes, each made from the link to the one before.
fn chain(count: usize, socket: &str, node: impl Fn(usize, &str) -> Vec<(String, Value)>) -> Value {
    let link = |index: usize| if index == 0 { "position".to_owned() } else { format!("n{}.{socket}", index - 1) };
    let nodes: Map<_, _> = (0..count).rev().flat_map(|index| node(index, &link(index))).collect();
    graph(nodes.into(), "float", &link(count))
}

#[test]
fn equal_nodes_merge_and_unequal_ones_share_a_function() {
    let sum = |count, scale: fn(usize) -> usize| {
        compile(&chain(count, "value", |index, before| {
            let sum = math("add", before, format!("noise{index}.factor"));
            vec![(format!("noise{index}"), noise(scale(index))), (format!("n{index}"), sum)]
        }))
    };
    let one = size(&sum(1, |_| 3));
    assert_eq!(size(&sum(40, |_| 3)), one + 39);
    assert!(size(&sum(40, |index| index + 3)) < one + 40 * (one / 8));
}

#[test]
fn forty_uses_of_a_costly_node_share_its_work() {
    let uses = [
        ("wave_texture", json!({}), "color"),
        ("magic_texture", json!({"turbulence_depth": 10}), "color"),
        ("radial_tiling", json!({}), "segment_coordinates"),
        ("voronoi_texture", json!({}), "color"),
        ("voronoi_texture", json!({"feature": "distance_to_edge"}), "distance"),
        ("voronoi_texture", json!({"feature": "n_sphere_radius"}), "radius"),
        ("gabor_texture", json!({}), "value"),
        ("gabor_noise", json!({}), "value"),
        ("image_texture", json!({"image": "i", "projection": "box"}), "color"),
        ("image_texture", json!({"image": "i", "projection": "sphere"}), "color"),
        ("environment_texture", json!({"image": "i"}), "color"),
    ];
    for (ty, options, socket) in uses {
        let [one, forty] = [1, 40].map(|count| {
            size(&compile(&chain(count, socket, |index, before| {
                let mut node = json!({"type": ty, "options": options, "inputs": {"vector": before}});
                if ty == "wave_texture" {
                    node["inputs"]["distortion"] = json!(2);
                }
                vec![(format!("n{index}"), node)]
            })))
        });
        assert!(forty < 13 * one, "{ty} {options}: {one} instructions for one, and {forty} for forty");
    }
}

#[test]
fn a_repeat_computes_what_never_changes_once() {
    let mut graph = graph(
        json!({"loop": {"type": "repeat", "options": {"group": "g"}, "inputs": {"iterations": "position"}}}),
        "float",
        "loop.x",
    );
    graph["groups"] = json!({"g": {
        "inputs": {"x": {"type": "float"}},
        "nodes": {"fixed": noise(2), "moving": noise("x"), "sum": math("add", "fixed.factor", "moving.factor")},
        "outputs": {"x": {"type": "float", "from": "sum.value"}},
    }});
    let program = unoptimized(&graph);
    assert_eq!([depths(&program, "g.fixed"), depths(&program, "g.moving")], [[0], [1]]);
}

#[test]
fn a_chain_of_100_000_nodes_compiles() {
    let graph = chain(100_000, "value", |index, before| vec![(format!("n{index}"), math("add", before, 1))]);
    assert_near(&eval(&compile(&graph), &[[5.0; 3]]), &[100_005.0], 0.0);
}

#[test]
fn laziness_nests_only_so_deep() {
    let graph = chain(600, "output", |index, before| {
        let inputs =
            json!({"switch": format!("test{index}.value"), "true": format!("sum{index}.value"), "false": index});
        vec![
            (format!("test{index}"), math("less_than", "position", 1000 + index)),
            (format!("sum{index}"), math("add", before, 2)),
            (format!("n{index}"), json!({"type": "switch", "options": {"input_type": "float"}, "inputs": inputs})),
        ]
    });
    let points = [[1.0; 3], [1100.0; 3], [1590.0; 3]];
    assert_near(&eval(&compile(&graph), &points), &[1201.0, 100.0 + 2.0 * 499.0, 590.0 + 2.0 * 9.0], 0.0);
}
