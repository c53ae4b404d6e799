//! Builds node graphs in code.

use std::fmt;

use serde_json::{Value as Json, json};

use crate::Source;

/// A node graph, with the names, types and links of the graph file. It prints as that file.
///
/// A socket's value is a number, a boolean, an array, or a link: `"node.socket"`, or the name of an input or parameter.
/// Mistakes are reported when the graph is compiled.
///
/// ```
/// use bvm::{Graph, Node, Options, Program};
///
/// let noise = Node::new("noise_texture").option("noise_dimensions", "2d").input("scale", "roughness");
/// let graph = Graph::new()
///     .input("position", "vector")
///     .parameter("roughness", "float", 5.0)
///     .node("noise", noise.input("detail", 4.0))
///     .output("height", "float", "noise.factor");
/// let program = Program::compile(&[graph.source("hills")], &Options::default())?;
/// assert_eq!(program.parameters()[0].name, "roughness");
/// # Ok::<(), bvm::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Graph {
    inputs: Members,
    parameters: Members,
    groups: Members,
    nodes: Members,
    outputs: Members,
}

impl Graph {
    /// An empty graph.
    pub fn new() -> Graph {
        Graph::default()
    }

    /// Adds an input of the type `float`, `int`, `bool`, `vector`, `color`, `rotation` or `matrix`.
    pub fn input(mut self, name: &str, ty: &str) -> Graph {
        self.inputs.add(name, json!({"type": ty}));
        self
    }

    /// Adds an input that need not be given.
    pub fn optional_input(mut self, name: &str, ty: &str, default: impl Into<Json>) -> Graph {
        self.inputs.add(name, json!({"type": ty, "default": default.into()}));
        self
    }

    /// Adds a parameter.
    pub fn parameter(mut self, name: &str, ty: &str, default: impl Into<Json>) -> Graph {
        self.parameters.add(name, json!({"type": ty, "default": default.into()}));
        self
    }

    /// Defines a group, for `group` and `repeat` nodes to call.
    pub fn group(mut self, name: &str, body: &Graph) -> Graph {
        self.groups.add(name, format_args!("{{{}}}", body.sections()));
        self
    }

    /// Adds a node. Nodes may come in any order.
    pub fn node(mut self, name: &str, node: Node) -> Graph {
        let Node { ty, options, inputs } = node;
        let (ty, options, inputs) = (Json::from(ty), options.0.join(", "), inputs.0.join(", "));
        self.nodes.add(name, format_args!(r#"{{"type": {ty}, "options": {{{options}}}, "inputs": {{{inputs}}}}}"#));
        self
    }

    /// Adds an output.
    pub fn output(mut self, name: &str, ty: &str, from: impl Into<Json>) -> Graph {
        self.outputs.add(name, json!({"type": ty, "from": from.into()}));
        self
    }

    /// The graph, ready to compile. Messages call it `name`.
    pub fn source(&self, name: &str) -> Source {
        Source::new(name, self.to_string())
    }

    fn sections(&self) -> String {
        let optional = [("inputs", &self.inputs), ("parameters", &self.parameters), ("groups", &self.groups)];
        let present = optional.into_iter().filter(|(_, members)| !members.0.is_empty());
        let sections = present.chain([("nodes", &self.nodes), ("outputs", &self.outputs)]);
        let text = sections.map(|(key, members)| format!("\n  \"{key}\": {{\n    {}\n  }}", members.0.join(",\n    ")));
        text.collect::<Vec<_>>().join(",")
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{{\n  \"bvm\": 1,{}\n}}", self.sections())
    }
}

/// A node of a [`Graph`]. Options and sockets that are left out have Blender's defaults.
#[derive(Clone, Debug)]
#[must_use]
pub struct Node {
    ty: String,
    options: Members,
    inputs: Members,
}

impl Node {
    /// A node of a type that `bvm nodes` lists, such as `noise_texture`.
    pub fn new(ty: &str) -> Node {
        Node { ty: ty.into(), options: Members::default(), inputs: Members::default() }
    }

    /// Sets an option.
    pub fn option(mut self, name: &str, value: impl Into<Json>) -> Node {
        self.options.add(name, value.into());
        self
    }

    /// Sets or links an input socket.
    pub fn input(mut self, socket: &str, value: impl Into<Json>) -> Node {
        self.inputs.add(socket, value.into());
        self
    }
}

/// The members of a JSON object. Unlike a map, it keeps a repeated name for the compiler to report.
#[derive(Clone, Debug, Default)]
struct Members(Vec<String>);

impl Members {
    fn add(&mut self, name: &str, value: impl fmt::Display) {
        self.0.push(format!("{}: {value}", Json::from(name)));
    }
}
