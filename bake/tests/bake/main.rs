//! Bakes small meshes whose maps are known.

mod files;
mod maps;

use bvm::{Options, Program, Source};
use bvm_bake::{Baker, Material, Mesh, Settings};

type Map = Vec<[f32; 4]>;

/// A graph with one output, which is an input, a constant or an output of `nodes`.
fn graph(output: &str, nodes: &str, from: &str) -> Program {
    let inputs = ["position", "generated", "uv", "normal", "true_normal"]
        .map(|name| format!(r#""{name}": {{"type": "vector"}}"#));
    let outputs = format!(r#""{output}": {{"type": "vector", "from": {from}}}"#);
    let text =
        format!(r#"{{"bvm": 1, "inputs": {{{}}}, "nodes": {{{nodes}}}, "outputs": {{{outputs}}}}}"#, inputs.join(","));
    Program::compile(&[Source::new("test.json", text)], &Options::default()).unwrap()
}

/// A material whose one map is an input.
fn showing(input: &str) -> Material {
    Material::new(&graph("out", "", &format!("{input:?}")), &["out"]).unwrap()
}

fn bare(size: u32) -> Settings {
    Settings { margin: 0, ..Settings::new(size, size) }
}

/// Bakes one map with the same material everywhere.
fn bake(mesh: &Mesh, material: Material, settings: Settings) -> Map {
    let baker = Baker::new(mesh, vec![material; mesh.materials().len()], settings).unwrap();
    baker.maps().unwrap().remove(0)
}

#[track_caller]
fn assert_near(got: [f32; 4], wanted: [f32; 3]) {
    assert!(got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() < 1e-3), "{got:?} is not {wanted:?}");
}
