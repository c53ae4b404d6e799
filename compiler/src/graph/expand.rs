//! Turns the nodes of a document into terms, with each group expanded where it is used.

use hashbrown::HashMap;

use super::Result;
use super::bump::{Shift, Shifter};
use super::catalog::declaration::{Alpha, Socket};
use super::catalog::{Form, NodeType, structural};
use super::document::{Document, Node, Source, Wire};
use super::limits::{MAX_REPEAT_DEPTH, too_many_nodes};
use super::terms::{Kind, Link, Links, Loop, Origin, Terms, consecutive};
use super::types::{Literal, SocketType};
use crate::diagnostic::Diagnostic;

/// The terms, and among them the value of each output.
pub fn document(document: &Document) -> Result<(Terms, Links)> {
    let mut expander = Expander {
        document,
        terms: Terms::default(),
        shifter: Shifter::default(),
        loops: HashMap::new(),
        open_loops: Vec::new(),
    };
    let mut frame = Frame::new(document, document.graphs.len() - 1, Links::new(), None);
    let mut callers = Vec::new();
    loop {
        if let Some(index) = frame.current(document) {
            match expander.node(&frame, index)? {
                Step::Done(outputs) => frame.advance(document, outputs),
                Step::Enter(callee) => callers.push(std::mem::replace(&mut frame, callee)),
            }
            continue;
        }
        let outputs = expander.outputs(&frame);
        let Some(caller) = callers.pop() else { return Ok((expander.terms, outputs)) };
        frame = caller;
        frame.advance(document, outputs);
    }
}

/// One use of a graph, while it is being expanded.
struct Frame {
    graph: usize,
    inputs: Links,
    /// The outputs of each node that is done.
    results: Vec<Links>,
    done: usize,
    repeat: Option<Rounds>,
}

/// What a repeat node has given its loop.
struct Rounds {
    which: Loop,
    count: Link,
    initial: Links,
}

enum Step {
    Done(Links),
    Enter(Frame),
}

impl Frame {
    fn new(document: &Document, graph: usize, inputs: Links, repeat: Option<Rounds>) -> Frame {
        Frame { graph, inputs, results: vec![Links::new(); document.graphs[graph].nodes.len()], done: 0, repeat }
    }

    fn current(&self, document: &Document) -> Option<usize> {
        document.graphs[self.graph].order.get(self.done).copied()
    }

    fn advance(&mut self, document: &Document, outputs: Links) {
        self.results[document.graphs[self.graph].order[self.done]] = outputs;
        self.done += 1;
    }
}

struct Expander<'a> {
    document: &'a Document,
    terms: Terms,
    shifter: Shifter,
    /// The loop for a group, a level and a repeat's inputs, so that equal repeats have equal terms.
    loops: HashMap<(usize, usize, Links), Loop>,
    open_loops: Vec<Loop>,
}

impl<'a> Expander<'a> {
    fn wire(&mut self, frame: &Frame, wire: &Wire) -> Link {
        let link = match wire.source {
            Source::Literal(ref literal) => self.terms.literal(literal.clone()),
            Source::Table(table) => self.terms.add(Kind::Table(table), &[], SocketType::Int),
            Source::Image(image) => self.terms.add(Kind::Image(image), &[], SocketType::Int),
            Source::Global(global) => self.terms.add(Kind::Global(global), &[], self.document.globals[global].ty),
            Source::Input(input) => frame.inputs[input],
            Source::Node { node, output } => frame.results[node][output],
        };
        self.terms.convert(link, wire.ty)
    }

    fn node(&mut self, frame: &Frame, index: usize) -> Result<Step> {
        let node = &self.document.graphs[frame.graph].nodes[index];
        let definition = self.document.definition(node);
        self.terms.origin = Some(Origin { graph: frame.graph as u32, node: index as u32 });
        let inputs: Links = node.inputs.iter().map(|wire| self.wire(frame, wire)).collect();
        Ok(Step::Done(match definition.form {
            Form::Function(_) => self.call(frame, node, &inputs),
            Form::Mix(_) => self.mix(frame, node, inputs),
            Form::Bump(_) => self.bump(frame, node, inputs)?,
            Form::Switch => Links::from_elem(self.switch(&inputs), 1),
            Form::IndexSwitch => Links::from_elem(self.index_switch(&inputs, definition.node.outputs[0].ty), 1),
            Form::Group(group) => return Ok(Step::Enter(Frame::new(self.document, group, inputs, None))),
            Form::Repeat(group) => return self.begin_repeat(node, group, inputs).map(Step::Enter),
        }))
    }

