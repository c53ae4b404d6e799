//! Branches, loops and exits.
//!
//! The shapes that come out are few, which the passes rely on. An `if` with a side that exits has no results and an
//! empty other side: what was there follows the `if`. A loop that is left only at its end is no loop at all.

use bvm_vm::{Block, Exit, If, Inst, InstKind, Label, Loop, Value};

use super::{Builder, Ending, Scope, Values, Visibility};

/// An `if` or a loop that has been begun and not ended.
pub(super) enum Construct {
    /// An `if` of which at most one side can run, so that it leaves no trace. It holds the ending of the side that is
    /// not being built.
    Decided(Option<Ending>),
    If(OpenIf),
    Loop(OpenLoop),
}

/// The place of a construct in the block around it.
#[derive(Clone, Copy)]
struct Place {
    /// The position in `Builder::insts` of a stand-in for the construct. Its open block starts just after.
    position: usize,
    scope: Scope,
}

pub(super) struct OpenIf {
    place: Place,
    condition: Value,
    then: Option<Side>,
}

struct Side {
    insts: Vec<Inst>,
    scope: Scope,
    ending: Option<Ending>,
}

pub(super) struct OpenLoop {
    place: Place,
    label: Label,
    carried: Values,
    initial: Values,
    /// How the block around it had ended, if the loop cannot be reached.
    outer_ending: Option<Ending>,
    breaks: u32,
    continues: u32,
    /// The operands of the first break.
    first_break: Values,
    /// For each result, whether any break differs from the first.
    disputed: Vec<bool>,
    /// For each carried value, whether any round changes it.
    changed: Vec<bool>,
}

/// Instructions that will go just before a loop, because no round changes their operands.
pub(super) struct Preheader {
    pub insts: Vec<Inst>,
    pub scope: Scope,
}

impl Builder {
    /// Starts the side of an `if` for a true `condition`.
    pub fn begin_if(&mut self, condition: Value) {
        let construct = match self.as_truth(condition) {
            _ if !self.is_reachable() => Construct::Decided(self.ending.replace(Ending::Dead)),
            Some(true) => Construct::Decided(Some(Ending::Dead)),
            Some(false) => Construct::Decided(self.ending.replace(Ending::Dead)),
            None => Construct::If(OpenIf { place: self.enter(), condition, then: None }),
        };
        self.constructs.push(construct);
    }

    /// Starts the other side, which every `if` has.
    pub fn begin_else(&mut self) {
        match self.constructs.last_mut() {
            Some(Construct::Decided(other)) => std::mem::swap(other, &mut self.ending),
            Some(Construct::If(open)) => {
                let insts = self.insts.split_off(open.place.position + 1);
                open.then = Some(Side { insts, scope: self.scope, ending: self.ending.take() });
                self.scopes[self.scope.0 as usize] = Visibility::Closed;
                self.open_scope();
            }
            _ => unreachable!("`begin_else` without `begin_if`"),
        }
    }

    /// Ends an `if`, and merges the values that its sides end with. Those of a side that never gets to its end are
    /// not read. If neither does, the longer list comes back.
    pub fn end_if(&mut self, if_true: &[Value], if_false: &[Value]) -> Values {
        let else_ends = self.is_reachable();
        let then_ends = match self.constructs.pop() {
            Some(Construct::Decided(then)) => {
                let then_ends = then.is_none();
                if matches!(self.ending, Some(Ending::Dead)) {
                    self.ending = then;
                }
                then_ends
            }
            Some(Construct::If(OpenIf { place, condition, then: Some(then) })) => {
                let then_ends = then.ending.is_none();
                if then_ends && else_ends {
                    return self.merge(place, condition, then.insts, [if_true, if_false]);
                }
                self.close_guard(place, condition, then);
                then_ends
            }
            _ => unreachable!("`end_if` without `begin_else`"),
        };
        Values::from(if then_ends || !else_ends && if_true.len() > if_false.len() { if_true } else { if_false })
    }

