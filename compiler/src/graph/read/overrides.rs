//! New values for unlinked sockets, from [`Options::sockets`].

use hashbrown::HashMap;

use super::json::{Item, check_conversion};
use super::links::find_input;
use crate::Options;
use crate::diagnostic::Diagnostic;
use crate::graph::catalog::declaration::Socket;
use crate::graph::document::{Document, Node};
use crate::graph::types::Literal;
use crate::graph::{Result, listed};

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
        let Some(numbers) = self.0.remove(format!("{}.{}", node.path(graph), socket.name).as_str()) else {
            return Ok(None);
        };
        let span = item.map_or(node.span, Item::span);
        let refuse = |cause: String| Diagnostic::error(span, format!("cannot set it: {cause}"));
        if let Some(link) = item.and_then(Item::as_str) {
            return Err(refuse(format!("it is linked to `{link}`")).into());
        }
        let literal = Literal::of_numbers(numbers, socket.ty).map_err(refuse)?;
        check_conversion(literal.ty, socket.ty, span)?;
        Ok(Some(literal))
    }

    pub fn check_all_used(&self, document: &Document, file: &str) -> Result<()> {
        let Some(name) = self.0.keys().min() else { return Ok(()) };
        let (owner, socket) = name.rsplit_once('.').unwrap_or((name, ""));
        let nodes = document.graphs.iter().flat_map(|graph| graph.nodes.iter().map(|it| (it.path(&graph.name), it)));
        let Some((_, node)) = nodes.clone().find(|(path, _)| path == owner) else {
            let paths: Vec<String> = nodes.map(|(path, _)| path).collect();
            let error = Diagnostic::unplaced(format!("{file}: cannot set `{name}`: there is no node `{owner}`"));
            return Err(error.note(format!("the nodes are: {}", listed(&paths))).suggest(owner, paths).into());
        };
        let found = find_input(document.definition(node), node, socket, node.span);
        found.map(drop).map_err(|it| it.within("cannot set", name))
    }
}
