//! Every node, in every mode, with all its float sockets driven by one input.

use bvm_compiler::{Catalog, Options};
use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::{Subject, Tally};

/// Nodes that need a group or a file, and have tests of their own.
const NOT_ALONE: [&str; 3] = ["group", "repeat", "script"];

type Choices = Map<String, Value>;

fn holds(condition: &Value, choices: &Choices) -> bool {
    let passes = |(option, allowed): (&String, &Value)| allowed.as_array().unwrap().contains(&choices[option]);
    condition.as_array().is_none_or(|cases| cases.iter().any(|case| case.as_object().unwrap().iter().all(passes)))
}

/// Choices of options in which each value of each option occurs.
fn modes(node: &Value, rng: &mut Rng) -> Vec<Choices> {
    let values = |option: &Value| match option["values"].as_array() {
        Some(values) => values.clone(),
        None if option["type"] == "bool" => vec![false.into(), true.into()],
        None => Vec::new(),
    };
    let options = node["options"].as_object().unwrap().iter().map(|(name, option)| (name, values(option)));
    let options: Vec<_> = options.filter(|(_, values)| !values.is_empty()).collect();
    let mut modes: Vec<Choices> = Vec::new();
    for _ in 0..1000 {
        let choices =
            options.iter().map(|(name, values)| ((*name).clone(), values[rng.usize(..values.len())].clone())).collect();
        let is_new = |(name, value): (&String, &Value)| modes.iter().all(|mode| mode[name] != *value);
        if holds(&node["valid_when"], &choices) && (modes.is_empty() || choices.iter().any(is_new)) {
            modes.push(choices);
        }
    }
    modes
}

/// The sockets of floats that these choices leave available.
fn float_sockets<'a>(sockets: &'a Value, choices: &Choices) -> Vec<&'a Value> {
    let has_floats = |socket: &Value| socket["type"] != "int" && socket["type"] != "bool";
    sockets.as_array().unwrap().iter().filter(|socket| has_floats(socket) && holds(&socket["when"], choices)).collect()
}

fn graph(name: &str, node: &Value, choices: &Choices, rng: &mut Rng) -> Option<String> {
    let (mut nodes, mut links, mut outputs) = (json!({}), json!({}), json!({}));
    let (inputs, results) = (float_sockets(&node["inputs"], choices), float_sockets(&node["outputs"], choices));
    for (index, socket) in inputs.iter().enumerate() {
        let base = f64::from(socket["default"].as_f64().is_some_and(|default| default > 1.0));
        let (slopes, offsets) =
            ([(); 3].map(|()| 0.4 * rng.f64() - 0.2), [(); 3].map(|()| base + 0.2 + 0.6 * rng.f64()));
        nodes[format!("drive{index}")] = json!({"type": "vector_math", "options": {"operation": "multiply_add"},
            "inputs": {"vector": "p", "vector_2": slopes, "vector_3": offsets}});
        let mut link = format!("drive{index}.vector");
        if socket["type"] == "matrix" {
            nodes[format!("matrix{index}")] =
                json!({"type": "combine_transform", "inputs": {"translation": link, "rotation": link, "scale": link}});
            link = format!("matrix{index}.transform");
        }
        links[socket["name"].as_str().unwrap()] = link.into();
    }
    for socket in &results {
        let name = socket["name"].as_str().unwrap();
        outputs[name] = json!({"type": socket["type"], "from": format!("subject.{name}")});
    }
    nodes["subject"] = json!({"type": name, "options": choices, "inputs": links});
    let graph = json!({"bvm": 1, "inputs": {"p": {"type": "vector"}}, "nodes": nodes, "outputs": outputs});
    (!inputs.is_empty() && !results.is_empty()).then(|| graph.to_string())
}

#[test]
fn every_node_agrees_with_central_differences() {
    let rng = &mut Rng::with_seed(7);
    let mut checked = 0;
    for node_type in Catalog::new(&Options::default()).unwrap().nodes() {
        let (name, node) = (node_type.name.as_str(), serde_json::from_str(&node_type.to_json()).unwrap());
        if NOT_ALONE.contains(&name) {
            continue;
        }
        // Noise shifts its colour channels by up to 200, where `f32` coordinates are coarse beside the last octave.
        let (tolerance, mut tally) = (if name == "noise_texture" { 5e-3 } else { 1e-3 }, Tally::default());
        for text in modes(&node, rng).iter().filter_map(|choices| graph(name, &node, choices, rng)).collect::<Vec<_>>()
        {
            let subject = Subject::new(&text);
            (0..3).for_each(|_| subject.check(&[(); 3].map(|()| 2.0 * rng.f32() - 1.0), tolerance, &mut tally));
        }
        // White noise hashes the bits of its coordinates, so it is nothing but jumps.
        let is_mostly_smooth = tally.skipped * 4 <= tally.compared;
        assert!(
            is_mostly_smooth || name == "white_noise_texture",
            "{name}: {} of its partials were skipped",
            tally.skipped
        );
        checked += usize::from(tally.compared > 0);
    }
    assert!(checked > 50, "only {checked} nodes were checked");
}

#[test]
fn a_short_cut_keeps_the_slope_of_what_it_leaves_out() {
    let at = [0.3, 0.7, 0.4];
    let power = json!({"type": "math", "options": {"operation": "power"}, "inputs": {"value": "x", "value_2": "p"}});
    let mapping =
        |ty| json!({"type": "mapping", "options": {"vector_type": ty}, "inputs": {"vector": at, "rotation": "p"}});
    let cases = [
        (json!({"type": "noise_texture", "inputs": {"vector": at, "distortion": "p"}}), "factor", 0.0),
        (json!({"type": "wave_texture", "inputs": {"vector": at, "distortion": "p"}}), "factor", 0.0),
        (power.clone(), "value", 1.0),
        (power, "value", 2.0),
        (mapping("point"), "vector", 0.0),
        (mapping("texture"), "vector", 0.0),
    ];
    for (node, socket, point) in cases {
        let output = json!({"type": "vector", "from": format!("subject.{socket}")});
        let inputs = json!({"p": {"type": "vector"}, "x": {"type": "float", "default": 3}});
        let graph = json!({"bvm": 1, "inputs": inputs, "nodes": {"subject": node}, "outputs": {"y": output}});
        let mut tally = Tally::default();
        Subject::new(&graph.to_string()).check(&[point; 3], 1e-3, &mut tally);
        assert_eq!(tally.compared, 9, "{graph}");
    }
}
