//! The body of a graph: what each socket and output reads.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use super::json::{Item, Object, check_conversion, unknown};
use super::{Reader, named, socket_type};
use crate::diagnostic::Diagnostic;
use crate::graph::Result;
use crate::graph::catalog::declaration::Socket;
use crate::graph::catalog::{Definition, NodeType};
use crate::graph::document::{Global, GlobalKind, Graph, Node, SAMPLE_INDEX, SURFACE_DIRECTIONS, Source, Wire};
use crate::graph::types::{Literal, SocketType};
use crate::source::Span;
use crate::{Outputs, order};

/// The names that the links of one graph can use.
struct Scope<'a> {
    name: &'a str,
    /// Its index, unless it is the top level.
    group: Option<usize>,
    nodes: Vec<Node>,
    positions: HashMap<&'a str, usize>,
}

impl Reader<'_, '_> {
    pub(super) fn graph(&mut self, name: &str, group: Option<usize>, body: &Object) -> Result<Graph> {
        let mut scope = Scope { name, group, nodes: Vec::new(), positions: HashMap::new() };
        let mut given = Vec::new();
        for item in named(body, "nodes")? {
            let (node, inputs) = self.node(item).map_err(|it| it.within("node", item.key))?;
            scope.positions.insert(item.key, scope.nodes.len());
            scope.nodes.push(node);
            given.push(inputs);
        }
        for (index, given) in given.iter().enumerate() {
            let node = &scope.nodes[index];
            scope.nodes[index].inputs = self.inputs(&scope, node, given).map_err(|it| it.within("node", &node.name))?;
        }
        let mut outputs = Vec::new();
        for item in named(body, "outputs")? {
            let wire =
                item.record(&["type", "from"]).and_then(|it| self.wire(&scope, it.require("from")?, socket_type(&it)?));
            outputs.push((item.key.to_owned(), wire.map_err(|it| it.within("output", item.key))?));
        }
        if group.is_none() {
            self.choose_outputs(&scope, &mut outputs, body.span)?;
        }
        let inputs = group.map_or(&[][..], |group| &self.groups[group].inputs);
        let feeds = outputs.iter().map(|(name, _)| Socket::find(inputs, name, &[])).collect();
        Ok(Graph { name: name.to_owned(), order: sorted(&scope.nodes)?, nodes: scope.nodes, outputs, feeds })
    }

    /// Adds the `node.socket` outputs that are asked for, and drops those that are not.
    fn choose_outputs(&self, scope: &Scope, outputs: &mut Vec<(String, Wire)>, span: Span) -> Result<()> {
        match &self.options.outputs {
            Outputs::All => {}
            Outputs::First => outputs.truncate(1),
            Outputs::Named(names) => {
                let mut wanted = HashSet::new();
                for name in names.iter().filter(|name| wanted.insert(name.as_str()) && name.contains('.')) {
                    let (source, ty) = self.link(scope, name, span).map_err(|it| it.within("output", name))?;
                    outputs.push((name.clone(), Wire { source, ty }));
                }
                // If a name is unknown, all stay, to be listed when it is reported.
                if outputs.iter().filter(|(name, _)| wanted.contains(name.as_str())).count() == wanted.len() {
                    outputs.retain(|(name, _)| wanted.contains(name.as_str()));
                }
            }
        }
        if outputs.is_empty() { Err(Diagnostic::error(span, "the graph has no `outputs`").into()) } else { Ok(()) }
    }

    fn inputs(&mut self, scope: &Scope, node: &Node, given: &Object) -> Result<Vec<Wire>> {
        let definition = Rc::clone(self.document.definition(node));
        let declared = &definition.node;
        let mut items = vec![None; declared.inputs.len()];
        for &item in &given.items {
            items[find_input(&definition, node, item.key, item.key_span)?] = Some(item);
        }
        let mut wires = Vec::with_capacity(items.len() + declared.reads.len());
        for (socket, item) in declared.inputs.iter().zip(items) {
            wires.push(self.input(scope, node, socket, item).map_err(|it| it.within("socket", &socket.name))?);
        }
        for name in &declared.reads {
            wires.push(self.implied(name, SocketType::Vector, node.span)?);
        }
        Ok(wires)
    }

    fn input(&mut self, scope: &Scope, node: &Node, socket: &Socket, item: Option<Item>) -> Result<Wire> {
        let constant = |literal| Ok(Wire { source: Source::Literal(literal), ty: socket.ty });
        if !socket.when.holds(&node.choices) || self.document.definition(node).gives_itself(&socket.name) {
            return constant(socket.default.clone());
        }
        match (self.overrides.take(scope.name, node, socket, item)?, item, &socket.implicit) {
            (Some(literal), ..) => constant(literal),
            (_, Some(item), _) => self.wire(scope, item, socket.ty),
            (.., Some(name)) => self.implied(name, socket.ty, node.span),
            _ => constant(socket.default.clone()),
        }
    }