    /// Closes an `if` whose sides both get to their ends.
    fn merge(&mut self, place: Place, condition: Value, then: Vec<Inst>, yields: [&[Value]; 2]) -> Values {
        debug_assert_eq!(yields[0].len(), yields[1].len());
        let mut then = Block { insts: then, ..Block::default() };
        let mut otherwise = Block { insts: self.insts.split_off(place.position + 1), ..Block::default() };
        self.leave(place, Visibility::Closed);
        let pairs = yields[0].iter().copied().zip(yields[1].iter().copied());
        if then.insts.is_empty() && otherwise.insts.is_empty() {
            self.insts.pop();
            return pairs.map(|(if_true, if_false)| self.select(condition, if_true, if_false)).collect();
        }
        let mut results = Vec::new();
        let merge_pair = |(if_true, if_false)| {
            if if_true == if_false {
                return if_true;
            }
            then.operands.push(if_true);
            otherwise.operands.push(if_false);
            let result = self.opaque_value(self.type_of(if_true));
            if self.optimizes {
                self.sides.insert(result, [if_true, if_false]);
            }
            results.push(result);
            result
        };
        let merged = pairs.map(merge_pair).collect();
        self.fill_if(place, If { condition, then, otherwise, results });
        merged
    }

    /// Closes an `if` with a side that exits, and moves the other side out of it.
    fn close_guard(&mut self, place: Place, condition: Value, then: Side) {
        let continues = |ending: &Option<Ending>| matches!(ending, Some(Ending::Exit(Exit::Continue(_), _)));
        let then_stays = then.ending.is_none() || self.ending.is_some() && continues(&then.ending);
        let mut branch = If { condition, then: Block::default(), otherwise: Block::default(), results: Vec::new() };
        if then_stays {
            let (insts, ending) = (self.insts.split_off(place.position + 1), self.ending.take());
            branch.otherwise = exiting_block(insts, ending);
            self.leave(place, Visibility::Closed);
            self.scopes[then.scope.0 as usize] = Visibility::Joined(place.scope);
            self.insts.extend(then.insts);
            self.ending = then.ending;
        } else {
            branch.then = exiting_block(then.insts, then.ending);
            self.leave(place, Visibility::Joined(place.scope));
        }
        self.fill_if(place, branch);
    }

    fn fill_if(&mut self, place: Place, mut branch: If) {
        if let Some(opposite) = self.inverted(branch.condition).filter(|_| self.optimizes) {
            branch.condition = opposite;
            std::mem::swap(&mut branch.then, &mut branch.otherwise);
        }
        self.fill(place, InstKind::If(Box::new(branch)));
    }

    /// Starts a loop, and returns its label and the values that it carries from round to round.
    pub fn begin_loop(&mut self, initial: &[Value]) -> (Label, Values) {
        let outer_ending = self.ending.take();
        self.ending = outer_ending.as_ref().map(|_| Ending::Dead);
        let (place, label) = (self.enter(), self.function.new_label());
        if self.hoists(initial) {
            self.preheaders.push(Preheader { insts: Vec::new(), scope: place.scope });
        }
        let carried: Values = initial.iter().map(|&value| self.opaque_value(self.type_of(value))).collect();
        self.constructs.push(Construct::Loop(OpenLoop {
            place,
            label,
            carried: carried.clone(),
            initial: initial.into(),
            outer_ending,
            breaks: 0,
            continues: 0,
            first_break: Values::new(),
            disputed: Vec::new(),
            changed: vec![false; initial.len()],
        }));
        (label, carried)
    }

    /// Whether invariant code is moved out of a loop. One that carries nothing is only a block.
    fn hoists(&self, initial: &[Value]) -> bool {
        self.optimizes && !initial.is_empty()
    }

    /// Leaves an enclosing loop, with its results.
    pub fn break_loop(&mut self, label: Label, results: &[Value]) {
        self.exit(Exit::Break(label), results);
    }

    /// Starts the next round of an enclosing loop, with its carried values.
    pub fn continue_loop(&mut self, label: Label, carried: &[Value]) {
        self.exit(Exit::Continue(label), carried);
    }

    /// Returns from the function.
    pub fn ret(&mut self, results: &[Value]) {
        self.exit(Exit::Return, results);
    }

    /// Ends the current block with any exit but a yield.
    pub fn exit(&mut self, exit: Exit, operands: &[Value]) {
        if !self.is_reachable() {
            return;
        }
        if let Exit::Break(label) | Exit::Continue(label) = exit {
            let target = self.constructs.iter_mut().rev().find_map(|construct| match construct {
                Construct::Loop(open) if open.label == label => Some(open),
                _ => None,
            });
            target.expect("an exit names a loop around it").record(exit, operands);
        } else {
            self.returns += 1;
        }
        self.ending = Some(Ending::Exit(exit, operands.to_vec()));
    }

