//! Node types that are GLSL functions, declared by the comment above them or else by their parameters.

use bvm_vm::Scalar;

use super::NodeType;
use super::declaration::{OptionKind, Socket};
use crate::diagnostic::Diagnostic;
use crate::glsl::{Callee, Session};
use crate::graph::Result;
use crate::graph::types::SocketType;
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
    let is_declared = !node.inputs.is_empty() || !node.outputs.is_empty() || !node.options.is_empty();
    let checked = if is_declared { check(session, &node, callee) } else { infer(session, &mut node, callee) };
    checked
        .and_then(|()| check_samplers(session, &node, callee))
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

fn infer(session: &Session, node: &mut NodeType, callee: Callee) -> std::result::Result<(), String> {
    let socket = |name: &str, shape| {
        let ty = SocketType::ALL.into_iter().find(|&ty| shape_of(ty) == shape);
        let ty = ty.ok_or_else(|| format!("`{name}` is not a float, int, bool, vec3, vec4 or mat4"))?;
        Ok::<_, String>(Socket::new(name, ty))
    };
    node.outputs.extend(session.result(callee).map(|shape| socket("result", shape)).transpose()?);
    for parameter in session.parameters(callee) {
        let socket = socket(&parameter.name, (parameter.scalar, parameter.width))?;
        if parameter.output && Socket::find(&node.outputs, &socket.name, &[]).is_some() {
            return Err(format!("two of its outputs would be called `{}`", socket.name));
        }
        node.inputs.extend(parameter.input.then(|| socket.clone()));
        node.outputs.extend(parameter.output.then_some(socket));
    }
    Ok(())
}

fn shape_of(ty: SocketType) -> (Scalar, usize) {
    (ty.port("").scalar, ty.width())
}

fn check(session: &Session, node: &NodeType, callee: Callee) -> std::result::Result<(), String> {
    let parameters = session.parameters(callee);
    let shapes = |output: bool| {
        parameters.iter().filter(move |it| if output { it.output } else { it.input }).map(|it| (it.scalar, it.width))
    };
    let arguments = (node.options.iter().flat_map(|option| settings(&option.kind)))
        .chain(node.inputs.iter().map(|socket| socket.ty))
        .chain(node.reads.iter().map(|_| SocketType::Vector))
        .chain(node.wanted.iter().map(|_| SocketType::Bool));
    compare("takes", arguments.collect(), shapes(false))?;
    let results = session.result(callee).into_iter().chain(shapes(true));
    compare("gives", node.outputs.iter().map(|socket| socket.ty).collect(), results)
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
fn check_samplers(session: &Session, node: &NodeType, callee: Callee) -> std::result::Result<(), String> {
    let kinds = node.options.iter().map(|option| &option.kind);
    let mut are_images = kinds.flat_map(|kind| vec![matches!(kind, OptionKind::Image); settings(kind).len()]);
    for parameter in session.parameters(callee).iter().filter(|parameter| parameter.input) {
        if !are_images.next().unwrap_or(false) && parameter.holds_sampler {
            return Err(format!("`{0}` is a sampler, which needs the tag `@option {0}: image`", parameter.name));
        }
    }
    Ok(())
}

fn compare(
    verb: &str,
    declared: Vec<SocketType>,
    actual: impl Iterator<Item = (Scalar, usize)>,
) -> std::result::Result<(), String> {
    if declared.iter().map(|&ty| shape_of(ty)).eq(actual) {
        return Ok(());
    }
    let names: Vec<&str> = declared.iter().map(|ty| ty.name()).collect();
    Err(format!("its comment says that it {verb} ({}), and the function does not", names.join(", ")))
}
