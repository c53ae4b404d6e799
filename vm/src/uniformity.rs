//! Which values are the same for every lane of a batch, and where lanes part ways.
//!
//! Lanes *wait* at a varying `if`, while its other side runs, and at a loop or function that they leave at different
//! times. An exit that crosses a place where lanes may be waiting *splits* its target: the lanes arrive there in
//! groups, each with its own operands.
//!
//! Every such fact can only make others true, so the analysis is one search of the graph of their implications.

use crate::{Block, Exit, Expr, Function, InstKind, Label, Module, Storage, Value};

/// How far a value is shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    /// An [`Expr`] of constants, parameters and textures alone, which can be computed once, before any sample.
    PerCall,
    /// The same in all lanes that are running.
    Uniform,
    /// It may differ from lane to lane.
    Varying,
}

/// The result of the analysis, for a whole module.
pub struct Uniformity {
    facts: Vec<Spread>,
    layouts: Vec<Layout>,
}

/// The result of the analysis, for one function.
#[derive(Clone, Copy)]
pub struct FunctionUniformity<'a> {
    facts: &'a [Spread],
    layout: Layout,
}

impl Uniformity {
    /// Analyses a module that passes verification.
    pub fn of(module: &Module) -> Uniformity {
        let mut count = 0;
        let layouts: Vec<Layout> = module.functions.iter().map(|function| Layout::new(function, &mut count)).collect();
        let mut graph = Implications {
            module,
            layouts: &layouts,
            facts: vec![Spread::Uniform; count],
            first_edge: vec![NO_EDGE; count],
            edges: Vec::with_capacity(2 * count),
            unvisited: Vec::new(),
            enclosing: Vec::new(),
        };
        for (function, &layout) in module.functions.iter().zip(&layouts) {
            graph.block(layout, &function.body);
            (layout.results..layout.labels).for_each(|result| graph.imply(layout.return_splits, result));
        }
        Uniformity { facts: graph.solve(), layouts }
    }

    /// The facts about the function at this index.
    pub fn function(&self, index: usize) -> FunctionUniformity<'_> {
        FunctionUniformity { facts: &self.facts, layout: self.layouts[index] }
    }
}

impl FunctionUniformity<'_> {
    /// How far `value` is shared.
    #[inline]
    pub fn spread(&self, value: Value) -> Spread {
        self.facts[self.layout.value(value)]
    }

    /// Whether `value` may differ from lane to lane.
    #[inline]
    pub fn varies(&self, value: Value) -> bool {
        self.spread(value) == Spread::Varying
    }

    /// Whether the function's result at this position may differ from lane to lane.
    pub fn result_varies(&self, position: usize) -> bool {
        self.facts[self.layout.results + position] == Spread::Varying
    }

    /// Whether some lanes may break from this loop while others stay in it.
    pub fn splits_at_break(&self, label: Label) -> bool {
        self.facts[self.layout.break_splits(label)] == Spread::Varying
    }

    /// Whether some lanes may continue this loop while others are still in the middle of the round.
    pub fn splits_at_continue(&self, label: Label) -> bool {
        self.facts[self.layout.continue_splits(label)] == Spread::Varying
    }

    /// Whether some lanes may return while others stay in the function.
    pub fn splits_at_return(&self) -> bool {
        self.facts[self.layout.return_splits] == Spread::Varying
    }
}

/// Where a function's facts are in the module's table.
#[derive(Clone, Copy)]
struct Layout {
    values: usize,
    results: usize,
    labels: usize,
    return_splits: usize,
}

impl Layout {
    fn new(function: &Function, count: &mut usize) -> Layout {
        let values = *count;
        let results = values + function.types.len();
        let labels = results + function.results.len();
        let return_splits = labels + 2 * function.label_count as usize;
        *count = return_splits + 1;
        Layout { values, results, labels, return_splits }
    }

    fn value(self, value: Value) -> usize {
        self.values + value.index()
    }

    fn break_splits(self, label: Label) -> usize {
        self.labels + 2 * label.index()
    }

    fn continue_splits(self, label: Label) -> usize {
        self.break_splits(label) + 1
    }
}

const NO_EDGE: u32 = u32::MAX;

struct Edge {
    effect: u32,
    next: u32,
}

struct Implications<'a> {
    module: &'a Module,
    layouts: &'a [Layout],
    facts: Vec<Spread>,
    first_edge: Vec<u32>,
    edges: Vec<Edge>,
    /// Facts that hold, whose effects have not been followed.
    unvisited: Vec<usize>,
    enclosing: Vec<&'a InstKind>,
}