    fn declaration(&self, node: &Node) -> &'a NodeType {
        &self.document.definition(node).node
    }

    fn call(&mut self, frame: &Frame, node: &Node, inputs: &[Link]) -> Links {
        let declared = self.declaration(node);
        let mut arguments: Links = node.settings.iter().map(|wire| self.wire(frame, wire)).collect();
        arguments.extend_from_slice(inputs);
        let term = self.terms.add(Kind::Node(node.definition), &arguments, SocketType::Float);
        let outputs = consecutive(term, declared.outputs.iter().map(|socket| socket.ty));
        for (socket, &color) in declared.outputs.iter().zip(&outputs).filter(|it| it.0.ty == SocketType::Color) {
            if socket.alpha == Alpha::Opaque || node.opaque {
                self.terms.set_opaque(color);
            } else if let Alpha::OfInput(name) = &socket.alpha
                && let Some(input) = Socket::find(&declared.inputs, name, &node.choices)
                && inputs[input].ty == SocketType::Color
            {
                self.terms.set_alpha(color, inputs[input]);
            }
        }
        outputs
    }

    fn switch(&mut self, inputs: &[Link]) -> Link {
        let (on, if_false, if_true) = (inputs[0], inputs[1], inputs[2]);
        let off = self.terms.add(Kind::Helper("switch_is_off"), &[on], SocketType::Bool);
        let sides = [self.terms.guard(on, if_true), self.terms.guard(off, if_false)];
        self.terms.add(Kind::Select, &[on, sides[0], sides[1]], if_true.ty)
    }

    /// A row of selections rather than a nest, so that any number of items stays flat.
    fn index_switch(&mut self, inputs: &[Link], ty: SocketType) -> Link {
        let mut result = self.terms.literal(Literal::zero(ty));
        for (item, &value) in inputs[1..].iter().enumerate() {
            let item = self.terms.literal(Literal::int(item as i32));
            let is_at = self.terms.add(Kind::Helper("switch_is_at"), &[inputs[0], item], SocketType::Bool);
            let value = self.terms.guard(is_at, value);
            result = self.terms.add(Kind::Select, &[is_at, value, result], ty);
        }
        result
    }

    fn mix(&mut self, frame: &Frame, node: &Node, mut inputs: Links) -> Links {
        let declared = self.declaration(node);
        let mut available = (0..inputs.len()).filter(|&input| declared.inputs[input].when.holds(&node.choices));
        let [factor, a, b] = [(); 3].map(|()| available.next().expect("a mix has a factor and two sides"));
        let choice = |name| declared.options.iter().position(|option| option.name == name).map(|it| node.choices[it]);
        let (ty, is_clamped) = (inputs[a].ty, choice("clamp_factor") != Some(0));
        let is_plain = ty != SocketType::Color || choice("blend_type") == Some(0);
        // The sign of a mixed rotation depends on both sides, whatever the factor.
        if inputs[factor].ty != SocketType::Float || ty == SocketType::Rotation {
            return self.call(frame, node, &inputs);
        }
        let alpha = self.terms.alpha_of(inputs[a]);
        let weight = [self.terms.literal(Literal::bool(is_clamped)), inputs[factor]];
        for (side, test) in [(b, "mix_needs_b")].into_iter().chain(is_plain.then_some((a, "mix_needs_a"))) {
            let is_needed = self.terms.add(Kind::Helper(test), &weight, SocketType::Bool);
            inputs[side] = self.terms.guard(is_needed, inputs[side]);
        }
        let mut outputs = self.call(frame, node, &inputs);
        // A colour has the alpha of `a` even where the rest of `a` is skipped.
        for color in outputs.iter_mut().filter(|output| ty == SocketType::Color && output.ty == ty) {
            *color = self.terms.add(Kind::Helper("with_alpha"), &[*color, alpha], ty);
            self.terms.set_alpha(*color, alpha);
        }
        outputs
    }

    fn bump(&mut self, frame: &Frame, node: &Node, mut inputs: Links) -> Result<Links> {
        let input = |name| Socket::find(&self.declaration(node).inputs, name, &[]).expect("a bump has this socket");
        let (height, width) = (inputs[input("height")], inputs[input("filter_width")]);
        for axis in 0..2 {
            let shift = Shift { document: self.document, open_loops: &self.open_loops, axis, width };
            let shifted = self.shifter.shift(&mut self.terms, shift, height);
            inputs.push(shifted.ok_or_else(|| too_many_nodes(node.span))?);
        }
        Ok(self.call(frame, node, &inputs))
    }

    fn begin_repeat(&mut self, node: &Node, group: usize, inputs: Links) -> Result<Frame> {
        let level = self.open_loops.len();
        if level == MAX_REPEAT_DEPTH {
            return Err(Diagnostic::error(node.span, format!("repeats nest more than {MAX_REPEAT_DEPTH} deep")).into());
        }
        let which =
            *self.loops.entry((group, level, inputs.clone())).or_insert_with(|| self.terms.new_loop(level as u8));
        self.open_loops.push(which);
        let declared = self.declaration(node);
        let (count, sockets, mut arguments) = (inputs[0], &declared.inputs[1..], Links::from(&inputs[1..]));
        let round = self.terms.add(Kind::State(which), &[], SocketType::Int);
        let carried = consecutive(Link { offset: 1, ..round }, declared.outputs.iter().map(|socket| socket.ty));
        let mut initial = Links::new();
        for (&fed, state) in self.document.graphs[group].feeds.iter().zip(carried) {
            initial.push(match fed {
                Some(input) => std::mem::replace(&mut arguments[input], state),
                None => self.terms.literal(Literal::neutral(state.ty)),
            });
        }
        for (name, value) in [(structural::ITERATION, round), (&declared.inputs[0].name, count)] {
            if let Some(input) = Socket::find(sockets, name, &[]).filter(|&it| value.ty.converts_to(sockets[it].ty)) {
                arguments[input] = self.terms.convert(value, sockets[input].ty);
            }
        }
        Ok(Frame::new(self.document, group, arguments, Some(Rounds { which, count, initial })))
    }

    fn outputs(&mut self, frame: &Frame) -> Links {
        let outputs: Links =
            self.document.graphs[frame.graph].outputs.iter().map(|it| self.wire(frame, &it.1)).collect();
        let Some(Rounds { which, count, initial }) = &frame.repeat else { return outputs };
        self.open_loops.pop();
        let mut inputs = vec![*count];
        inputs.extend(initial);
        inputs.extend(outputs.iter().zip(initial).map(|(&next, start)| self.terms.convert(next, start.ty)));
        let rounds = self.terms.add(Kind::Repeat(*which), &inputs, SocketType::Int);
        consecutive(Link { offset: 1, ..rounds }, initial.iter().map(|start| start.ty))
    }
}
