//! Moves work into the one side of an `if` that needs it, where it is skipped when no lane goes that way.

use bvm_vm::limits::MAX_NESTING;
use bvm_vm::{Block, Exit, Expr, Inst, InstKind, Label, Value};

use super::cost;
use super::inline::repeats;
use crate::Unit;
use crate::builder::height;
use crate::unit::Effect;

pub fn run(unit: &mut Unit) {
    for index in 0..unit.module.functions.len() {
        let function = &mut unit.module.functions[index];
        if function.body.insts.iter().all(|inst| inst.kind.blocks().next().is_none()) {
            continue;
        }
        let (mut body, users) = (std::mem::take(&mut function.body), vec![None; function.types.len()]);
        let mut sinker = Sinker { unit, places: vec![Place::default()], users };
        sinker.take_apart(&mut body, 0);
        body.insts = sinker.put_together(0);
        unit.module.functions[index].body = body;
    }
}

/// A block, while its function is in pieces. The blocks of one instruction are numbered in a row.
#[derive(Default)]
struct Place {
    parent: usize,
    depth: usize,
    kind: PlaceKind,
    /// Its instructions from last to first, each with the first of its own blocks.
    insts: Vec<(Inst, usize)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum PlaceKind {
    #[default]
    RunsOnce,
    Repeats,
    Side,
    /// A side that only yields, and so needs no branch as long as it stays empty.
    EmptySide,
}

struct Sinker<'a> {
    unit: &'a Unit,
    places: Vec<Place>,
    /// The innermost block around all the uses of each value that have been seen.
    users: Vec<Option<usize>>,
}

impl Sinker<'_> {
    /// Goes backward, so that every use of an instruction has its place before the instruction gets one.
    fn take_apart(&mut self, block: &mut Block, here: usize) {
        block.operands.iter().for_each(|&operand| self.record_use(operand, here));
        self.places[here].insts.reserve(block.insts.len());
        while let Some(mut inst) = block.insts.pop() {
            let parent = self.destination(&inst, here);
            inst.kind.for_each_operand(|operand| self.record_use(operand, parent));
            let (first, depth) = (self.places.len(), self.places[parent].depth + 1);
            for inner in inst.kind.blocks() {
                let kind = match &inst.kind {
                    InstKind::Loop(repeat) if repeats(repeat) => PlaceKind::Repeats,
                    InstKind::Loop(_) => PlaceKind::RunsOnce,
                    _ if inner.insts.is_empty() && inner.exit == Exit::Yield => PlaceKind::EmptySide,
                    _ => PlaceKind::Side,
                };
                self.places.push(Place { parent, depth, kind, insts: Vec::new() });
            }
            inst.kind.blocks_mut().zip(first..).for_each(|(inner, place)| self.take_apart(inner, place));
            self.places[parent].insts.push((inst, first));
        }
    }

    fn put_together(&mut self, place: usize) -> Vec<Inst> {
        let pieces = std::mem::take(&mut self.places[place].insts);
        let mut insts = Vec::with_capacity(pieces.len());
        for (mut inst, first) in pieces.into_iter().rev() {
            for (inner, place) in inst.kind.blocks_mut().zip(first..) {
                inner.insts = self.put_together(place);
                if self.places[place].kind == PlaceKind::EmptySide && !is_worth_a_branch(&inner.insts) {
                    insts.append(&mut inner.insts);
                }
            }
            insts.push(inst);
        }
        insts
    }

    #[inline]
    fn record_use(&mut self, value: Value, place: usize) {
        let so_far = self.users[value.index()];
        self.users[value.index()] = Some(so_far.map_or(place, |other| self.common_block(place, other)));
    }

    #[inline]
    fn common_block(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            let deeper = if self.places[a].depth > self.places[b].depth { &mut a } else { &mut b };
            *deeper = self.places[*deeper].parent;
        }
        a
    }

    /// The innermost side that holds all uses of an instruction, and is in no more loops than it is.
    #[inline]
    fn destination(&self, inst: &Inst, here: usize) -> usize {
        let users = inst.kind.results().iter().filter_map(|result| self.users[result.index()]);
        let mut place = users.reduce(|a, b| self.common_block(a, b)).unwrap_or(here);
        let mut side = None;
        while place != here {
            side = match self.places[place].kind {
                PlaceKind::Repeats => None,
                PlaceKind::RunsOnce => side,
                PlaceKind::Side | PlaceKind::EmptySide => side.or(Some(place)),
            };
            place = self.places[place].parent;
        }
        let fits = |side: usize| self.places[side].depth + height(std::slice::from_ref(inst)) <= MAX_NESTING;
        side.filter(|&side| self.only_computes(&inst.kind, &mut Vec::new()) && fits(side)).unwrap_or(here)
    }

    /// Whether an instruction gives the same results anywhere, and leaves no loops but the `inner` ones.
    fn only_computes(&self, kind: &InstKind, inner: &mut Vec<Label>) -> bool {
        let effect = match kind {
            InstKind::Define(_, Expr::Const(..)) => return false,
            InstKind::Call(call) => self.unit.summary(call.function).effect,
            _ => Effect::of(kind, &self.unit.module.arrays),
        };
        let outer = inner.len();
        if let InstKind::Loop(repeat) = kind {
            inner.push(repeat.label);
        }
        let is_contained = |block: &Block| {
            let stays = match block.exit {
                Exit::Yield => true,
                Exit::Break(label) | Exit::Continue(label) => inner.contains(&label),
                Exit::Return => false,
            };
            stays && block.insts.iter().all(|inst| self.only_computes(&inst.kind, inner))
        };
        let computes = effect < Effect::ReadsArrays && kind.blocks().all(is_contained);
        inner.truncate(outer);
        computes
    }
}

fn is_worth_a_branch(insts: &[Inst]) -> bool {
    let spend = |budget: u32, inst: &Inst| match &inst.kind {
        InstKind::Define(_, expr) => budget.checked_sub(cost::of_expr(expr)),
        _ => None,
    };
    insts.iter().try_fold(cost::FLATTEN_VARYING, spend).is_none()
}