impl<'a> Implications<'a> {
    fn imply(&mut self, cause: usize, effect: usize) {
        self.edges.push(Edge { effect: effect as u32, next: self.first_edge[cause] });
        self.first_edge[cause] = self.edges.len() as u32 - 1;
    }

    fn flow(&mut self, from: Layout, sources: &[Value], to: Layout, targets: &[Value]) {
        for (&source, &target) in sources.iter().zip(targets) {
            self.imply(from.value(source), to.value(target));
        }
    }

    fn imply_all(&mut self, cause: usize, layout: Layout, values: &[Value]) {
        values.iter().for_each(|&value| self.imply(cause, layout.value(value)));
    }

    fn block(&mut self, layout: Layout, block: &'a Block) {
        for inst in &block.insts {
            match &inst.kind {
                InstKind::Define(value, expr) => self.define(layout, *value, expr),
                InstKind::Store { .. } => {}
                InstKind::Call(call) => {
                    let callee = self.layouts[call.function.index()];
                    self.flow(layout, &call.args, callee, &self.module.functions[call.function.index()].params);
                    for (position, &result) in call.results.iter().enumerate() {
                        self.imply(callee.results + position, layout.value(result));
                    }
                }
                InstKind::If(branch) => self.imply_all(layout.value(branch.condition), layout, &branch.results),
                InstKind::Loop(repeat) => {
                    self.flow(layout, &repeat.initial, layout, &repeat.carried);
                    self.imply(layout.continue_splits(repeat.label), layout.break_splits(repeat.label));
                    self.imply_all(layout.continue_splits(repeat.label), layout, &repeat.carried);
                    self.imply_all(layout.break_splits(repeat.label), layout, &repeat.results);
                }
            }
            for inner in inst.kind.blocks() {
                self.enclosing.push(&inst.kind);
                self.block(layout, inner);
                self.enclosing.pop();
            }
        }
        self.exit(layout, block);
    }

    fn define(&mut self, layout: Layout, value: Value, expr: &Expr) {
        let fact = layout.value(value);
        let reads_sample = match expr {
            Expr::Input(_) => true,
            Expr::Load(array, _) => self.module.arrays[array.index()].storage == Storage::Sample,
            _ => false,
        };
        if reads_sample {
            self.facts[fact] = Spread::Varying;
            self.unvisited.push(fact);
        } else if expr.operands().iter().all(|&operand| self.facts[layout.value(operand)] == Spread::PerCall) {
            self.facts[fact] = Spread::PerCall;
        } else {
            expr.operands().iter().for_each(|&operand| self.imply(layout.value(operand), fact));
        }
    }

    fn exit(&mut self, layout: Layout, block: &Block) {
        let splits = match block.exit {
            Exit::Yield => {
                let results = self.enclosing.last().map_or(&[][..], |branch| branch.results());
                return self.flow(layout, &block.operands, layout, results);
            }
            Exit::Break(label) => layout.break_splits(label),
            Exit::Continue(label) => layout.continue_splits(label),
            Exit::Return => layout.return_splits,
        };
        for depth in (0..self.enclosing.len()).rev() {
            match self.enclosing[depth] {
                InstKind::Loop(repeat) if block.exit == Exit::Break(repeat.label) => {
                    return self.flow(layout, &block.operands, layout, &repeat.results);
                }
                InstKind::Loop(repeat) if block.exit == Exit::Continue(repeat.label) => {
                    return self.flow(layout, &block.operands, layout, &repeat.carried);
                }
                InstKind::Loop(repeat) => self.imply(layout.break_splits(repeat.label), splits),
                InstKind::If(branch) => self.imply(layout.value(branch.condition), splits),
                _ => {}
            }
        }
        for (position, &operand) in block.operands.iter().enumerate() {
            self.imply(layout.value(operand), layout.results + position);
        }
    }

    fn solve(mut self) -> Vec<Spread> {
        while let Some(cause) = self.unvisited.pop() {
            let mut next = self.first_edge[cause];
            while let Some(edge) = self.edges.get(next as usize) {
                let effect = edge.effect as usize;
                if self.facts[effect] != Spread::Varying {
                    self.facts[effect] = Spread::Varying;
                    self.unvisited.push(effect);
                }
                next = edge.next;
            }
        }
        self.facts
    }
}
