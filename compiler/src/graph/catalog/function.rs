//! Node types that are GLSL functions, declared by the comment above them or else by their parameters.

use super::NodeType;
use super::declaration::{OptionKind, Socket};
use crate::diagnostic::Diagnostic;
use crate::glsl::{Callee, Parameter, Session};
use crate::graph::types::SocketType;
use crate::graph::{Result, listed};
use crate::source::Span;

/// The node type that a function of the library declares.
pub fn built_in(session: &mut Session, name: &str, callee: Callee) -> Result<NodeType> {
    let span = session.definition(callee);
    NodeType::parse(name, &comment_above(session, span)).map_err(|fault| refusal(span, name, &fault).into())
}

/// The node type for a user's function, checked against its parameters.
pub fn custom(session: &mut Session, name: &str, callee: Callee) -> Result<NodeType> {
    let mut node = built_in(session, name, callee)?;
    // Nothing is known about its cost.
    node.costly = true;
    let parameters = session.parameters(callee);
    let is_declared = !node.inputs.is_empty() || !node.outputs.is_empty() || !node.options.is_empty();
    check_samplers(&node, &parameters)
        .and_then(|()| if is_declared { Ok(()) } else { infer(&mut node, &parameters) })
        .and_then(|()| check(&node, &parameters))
        .map_err(|fault| refusal(session.definition(callee), name, &fault))?;
    Ok(node)
}

fn refusal(function: Span, name: &str, fault: &str) -> Diagnostic {
    Diagnostic::error(Span { end: function.start, ..function }, format!("cannot make the node type `{name}`: {fault}"))
}

/// The `///` lines before a function and its pragmas, without their slashes.
fn comment_above(session: &Session, function: Span) -> String {
    let before = session.sources.text(Span { start: 0, end: function.start, ..function });
    let lines = before.trim_end().rsplit('\n').map(str::trim_start).skip_while(|line| line.starts_with('#'));
    let mut lines: Vec<&str> = lines.map_while(|line| line.strip_prefix("///")).map(str::trim).collect();
    lines.reverse();
    lines.join("\n")
}

fn infer(node: &mut NodeType, parameters: &[Parameter]) -> Result<(), String> {
    for Parameter { name, type_name, input, output, .. } in parameters {
        let Some(ty) = SocketType::ALL.into_iter().find(|ty| ty.glsl_name() == type_name) else {
            let types = SocketType::ALL.map(SocketType::glsl_name);
            return Err(format!("`{name}` is `{type_name}`, and a socket is one of {}", listed(types)));
        };
        if *output && Socket::find(&node.outputs, name, &[]).is_some() {
            return Err(format!("two of its outputs would be called `{name}`"));
        }
        node.inputs.extend(input.then(|| Socket::new(name, ty)));
        node.outputs.extend(output.then(|| Socket::new(name, ty)));
    }
    Ok(())
}

fn check(node: &NodeType, parameters: &[Parameter]) -> Result<(), String> {
    let arguments = (node.options.iter().flat_map(|option| settings(&option.kind)))
        .chain(node.inputs.iter().map(|socket| socket.ty))
        .chain(node.reads.iter().map(|_| SocketType::Vector))
        .chain(node.wanted.iter().map(|_| SocketType::Bool));
    compare("takes", arguments.collect(), parameters.iter().filter(|it| it.input))?;
    compare("gives", node.outputs.iter().map(|socket| socket.ty).collect(), parameters.iter().filter(|it| it.output))
}

/// The arguments that an option is passed as.
fn settings(option: &OptionKind) -> Vec<SocketType> {
    match option {
        OptionKind::Value { default, .. } => vec![default.ty],
        OptionKind::Ramp => vec![SocketType::Int; 4],
        OptionKind::Text => Vec::new(),
        _ => vec![SocketType::Int],
    }
}

/// A sampler has the shape of an `int`, but only an image option may fill it.
fn check_samplers(node: &NodeType, parameters: &[Parameter]) -> Result<(), String> {
    let kinds = node.options.iter().map(|option| &option.kind);
    let mut are_images = kinds.flat_map(|kind| vec![matches!(kind, OptionKind::Image); settings(kind).len()]);
    for parameter in parameters.iter().filter(|parameter| parameter.input) {
        if !are_images.next().unwrap_or(false) && parameter.holds_sampler {
            return Err(format!("`{0}` is a sampler, which needs the tag `@option {0}: image`", parameter.name));
        }
    }
    Ok(())
}

fn compare<'a>(
    verb: &str,
    declared: Vec<SocketType>,
    actual: impl Iterator<Item = &'a Parameter>,
) -> Result<(), String> {
    let scalars = declared.iter().map(|ty| vec![ty.scalar(); ty.width()]);
    if scalars.eq(actual.map(|parameter| &parameter.scalars[..])) {
        return Ok(());
    }
    let names: Vec<&str> = declared.iter().map(|ty| ty.name()).collect();
    Err(format!("its comment says that it {verb} ({}), and the function does not", names.join(", ")))
}