    fn wire(&self, scope: &Scope, item: Item, ty: SocketType) -> Result<Wire> {
        let Some(text) = item.as_str() else { return Ok(Wire { source: Source::Literal(item.literal(ty)?), ty }) };
        let (source, from) = self.link(scope, text, item.span())?;
        check_conversion(from, ty, item.span())?;
        Ok(Wire { source, ty })
    }

    fn link(&self, scope: &Scope, text: &str, span: Span) -> Result<(Source, SocketType)> {
        let Some((name, socket)) = text.split_once('.') else { return self.bare_name(scope, text, span) };
        let Some(&index) = scope.positions.get(name) else {
            let error = Diagnostic::error(span, format!("there is no node `{name}`"));
            return Err(error.suggest(name, scope.positions.keys()).into());
        };
        let node = &scope.nodes[index];
        let declared = &self.document.definition(node).node;
        let output = find_socket(declared, &declared.outputs, node, socket, span, "output")?;
        Ok((Source::Node { node: index, output }, declared.outputs[output].ty))
    }

    fn bare_name(&self, scope: &Scope, name: &str, span: Span) -> Result<(Source, SocketType)> {
        let globals = &self.document.globals;
        let error = if let Some(group) = scope.group {
            let inputs = &self.groups[group].inputs;
            if let Some(index) = Socket::find(inputs, name, &[]) {
                return Ok((Source::Input(index), inputs[index].ty));
            }
            unknown(span, "group input", name, inputs.iter().map(|input| input.name.as_str()))
        } else {
            if let Some(&index) = self.known.globals.get(name).filter(|&&it| globals[it].kind != GlobalKind::Implied) {
                return Ok((Source::Global(index), globals[index].ty));
            }
            let declared = globals.iter().filter(|global| global.kind != GlobalKind::Implied);
            unknown(span, "input or parameter", name, declared.map(|global| global.name.as_str()))
        };
        if scope.positions.contains_key(name) {
            return Err(error.hint(format!("a link to a node names its output: `{name}.SOCKET`")).into());
        }
        Err(error.into())
    }

    /// The top-level value of this name, which becomes an input if the graph does not declare it.
    fn implied(&mut self, name: &str, ty: SocketType, span: Span) -> Result<Wire> {
        let globals = &mut self.document.globals;
        let index = *self.known.globals.entry_ref(name).or_insert_with(|| {
            let default = match SURFACE_DIRECTIONS.iter().find(|direction| direction.0 == name) {
                Some(direction) if ty == SocketType::Vector => Some(Literal::floats(ty, direction.1)),
                _ => (!["position", SAMPLE_INDEX].contains(&name)).then(|| Literal::zero(ty)),
            };
            globals.push(Global { name: name.to_owned(), ty, kind: GlobalKind::Implied, default, range: None });
            globals.len() - 1
        });
        check_conversion(globals[index].ty, ty, span).map_err(|it| it.within("the graph's input", name))?;
        Ok(Wire { source: Source::Global(index), ty })
    }
}

/// The input that a file or a caller gives a value for.
pub fn find_input(definition: &Definition, node: &Node, name: &str, span: Span) -> Result<usize> {
    if definition.gives_itself(name) {
        return Err(Diagnostic::error(span, format!("a repeat gives its group's `{name}` by itself")).into());
    }
    find_socket(&definition.node, &definition.node.inputs, node, name, span, "input")
}

fn find_socket(ty: &NodeType, sockets: &[Socket], node: &Node, name: &str, span: Span, kind: &str) -> Result<usize> {
    Socket::find(sockets, name, &node.choices).ok_or_else(|| {
        let available = sockets.iter().filter(|socket| socket.when.holds(&node.choices));
        let mut error = unknown(span, kind, name, available.map(|socket| socket.name.as_str()));
        error.message += &format!(" on the {} node `{}`", ty.name, node.name);
        match sockets.iter().find(|socket| socket.name == name) {
            Some(hidden) => error.note(format!("it has one only if {}", ty.condition_text(&hidden.when))).into(),
            None => error.into(),
        }
    })
}

fn sorted(nodes: &[Node]) -> Result<Vec<usize>> {
    let read = |wire: &Wire| if let Source::Node { node, .. } = wire.source { Some(node) } else { None };
    order::sort(0..nodes.len(), |node| nodes[node].inputs.iter().filter_map(read)).map_err(|cycle| {
        let path = order::describe_cycle(&cycle, |node| &nodes[node].name);
        Diagnostic::error(nodes[cycle[0]].span, format!("nodes read each other in a cycle: {path}")).into()
    })
}
