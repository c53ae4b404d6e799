//! `bvm check`.

use anyhow::Result;
use bvm::{Dialect, Port, Program, Role, Scalar, TextureKind, TextureSlot};
use clap::Args;
use serde_json::{Value, json};

use crate::args::SourceArgs;
use crate::data::json::to_value;
use crate::terminal;

/// Compile a program, and list its inputs, parameters, textures and outputs
#[derive(Args)]
#[command(after_help = "\
Examples:
  bvm check wood.json
  bvm check main.frag lighting.glsl --json")]
pub struct Check {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceArgs,
}

impl Check {
    pub fn run(&self) -> Result<()> {
        let program = Program::load_with(&self.source.paths, &self.source.compiler.options()?)?;
        terminal::show_warnings(&program);
        let description = describe(&program);
        terminal::print(if self.json { format!("{description:#}") } else { as_text(&description) })
    }
}

fn describe(program: &Program) -> Value {
    let dialect = program.dialect();
    let ports = |ports: &[Port]| Value::from_iter(ports.iter().map(|port| describe_port(port, dialect)));
    let mut inputs = ports(program.inputs());
    for (index, port) in program.inputs().iter().enumerate() {
        inputs[index]["required"] = (program.reads(&port.name) && port.is_required()).into();
    }
    json!({
        "kind": match dialect {
            Dialect::Graph => "graph",
            Dialect::Fragment => "fragment shader",
            Dialect::Shadertoy => "shadertoy shader",
            Dialect::Vertex => "vertex shader",
        },
        "inputs": inputs,
        "parameters": ports(program.parameters()),
        "textures": Value::from_iter(program.textures().iter().map(describe_texture)),
        "outputs": ports(program.outputs()),
    })
}

fn describe_port(port: &Port, dialect: Dialect) -> Value {
    let mut description = json!({"name": port.name, "type": type_name(port, dialect), "components": port.width()});
    if let Some(words) = &port.default {
        description["default"] = to_value(words, port.scalar);
    }
    if let Some(range) = port.range {
        description["range"] = to_value(&range.map(f32::to_bits), Scalar::Float);
    }
    description
}

fn describe_texture(slot: &TextureSlot) -> Value {
    let kind = match slot.kind {
        TextureKind::Flat => "2d",
        TextureKind::Cube => "cube",
        TextureKind::Volume => "3d",
    };
    let mut description = json!({"name": slot.name, "type": kind, "srgb": slot.srgb});
    if let Some(file) = &slot.file {
        description["file"] = file.as_str().into();
    }
    description
}

/// A port's type as its source spells it.
fn type_name(port: &Port, dialect: Dialect) -> String {
    let prefix = match port.scalar {
        Scalar::Float => "",
        Scalar::Int => "i",
        Scalar::Uint => "u",
        Scalar::Bool => "b",
    };
    match (dialect, port.role, port.columns, port.rows) {
        (_, _, 1, 1) => port.scalar.to_string(),
        (Dialect::Graph, Role::Color, ..) => "color".into(),
        (Dialect::Graph, Role::Rotation, ..) => "rotation".into(),
        (Dialect::Graph, _, 1, 3) => "vector".into(),
        (Dialect::Graph, _, 4, 4) => "matrix".into(),
        (_, _, 1, rows) => format!("{prefix}vec{rows}"),
        (_, _, columns, rows) if columns == rows => format!("mat{columns}"),
        (_, _, columns, rows) => format!("mat{columns}x{rows}"),
    }
}

fn as_text(description: &Value) -> String {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string().replace(['[', ']'], ""), str::to_owned);
    let row = |port: &Value| {
        let cell =
            |key: &str, label: &str| port.get(key).map_or(String::new(), |value| label.to_owned() + &plain(value));
        let required = if port["required"] == true { "required" } else { "" };
        let value = required.to_owned() + &cell("default", "= ") + &cell("file", "= ");
        [cell("name", ""), cell("type", ""), value, cell("range", "from ").replace(',', " to ")]
    };
    let mut text = plain(&description["kind"]) + "\n";
    for heading in ["inputs", "parameters", "textures", "outputs"] {
        let rows = Vec::from_iter(description[heading].as_array().into_iter().flatten().map(row));
        if !rows.is_empty() {
            text += &format!("{heading}\n{}", terminal::table(&rows));
        }
    }
    text
}
