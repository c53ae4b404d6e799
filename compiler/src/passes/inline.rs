//! Decides which calls are replaced by a copy of their callee.

use bvm_vm::{Block, FunctionId, InstKind, Loop};

use super::cost;
use crate::builder::height;
use crate::{Inline, Unit};

/// The calls of a function that are inlined.
#[derive(Clone, Copy, Default, PartialEq)]
enum Calls {
    #[default]
    None,
    InLoops,
    All,
}

/// What is known and decided about one function.
#[derive(Clone, Copy, Default)]
pub struct Callee {
    /// Its size once its own calls have been inlined.
    pub size: usize,
    /// How deeply its own blocks nest.
    pub height: usize,
    /// Whether any call of it is in a loop.
    pub is_hot: bool,
    calls: usize,
    calls_in_loops: usize,
    inlined: Calls,
}

/// The decisions for a whole unit.
pub struct Plan(Vec<Callee>);

impl Plan {
    /// Chooses calls to inline, callees first, until the copies would add more than `growth`.
    pub fn new(unit: &Unit, mut growth: usize) -> Plan {
        let functions = &unit.module.functions;
        let mut plan = Plan(vec![Callee::default(); functions.len()]);
        for (index, function) in functions.iter().enumerate().rev() {
            // A call in a function that asks to be inlined will stand in each of its copies.
            let copies = if unit.summaries()[index].facts.inline == Inline::Always { plan.0[index].calls } else { 1 };
            visit(&function.body, plan.0[index].is_hot, &mut |kind, in_loop| {
                if let InstKind::Call(call) = kind {
                    let callee = &mut plan.0[call.function.index()];
                    callee.calls = callee.calls.saturating_add(copies);
                    callee.calls_in_loops = callee.calls_in_loops.saturating_add(if in_loop { copies } else { 0 });
                    callee.is_hot |= in_loop;
                }
            });
        }
        for (index, function) in functions.iter().enumerate() {
            let mut size = 0;
            visit(&function.body, plan.0[index].is_hot, &mut |kind, in_loop| size += plan.size_of(kind, in_loop));
            let callee = &mut plan.0[index];
            (callee.size, callee.height) =
                (size.max(function.types.len() / cost::VALUES_PER_INSTRUCTION), height(&function.body.insts));
            let call_size = 1 + function.params.len() + function.results.len();
            callee.decide(unit.summaries()[index].facts.inline, call_size, &mut growth);
        }
        plan
    }

    pub fn callee(&self, function: FunctionId) -> &Callee {
        &self.0[function.index()]
    }

    pub fn inlines(&self, function: FunctionId, in_loop: bool) -> bool {
        let inlined = self.callee(function).inlined;
        inlined == Calls::All || in_loop && inlined == Calls::InLoops
    }

    /// The size of an instruction after inlining, apart from its nested blocks.
    #[inline]
    pub fn size_of(&self, kind: &InstKind, in_loop: bool) -> usize {
        match kind {
            InstKind::Call(call) if self.inlines(call.function, in_loop) => self.callee(call.function).size.max(1),
            _ => cost::size(kind),
        }
    }
}

impl Callee {
    /// Whether a few more copies of it are acceptable, where they would save all its work.
    pub fn may_be_copied(&self) -> bool {
        self.size <= cost::INLINE_MEDIUM || self.calls <= cost::MAX_COPIES
    }

    fn decide(&mut self, wish: Inline, call_size: usize, budget: &mut usize) {
        let added_by = |copies: usize| copies.saturating_mul(self.size.saturating_sub(call_size));
        let (everywhere, in_loops) = (added_by(self.calls.saturating_sub(1)), added_by(self.calls_in_loops));
        let is_small = wish == Inline::Always || self.size <= cost::INLINE_SMALL + call_size;
        let affords = |added: usize| {
            added <= *budget && (is_small || self.size <= cost::INLINE_MEDIUM && added <= cost::INLINE_MEDIUM_GROWTH)
        };
        if wish == Inline::Never {
            self.inlined = Calls::None;
        } else if self.calls == 1 && self.size <= cost::INLINE_ONLY_CALL || affords(everywhere) {
            self.inlined = Calls::All;
            *budget -= everywhere;
        } else if affords(in_loops) {
            self.inlined = Calls::InLoops;
            *budget -= in_loops;
        }
    }
}

/// Whether a loop may have several rounds that differ. One that carries nothing is taken for a block.
pub fn repeats(repeat: &Loop) -> bool {
    !repeat.carried.is_empty()
}

/// Visits every instruction, and says whether it is in a loop.
fn visit(block: &Block, in_loop: bool, visitor: &mut impl FnMut(&InstKind, bool)) {
    for inst in &block.insts {
        visitor(&inst.kind, in_loop);
        let in_loop = in_loop || matches!(&inst.kind, InstKind::Loop(repeat) if repeats(repeat));
        inst.kind.blocks().for_each(|inner| visit(inner, in_loop, visitor));
    }
}
