//! Node types as text, Markdown and JSON.

use std::fmt;

use serde_json::{Map, Value, json};

use super::declaration::{Condition, OptionKind, Socket};
use super::{Catalog, NodeType};
use crate::graph::types::{Literal, SocketType};

impl NodeType {
    /// What it does, in one line.
    pub fn summary(&self) -> &str {
        self.description.lines().next().unwrap_or_default()
    }

    /// Its `description`, `options`, `inputs` and `outputs` as a JSON object, with `valid_when` if not every
    /// combination of options is allowed.
    pub fn to_json(&self) -> String {
        format!("{:#}", self.json())
    }

    fn json(&self) -> Value {
        let options: Map<_, _> = self.options.iter().map(|it| (it.name.clone(), option_json(&it.kind))).collect();
        let sockets =
            |sockets: &[Socket], input| sockets.iter().map(|it| self.socket_json(it, input)).collect::<Value>();
        let mut json = json!({
            "description": self.description,
            "options": options,
            "inputs": sockets(&self.inputs, true),
            "outputs": sockets(&self.outputs, false),
        });
        if !self.valid.0.is_empty() {
            json["valid_when"] = self.condition_json(&self.valid);
        }
        json
    }

    fn socket_json(&self, socket: &Socket, is_input: bool) -> Value {
        let mut json = json!({"name": socket.name, "type": socket.ty.name()});
        match &socket.implicit {
            Some(name) => json["implicit"] = name.as_str().into(),
            None if is_input => json["default"] = literal_json(&socket.default),
            None => {}
        }
        if !socket.when.0.is_empty() {
            json["when"] = self.condition_json(&socket.when);
        }
        json
    }

    /// The name of a clause's option, and the values that it allows.
    fn clause(&self, &(option, allowed): &(usize, u64)) -> (&str, Vec<&str>) {
        let option = &self.options[option];
        let values = if let OptionKind::Choice { values, .. } = &option.kind { &values[..] } else { &[] };
        let kept = values.iter().enumerate().filter(|(index, _)| allowed >> index & 1 != 0);
        (&option.name, kept.map(|(_, value)| value.as_str()).collect())
    }

    fn condition_json(&self, condition: &Condition) -> Value {
        condition.0.iter().map(|clauses| clauses.iter().map(|it| self.clause(it)).collect::<Value>()).collect()
    }

    pub(in crate::graph) fn condition_text(&self, condition: &Condition) -> String {
        let clause = |it| {
            let (option, values) = self.clause(it);
            format!("{option} is {}", values.join(", "))
        };
        let alternatives = condition.0.iter().map(|all| all.iter().map(clause).collect::<Vec<_>>().join(" and "));
        alternatives.collect::<Vec<_>>().join("; or ")
    }

    /// For each option and socket: what it is, its name, its type, its default, and when it is available.
    fn rows(&self) -> Vec<[String; 5]> {
        let options = self.options.iter().map(|option| {
            let json = option_json(&option.kind);
            let ty = match &option.kind {
                OptionKind::Choice { values, .. } => values.join(", "),
                OptionKind::Value { default, range: Some([low, high]) } => {
                    format!("{}, {low} to {high}", default.ty.name())
                }
                _ => plain(&json["type"]),
            };
            let default = if json["required"] == true { "required".into() } else { plain(&json["default"]) };
            ["option".into(), option.name.clone(), ty, default, String::new()]
        });
        let row = |kind: &str, socket: &Socket, default| {
            [kind.into(), socket.name.clone(), socket.ty.name().into(), default, self.condition_text(&socket.when)]
        };
        let inputs = self.inputs.iter().map(|socket| match &socket.implicit {
            Some(name) => row("input", socket, format!("the input {name}")),
            None if socket.default == Literal::neutral(SocketType::Matrix) => row("input", socket, "identity".into()),
            None => row("input", socket, plain(&literal_json(&socket.default))),
        });
        options.chain(inputs).chain(self.outputs.iter().map(|socket| row("output", socket, String::new()))).collect()
    }
}

impl fmt::Display for NodeType {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}\n\n{}\n", self.name, self.description)?;
        let rows = self.rows();
        let width = rows.iter().map(|row| row[1].len()).max().unwrap_or_default();
        for [kind, name, ty, default, when] in rows {
            let part = |lead: &str, text: String| if text.is_empty() { text } else { format!("{lead}{text}") };
            write!(formatter, "\n{kind:6}  {name:width$}  {ty}{}{}", part(" = ", default), part(", if ", when))?;
        }
        Ok(())
    }
}

impl Catalog {
    /// One object whose `nodes` maps each name to what [`NodeType::to_json`] gives.
    pub fn to_json(&self) -> String {
        let nodes: Map<_, _> = self.nodes.iter().map(|node| (node.name.clone(), node.json())).collect();
        format!("{:#}", json!({"nodes": nodes}))
    }

    /// A reference page.
    pub fn to_markdown(&self) -> String {
        let mut page = String::from("# Nodes\n\n");
        page += "Generated from the nodes' declarations. [graphs.md](graphs.md) describes the file that uses them.\n\n";
        page += &self.nodes.iter().map(|node| format!("[{0}](#{0})", node.name)).collect::<Vec<_>>().join(" ·\n");
        page += "\n";
        for node in &self.nodes {
            page += &format!("\n## {}\n\n{}\n\n", node.name, node.description);
            if !node.valid.0.is_empty() {
                page += &format!("Allowed if {}.\n\n", node.condition_text(&node.valid));
            }
            page += "| | name | type | default | available if |\n|---|---|---|---|---|\n";
            for [kind, name, ty, default, when] in node.rows() {
                page += &format!("| {kind} | `{name}` | {ty} | {default} | {when} |\n");
            }
        }
        page
    }
}

fn plain(json: &Value) -> String {
    match json {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(plain).collect::<Vec<_>>().join(", ")),
        other => other.to_string(),
    }
}

fn option_json(kind: &OptionKind) -> Value {
    match kind {
        OptionKind::Choice { values, default: Some(at) } => {
            json!({"values": values, "default": values[usize::from(*at)]})
        }
        OptionKind::Choice { values, default: None } => json!({"values": values, "required": true}),
        OptionKind::Value { default, range } => {
            let mut json = json!({"type": default.ty.name(), "default": literal_json(default)});
            if let Some(range) = range {
                json["range"] =
                    if default.ty == SocketType::Int { json!(range.map(|it| it as i64)) } else { json!(range) };
            }
            json
        }
        OptionKind::Ramp => json!({"type": "color_ramp"}),
        OptionKind::Curves { count, .. } => json!({"type": "curve_mapping", "curves": count}),
        OptionKind::Image => json!({"type": "string"}),
        OptionKind::Text => json!({"type": "string", "required": true}),
    }
}

pub(super) fn literal_json(literal: &Literal) -> Value {
    // Through its shortest text, so that 0.8 is not written as 0.800000011920929.
    let float = |&word: &u32| Value::from(f32::from_bits(word).to_string().parse::<f64>().ok());
    match literal.ty {
        SocketType::Int => literal.words[0].cast_signed().into(),
        SocketType::Bool => (literal.words[0] != 0).into(),
        SocketType::Float => float(&literal.words[0]),
        _ => literal.words.iter().map(float).collect(),
    }
}
