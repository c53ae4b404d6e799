//! Derivatives through the nodes that hold other code: groups, repeats and scripts.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Subject, Tally};

/// The text of every file that a graph names.
pub const SCRIPT: &str = "
    float spiral(vec3 at, int turns, out vec3 end) {
        float radii[4];
        for (int i = 0; i < 4; i++) radii[i] = length(at) + float(i) * at.x;
        for (end = at; turns > 0; turns--) {
            end = sin(end.yzx) * radii[turns & 3];
            if (end.x > 1.0) return end.y;
        }
        return dot(end, at);
    }";

/// Checks a float and a vector socket of some nodes, which may use `rounds.result`: a number from -1 to 5.
fn check(mut nodes: Value, [sum, at]: [&str; 2]) {
    let (float, vector) = (json!({"type": "float"}), json!({"type": "vector"}));
    let results = |sum, at| json!({"sum": {"type": "float", "from": sum}, "at": {"type": "vector", "from": at}});
    let twist = json!({
        "inputs": {"at": vector, "sum": float, "iteration": {"type": "int"}},
        "nodes": {
            "turned": {"type": "vector_rotate", "inputs": {"vector": "at", "angle": "sum"}},
            "waves": {"type": "vector_math", "options": {"operation": "sine"}, "inputs": {"vector": "turned.vector"}},
            "total": {"type": "math", "options": {"operation": "multiply_add"},
                      "inputs": {"value": "waves.vector", "value_2": "iteration", "value_3": "sum"}}},
        "outputs": results("total.value", "waves.vector")});
    let twice = json!({
        "inputs": {"at": vector, "sum": float},
        "nodes": {"inner": {"type": "repeat", "options": {"group": "twist"},
                            "inputs": {"iterations": 2, "at": "at", "sum": "sum"}}},
        "outputs": results("inner.sum", "inner.at")});
    nodes["rounds"] = json!({"type": "map_range",
        "inputs": {"value": "p", "from_min": -0.5, "from_max": 0.5, "to_min": -1, "to_max": 5}});
    let outputs = json!({"sum": {"type": "float", "from": sum}, "at": {"type": "vector", "from": at}});
    let graph = json!({"bvm": 1, "inputs": {"p": vector}, "groups": {"twist": twist, "twice": twice},
        "nodes": nodes, "outputs": outputs});

    let (text, mut rng, mut tally) = (graph.to_string(), Rng::with_seed(3), Tally::default());
    let subject = Subject::new(&text);
    (0..20).for_each(|_| subject.check(&[(); 3].map(|()| 2.0 * rng.f32() - 1.0), 1e-3, &mut tally));
    assert!(tally.compared > 10 * tally.skipped, "{} partials were skipped", tally.skipped);
}

#[test]
fn through_a_group_that_is_used_twice() {
    let group = |inputs| json!({"type": "group", "options": {"group": "twist"}, "inputs": inputs});
    let first = group(json!({"at": "p", "sum": 0.5, "iteration": 1}));
    let second = group(json!({"at": [0.3, 0.6, 0.9], "sum": "first.sum", "iteration": 2}));
    check(json!({"first": first, "second": second}), ["second.sum", "second.at"]);
}

#[test]
fn through_repeats_whose_rounds_differ_between_samples() {
    for group in ["twist", "twice"] {
        // `sum` starts as a constant, and gains its slope in the loop.
        let inputs = json!({"iterations": "rounds.result", "at": "p", "sum": 0.5});
        check(
            json!({"loop": {"type": "repeat", "options": {"group": group}, "inputs": inputs}}),
            ["loop.sum", "loop.at"],
        );
    }
}

#[test]
fn through_a_script() {
    let script = json!({"type": "script", "options": {"file": "spiral.glsl", "function": "spiral"},
        "inputs": {"at": "p", "turns": "rounds.result"}});
    check(json!({"script": script}), ["script.result", "script.end"]);
}