    /// Ends a loop, whose body must have exited, and returns its results. If nothing breaks out of it there are none,
    /// and what follows cannot be reached.
    pub fn end_loop(&mut self) -> Values {
        let Some(Construct::Loop(open)) = self.constructs.pop() else {
            unreachable!("`end_loop` without `begin_loop`")
        };
        let place = open.place;
        let preheader = if self.hoists(&open.initial) { self.preheaders.pop() } else { None };
        if open.outer_ending.is_some() {
            self.leave(place, Visibility::Closed);
            self.insts.truncate(place.position);
            self.ending = open.outer_ending;
            return Values::new();
        }
        let ends_in_break = matches!(self.ending, Some(Ending::Exit(exit, _)) if exit == Exit::Break(open.label));
        if open.carried.is_empty() && open.continues == 0 {
            let early_breaks = open.breaks - u32::from(ends_in_break);
            if early_breaks == 0 {
                self.leave(place, Visibility::Joined(place.scope));
                return self.dissolve(place, ends_in_break);
            }
            if self.optimizes && ends_in_break && self.merge_exits(place.position + 1, early_breaks) {
                self.leave(place, Visibility::Closed);
                return self.dissolve(place, true);
            }
        }
        let (insts, ending) = (self.insts.split_off(place.position + 1), self.ending.take());
        let body = exiting_block(insts, ending);
        self.leave(place, Visibility::Closed);
        let results: Vec<Value> =
            open.first_break.iter().map(|&value| self.opaque_value(self.type_of(value))).collect();
        let known = self.known_results(&open, &results);
        let (carried, initial) = (open.carried.into_vec(), open.initial.into_vec());
        self.fill(place, InstKind::Loop(Box::new(Loop { label: open.label, carried, initial, body, results })));
        self.insts.splice(place.position..place.position, preheader.into_iter().flat_map(|it| it.insts));
        if open.breaks == 0 {
            // The block still needs an exit, though no sample takes it. `finish` gives it its operands.
            self.ret(&[]);
            self.has_bare_return = true;
        }
        known
    }

    /// Puts the body of a block in its place, and returns the operands of the break that ends it.
    fn dissolve(&mut self, place: Place, ends_in_break: bool) -> Values {
        self.insts.remove(place.position);
        match self.ending.take_if(|_| ends_in_break) {
            Some(Ending::Exit(_, operands)) => operands.into(),
            _ => Values::new(),
        }
    }

    /// The results of a loop, with a value from before the loop in place of each that is sure to equal one.
    fn known_results(&self, open: &OpenLoop, results: &[Value]) -> Values {
        let known = |position: usize| {
            let value = open.first_break[position];
            if open.disputed[position] {
                return None;
            }
            // Carried values are numbered in a row.
            let slot = open.carried.first().and_then(|first| value.index().checked_sub(first.index()));
            match slot.filter(|&slot| slot < open.carried.len()) {
                Some(slot) => (!open.changed[slot]).then(|| open.initial[slot]),
                None => self.is_visible(value).then_some(value),
            }
        };
        results.iter().enumerate().map(|(position, &result)| known(position).unwrap_or(result)).collect()
    }

    fn enter(&mut self) -> Place {
        let place = Place { position: self.insts.len(), scope: self.scope };
        let stand_in = InstKind::Store { array: Default::default(), index: Value::default(), value: Value::default() };
        self.insts.push(Inst { kind: stand_in, site: self.site });
        self.open_scope();
        place
    }

    fn open_scope(&mut self) {
        self.scope = Scope(self.scopes.len() as u32);
        self.scopes.push(Visibility::Open);
    }

    fn leave(&mut self, place: Place, visibility: Visibility) {
        self.scopes[self.scope.0 as usize] = visibility;
        self.scope = place.scope;
    }

    fn fill(&mut self, place: Place, kind: InstKind) {
        self.insts[place.position].kind = kind;
    }
}

fn exiting_block(insts: Vec<Inst>, ending: Option<Ending>) -> Block {
    let Some(Ending::Exit(exit, operands)) = ending else { unreachable!("the body of a loop must end in an exit") };
    Block { insts, exit, operands }
}

impl OpenLoop {
    fn record(&mut self, exit: Exit, operands: &[Value]) {
        let mark = |flags: &mut [bool], expected: &[Value]| {
            debug_assert_eq!(expected.len(), operands.len());
            flags.iter_mut().zip(expected.iter().zip(operands)).for_each(|(flag, (a, b))| *flag |= a != b);
        };
        if let Exit::Continue(_) = exit {
            self.continues += 1;
            return mark(&mut self.changed, &self.carried);
        }
        if self.breaks == 0 {
            self.first_break = operands.into();
            self.disputed = vec![false; operands.len()];
        }
        self.breaks += 1;
        mark(&mut self.disputed, &self.first_break);
    }
}
