//! Refuses groups that call themselves, and a graph that would be too large, without expanding anything.

use crate::diagnostic::Diagnostic;
use crate::graph::Result;
use crate::graph::catalog::{Definition, Form};
use crate::graph::document::{Document, Node};
use crate::graph::limits::{MAX_NODES, SOCKETS_PER_NODE, too_many_nodes};
use crate::order;

pub fn check(document: &Document) -> Result<()> {
    let callees = |graph: usize| document.graphs[graph].nodes.iter().filter_map(|node| callee(document, node));
    let order = order::sort(0..document.graphs.len(), callees).map_err(|cycle| recursion(document, &cycle))?;
    let (mut sizes, top) = (vec![0; document.graphs.len()], document.graphs.len() - 1);
    for graph in order {
        for node in &document.graphs[graph].nodes {
            let called = callee(document, node).map_or(0, |group| sizes[group]);
            let size = sizes[graph] + weight(document.definition(node)) + called;
            if size > MAX_NODES && graph == top {
                return Err(too_many_nodes(node.span).into());
            }
            sizes[graph] = size.min(MAX_NODES);
        }
    }
    Ok(())
}

/// What one node counts towards [`MAX_NODES`], apart from the group that it calls.
pub fn weight(definition: &Definition) -> usize {
    1 + (definition.node.inputs.len() + definition.node.outputs.len()) / SOCKETS_PER_NODE
}

fn callee(document: &Document, node: &Node) -> Option<usize> {
    match document.definition(node).form {
        Form::Group(group) | Form::Repeat(group) => Some(group),
        _ => None,
    }
}

fn recursion(document: &Document, cycle: &[usize]) -> Diagnostic {
    let nodes = &document.graphs[cycle[cycle.len() - 1]].nodes;
    let call = nodes.iter().find(|node| callee(document, node) == Some(cycle[0])).expect("the last calls the first");
    let path = order::describe_cycle(cycle, |group| &document.graphs[group].name);
    Diagnostic::error(call.span, format!("groups call each other in a cycle: {path}"))
}
