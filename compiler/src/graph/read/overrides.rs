//! New values for unlinked sockets, from [`Options::sockets`].

use hashbrown::HashMap;

use super::json::{Item, check_conversion};
use crate::Options;
use crate::diagnostic::Diagnostic;
use crate::graph::Result;
use crate::graph::catalog::declaration::Socket;
use crate::graph::document::{Document, Node};
use crate::graph::types::Literal;
use crate::source::Span;

/// The values that no socket has taken yet.
pub struct Overrides<'a>(HashMap<&'a str, &'a [f64]>);

impl<'a> Overrides<'a> {
    pub fn new(options: &'a Options) -> Overrides<'a> {
        Overrides(options.sockets.iter().map(|(name, numbers)| (name.as_str(), &numbers[..])).collect())
    }

    /// The new value, if any, for a socket that the file gives as `item`.
    pub fn take(&mut self, graph: &str, node: &Node, socket: &Socket, item: Option<Item>) -> Result<Option<Literal>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let Some(numbers) = self.0.remove(path(graph, node, socket).as_str()) else { return Ok(None) };
        let span = item.map_or(node.span, Item::span);
        let refuse = |cause: String| Diagnostic::error(span, format!("cannot set it: {cause}"));
        if let Some(link) = item.and_then(Item::as_str) {
            return Err(refuse(format!("it is linked to `{link}`")).into());
        }
        let literal = Literal::of_numbers(numbers, socket.ty).map_err(refuse)?;
        check_conversion(literal.ty, socket.ty, span)?;
        Ok(Some(literal))
    }

    pub fn check_all_used(&self, document: &Document, span: Span) -> Result<()> {
        let Some(name) = self.0.keys().min() else { return Ok(()) };
        let nodes = document.graphs.iter().flat_map(|graph| graph.nodes.iter().map(move |node| (graph, node)));
        let sockets = nodes.flat_map(|(graph, node)| {
            let inputs = document.definitions[node.definition].node.inputs.iter();
            inputs.filter(|socket| socket.when.holds(&node.choices)).map(|socket| path(&graph.name, node, socket))
        });
        Err(Diagnostic::error(span, format!("there is no socket `{name}` to set")).suggest(name, sockets).into())
    }
}

/// `node.socket` at the top level, and `group.node.socket` in a group.
fn path(graph: &str, node: &Node, socket: &Socket) -> String {
    format!("{graph}{}{}.{}", if graph.is_empty() { "" } else { "." }, node.name, socket.name)
}
