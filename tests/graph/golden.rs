//! Values that Blender 5.0.1 computed, and a file of each version of the format.

use bvm::{Input, Options, Output, Port, Program, Sampler, Scalar, Texels, Texture, TextureKind, Tier};
use serde_json::{Value, json};

use crate::{assert_near, compile, compile_with, eval, eval_with, graph, try_compile};

fn scalars(json: &Value) -> Vec<f64> {
    match json {
        Value::Array(items) => items.iter().flat_map(scalars).collect(),
        Value::Bool(truth) => vec![f64::from(*truth)],
        number => vec![number.as_f64().unwrap()],
    }
}

fn is_float(ports: &[Port], name: &str) -> bool {
    ports.iter().any(|port| port.name == name && port.scalar == Scalar::Float)
}

fn check(program: &Program, case: &Value) {
    let [inputs, outputs] = ["inputs", "outputs"].map(|key| case[key].as_object().unwrap());
    let [input_names, output_names] = [inputs, outputs].map(|it| it.keys().map(String::as_str).collect::<Vec<_>>());
    let mut call = program.call(&input_names, &output_names).unwrap();
    for (name, value) in case["params"].as_object().unwrap() {
        call.set(name, &scalars(value)[..]).unwrap();
    }
    let word = |name, x: f64| if is_float(program.inputs(), name) { (x as f32).to_bits() } else { x as i32 as u32 };
    let given: Vec<Vec<u32>> =
        inputs.iter().map(|(name, it)| scalars(it).into_iter().map(|x| word(name, x)).collect()).collect();
    let mut got: Vec<Vec<u32>> = outputs.values().map(|column| vec![0; scalars(column).len()]).collect();
    let count = outputs.values().next().unwrap().as_array().unwrap().len();
    let mut columns: Vec<_> = got.iter_mut().map(|words| Output::words(words)).collect();
    call.eval(count, &given.iter().map(|words| Input::words(words)).collect::<Vec<_>>(), &mut columns).unwrap();

    let [absolute, relative] = ["abs", "rel"].map(|key| case["tolerance"][key].as_f64().unwrap());
    for ((name, column), words) in outputs.iter().zip(got) {
        for (wanted, word) in scalars(column).into_iter().zip(words) {
            let (got, tolerance) = match is_float(program.outputs(), name) {
                true => (f64::from(f32::from_bits(word)), absolute + relative * wanted.abs()),
                false => (f64::from(word.cast_signed()), 0.0),
            };
            assert!((got - wanted).abs() <= tolerance, "{}: `{name}` is {got}, not {wanted}", case["name"]);
        }
    }
}

#[test]
fn nodes_give_blenders_values() {
    for line in include_str!("blender.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        check(&compile(&case["graph"]).with_tier(Tier::Interpreter).unwrap(), &case);
    }
}

#[test]
fn a_default_converts_like_a_link() {
    let half_turn = std::f32::consts::PI;
    for (ty, default, wanted) in [
        ("rotation", json!([0, 0, half_turn]), &[0.0, 0.0, 0.0, 1.0][..]),
        ("rotation", json!([1, 0, 0, 0, 0, -1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1]), &[0.0, 1.0, 0.0, 0.0]),
        ("color", json!(true), &[1.0; 4]),
        ("float", json!([1, 2, 6]), &[3.0]),
    ] {
        let mut graph = graph(json!({}), ty, "p");
        graph["parameters"] = json!({"p": {"type": ty, "default": default}});
        let program = compile_with(&graph, &Options { optimize: false, ..Options::default() });
        assert_near(&eval(&program, &[[0.0; 3]]).into_iter().map(f32::abs).collect::<Vec<_>>(), wanted, 1e-6);
    }
}

const VERSION_1: &str = include_str!("version_1.json");

#[test]
fn a_version_1_file_opens_however_it_was_saved() {
    let saved_on_windows = format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"));
    let in_capitals = VERSION_1.replace("\"multiply\"", "\"MULTIPLY\"");
    for text in [VERSION_1, &saved_on_windows, &in_capitals] {
        let program = try_compile(text, &Default::default()).unwrap();
        let mask = Texture::new(TextureKind::Flat, [1; 3], Texels::U8(&[0, 0, 0, 51]), Sampler::default()).unwrap();
        let points = [[0.0; 3], [0.0625, 0.0, 0.0]];
        let output = |name| eval_with(&program, name, &points, |call| call.set_texture("mask", &mask).unwrap());
        assert_near(&output("masked"), &[0.2, 0.2], 1e-6);
        assert_near(&output("doubled"), &[0.0, 0.5], 0.0);
        assert_near(&output("tint"), &[1.0, 0.0, 0.0, 1.0, 0.5, 0.0, 0.5, 1.0], 1e-6);
        assert_near(&output("curved"), &[1.0, 0.5], 1e-6);
        assert_eq!(program.parameters()[0].range, Some([0.0, 4.0]));
        let image = &program.textures()[0];
        assert_eq!((&*image.name, image.file.as_deref(), image.srgb), ("mask", Some("mask.png"), false));
    }
}
