//! A graph file once it has been checked: every name is resolved, every link converts, and nothing is cyclic.

use std::rc::Rc;

use bvm_vm::TextureSlot;
use smallvec::SmallVec;

use super::catalog::Definition;
use super::types::{Literal, SocketType};
use crate::source::Span;

#[derive(Default)]
pub struct Document {
    /// The groups, and last the top level.
    pub graphs: Vec<Graph>,
    pub globals: Vec<Global>,
    pub images: Vec<TextureSlot>,
    /// The data of ramps and curves.
    pub tables: Vec<Vec<f32>>,
    pub definitions: Vec<Rc<Definition>>,
}

impl Document {
    pub fn top(&self) -> &Graph {
        &self.graphs[self.graphs.len() - 1]
    }

    pub fn definition(&self, node: &Node) -> &Rc<Definition> {
        &self.definitions[node.definition]
    }
}

/// An input or parameter of the program.
pub struct Global {
    pub name: String,
    pub ty: SocketType,
    pub kind: GlobalKind,
    pub default: Option<Literal>,
    pub range: Option<[f32; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GlobalKind {
    Input,
    Parameter,
    /// An input that a node reads by itself. The program has it only if that node runs.
    Implied,
}

/// The input that counts samples.
pub const SAMPLE_INDEX: &str = "sample_index";

/// The inputs that give directions at a surface, and their values on the flat square.
pub const SURFACE_DIRECTIONS: [(&str, [f32; 3]); 4] =
    [("normal", [0.0, 0.0, 1.0]), ("tangent", [1.0, 0.0, 0.0]), ("bitangent", [0.0, 1.0, 0.0]), ("view", [0.0; 3])];

/// A group, or the top level.
pub struct Graph {
    /// Empty at the top level.
    pub name: String,
    pub nodes: Vec<Node>,
    /// The nodes, each after those that it reads.
    pub order: Vec<usize>,
    pub outputs: Vec<(String, Wire)>,
    /// For each output of a group, the input of the same name, which it feeds in a repeat.
    pub feeds: Vec<Option<usize>>,
}

#[derive(Default)]
pub struct Node {
    pub name: String,
    pub span: Span,
    /// An index into [`Document::definitions`].
    pub definition: usize,
    /// For each option, the number of its value, if it is a choice or a truth value.
    pub choices: SmallVec<[u8; 8]>,
    /// What its options pass to its function.
    pub settings: Vec<Wire>,
    /// One for each declared input, available or not, then one for each global that it reads.
    pub inputs: Vec<Wire>,
    /// Whether its options make the alpha of its colours 1.
    pub opaque: bool,
}

impl Node {
    /// Its name at the top level, and `group.node` in a group.
    pub fn path(&self, graph: &str) -> String {
        if graph.is_empty() { self.name.clone() } else { format!("{graph}.{}", self.name) }
    }
}

/// Where a value comes from, and the type that it is converted to.
#[derive(Clone)]
pub struct Wire {
    pub source: Source,
    pub ty: SocketType,
}

#[derive(Clone)]
pub enum Source {
    Literal(Literal),
    Table(usize),
    Image(usize),
    Global(usize),
    /// An input of the group.
    Input(usize),
    Node {
        node: usize,
        output: usize,
    },
}

impl From<Literal> for Wire {
    fn from(literal: Literal) -> Wire {
        Wire { ty: literal.ty, source: Source::Literal(literal) }
    }
}
