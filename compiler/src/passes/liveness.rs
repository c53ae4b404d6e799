//! Which values and loops of a function are needed for some of its results.

use bvm_vm::{Block, Exit, Expr, Function, InstKind, Label, Value};

use crate::Unit;
use crate::unit::Effect;

/// What a function must keep.
pub struct Liveness {
    values: Vec<bool>,
    loops: Vec<bool>,
    /// The cost of its live instructions, with each call at the cost of the whole callee.
    pub cost: u64,
}

/// What the rest of the module needs from any function.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub unit: &'a Unit,
    /// For each array, whether anything loads from it.
    pub loaded: &'a [bool],
}

impl Surroundings<'_> {
    /// Whether an instruction must run even if nothing uses its results.
    #[inline]
    pub fn keeps(self, kind: &InstKind) -> bool {
        match kind {
            InstKind::Store { array, .. } => self.loaded[array.index()],
            InstKind::Call(call) => self.unit.summary(call.function).effect >= Effect::WritesArrays,
            InstKind::Loop(_) => Effect::of(kind, &self.unit.module.arrays) == Effect::Hangs,
            InstKind::Define(..) | InstKind::If(_) => false,
        }
    }
}

impl Liveness {
    /// Finds what the `wanted` results need. A call that is live needs all its arguments.
    pub fn of(function: &Function, wanted: &[bool], surroundings: Surroundings) -> Liveness {
        let mut search = Search {
            surroundings,
            wanted,
            definitions: vec![Definition::Argument; function.types.len()],
            statements: Vec::new(),
            exits: vec![Vec::new(); function.label_count as usize],
            unvisited: Vec::new(),
            roots: Vec::new(),
            liveness: Liveness {
                values: vec![false; function.types.len()],
                loops: vec![false; function.label_count as usize],
                cost: 0,
            },
        };
        search.index(&function.body, OUTSIDE);
        search.run();
        search.liveness
    }

    #[inline]
    pub fn needs(&self, value: Value) -> bool {
        self.values[value.index()]
    }

    pub fn needs_loop(&self, label: Label) -> bool {
        self.loops[label.index()]
    }
}

/// An index into `Search::statements`.
type StatementId = u32;
/// The statement around a function's body.
const OUTSIDE: StatementId = u32::MAX;

/// Any instruction but an expression.
struct Statement<'a> {
    kind: &'a InstKind,
    parent: StatementId,
    live: bool,
}

#[derive(Clone, Copy)]
enum Definition<'a> {
    Argument,
    Expr(&'a Expr),
    Result(StatementId, u32),
    Carried(StatementId, u32),
}

struct Search<'a> {
    surroundings: Surroundings<'a>,
    wanted: &'a [bool],
    definitions: Vec<Definition<'a>>,
    statements: Vec<Statement<'a>>,
    /// For each loop, the blocks that break out of it or continue it, each with the statement that it is part of.
    exits: Vec<Vec<(&'a Block, StatementId)>>,
    /// Live values whose operands have not been marked.
    unvisited: Vec<Value>,
    /// Statements that are live and have not been marked.
    roots: Vec<StatementId>,
    liveness: Liveness,
}

impl<'a> Search<'a> {
    fn index(&mut self, block: &'a Block, owner: StatementId) {
        for inst in &block.insts {
            if let InstKind::Define(value, expr) = &inst.kind {
                self.definitions[value.index()] = Definition::Expr(expr);
                continue;
            }
            let id = self.statements.len() as StatementId;
            self.statements.push(Statement { kind: &inst.kind, parent: owner, live: false });
            for (position, result) in inst.kind.results().iter().enumerate() {
                self.definitions[result.index()] = Definition::Result(id, position as u32);
            }
            if let InstKind::Loop(repeat) = &inst.kind {
                for (position, carried) in repeat.carried.iter().enumerate() {
                    self.definitions[carried.index()] = Definition::Carried(id, position as u32);
                }
            }
            if self.surroundings.keeps(&inst.kind) {
                self.roots.push(id);
            }
            inst.kind.blocks().for_each(|inner| self.index(inner, id));
        }
        match block.exit {
            Exit::Yield => {}
            Exit::Break(label) | Exit::Continue(label) => self.exits[label.index()].push((block, owner)),
            Exit::Return => {
                self.roots.push(owner);
                let wanted = block.operands.iter().zip(self.wanted).filter(|(_, wanted)| **wanted);
                wanted.for_each(|(&value, _)| self.mark(value));
            }
        }
    }

    fn run(&mut self) {
        loop {
            if let Some(value) = self.unvisited.pop() {
                self.visit(value);
            } else if let Some(id) = self.roots.pop() {
                self.mark_statement(id);
            } else {
                return;
            }
        }
    }

    #[inline]
    fn mark(&mut self, value: Value) {
        if !std::mem::replace(&mut self.liveness.values[value.index()], true) {
            self.unvisited.push(value);
        }
    }

    /// Marks what a live value is made from. Its uses keep the constructs around it alive.
    #[inline]
    fn visit(&mut self, value: Value) {
        match self.definitions[value.index()] {
            Definition::Argument => {}
            Definition::Expr(expr) => {
                self.liveness.cost += u64::from(super::cost::of_expr(expr));
                expr.operands().iter().for_each(|&operand| self.mark(operand));
            }
            Definition::Result(id, position) => {
                self.roots.push(id);
                match self.statements[id as usize].kind {
                    InstKind::If(branch) => {
                        let sides =
                            [&branch.then, &branch.otherwise].into_iter().filter(|side| side.exit == Exit::Yield);
                        sides.for_each(|side| self.mark(side.operands[position as usize]));
                    }
                    InstKind::Loop(repeat) => self.mark_exits(repeat.label, Exit::Break(repeat.label), position),
                    _ => {}
                }
            }
            Definition::Carried(id, position) => {
                if let InstKind::Loop(repeat) = self.statements[id as usize].kind {
                    self.mark(repeat.initial[position as usize]);
                    self.mark_exits(repeat.label, Exit::Continue(repeat.label), position);
                }
            }
        }
    }

    fn mark_exits(&mut self, label: Label, exit: Exit, position: u32) {
        for index in 0..self.exits[label.index()].len() {
            let (block, _) = self.exits[label.index()][index];
            if block.exit == exit {
                self.mark(block.operands[position as usize]);
            }
        }
    }

    fn mark_statement(&mut self, id: StatementId) {
        let Some(statement) = self.statements.get_mut(id as usize).filter(|statement| !statement.live) else { return };
        statement.live = true;
        self.roots.push(statement.parent);
        match statement.kind {
            InstKind::Loop(repeat) => {
                self.liveness.loops[repeat.label.index()] = true;
                self.roots.extend(self.exits[repeat.label.index()].iter().map(|&(_, owner)| owner));
            }
            kind => {
                if let InstKind::Call(call) = kind {
                    self.liveness.cost += u64::from(self.surroundings.unit.summary(call.function).cost);
                }
                kind.for_each_operand(|operand| self.mark(operand));
            }
        }
    }
}
