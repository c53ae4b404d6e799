//! Keeps lowering's variables in SSA form: where paths join, a variable that differs becomes a label's parameter.

use crate::generator::CodeGenerator;
use crate::layout::Address;
use crate::lir::{Class, Edge, EdgeId, Kind, LabelId, Test, VReg, When};
use crate::select::Selector;

/// What holds at the point that is being lowered.
#[derive(Default)]
pub(super) struct Flow {
    /// The mask of the running lanes, and then what the lanes that wait at each open scope have left there.
    pub variables: Vec<VReg>,
    /// Whether possibly no lane is running.
    pub may_be_empty: bool,
}

impl Flow {
    pub const MASK: usize = 0;

    pub fn start(&mut self, mask: VReg) {
        self.variables = vec![mask];
    }

    pub fn mask(&self) -> VReg {
        self.variables[Flow::MASK]
    }

    pub fn set_mask(&mut self, mask: VReg, may_be_empty: bool) {
        self.variables[Flow::MASK] = mask;
        self.may_be_empty = may_be_empty;
    }
}

/// What a branch asks.
#[derive(Clone, Copy)]
pub(super) enum Condition {
    Lanes(VReg),
    /// It is `runs_if` in all lanes until the counter runs out.
    Counter {
        address: Address,
        runs_if: bool,
    },
}

/// A label, and the paths that lead to it. Each path brings a row: the variables, and then its own operands.
pub(super) struct Join {
    pub label: LabelId,
    variable_count: usize,
    /// Values from this one on were made after the join, so they only get past it as parameters.
    first_inner: VReg,
    paths: Vec<(EdgeId, Vec<VReg>)>,
    may_be_empty: bool,
    /// For the head of a loop, which is placed before its paths are known: the columns that have parameters.
    head_columns: Option<Vec<usize>>,
}

impl Join {
    pub fn new<G: CodeGenerator>(code: &mut Selector<G>, flow: &Flow) -> Join {
        code.routine.labels.push(Vec::new());
        Join {
            label: code.routine.labels.len() - 1,
            variable_count: flow.variables.len(),
            first_inner: VReg(code.routine.vregs.len() as u32),
            paths: Vec::new(),
            may_be_empty: false,
            head_columns: None,
        }
    }

    /// Starts a loop here. `changing` lists the columns that a round may change, with each one's class and wideness.
    /// Returns the head and the operands as the body sees them.
    pub fn loop_head<G: CodeGenerator>(
        code: &mut Selector<G>,
        flow: &mut Flow,
        operands: &[VReg],
        changing: &[(usize, Class, bool)],
    ) -> (Join, Vec<VReg>) {
        let mut head = Join::new(code, flow);
        head.head_columns = Some(changing.iter().map(|&(column, ..)| column).collect());
        head.jump(code, flow, operands);
        code.control(Kind::Label(head.label));
        let mut row = head.row(flow, operands);
        for &(column, class, wide) in changing {
            row[column] = code.new_vreg(class, wide, None);
            code.routine.labels[head.label].push(row[column]);
        }
        let operands = row.split_off(head.variable_count);
        flow.variables = row;
        (head, operands)
    }

    fn row(&self, flow: &Flow, operands: &[VReg]) -> Vec<VReg> {
        [&flow.variables[..self.variable_count], operands].concat()
    }

    fn new_edge<G: CodeGenerator>(&mut self, code: &mut Selector<G>, flow: &Flow, operands: &[VReg]) -> EdgeId {
        let (edge, row) = (code.routine.edges.len(), self.row(flow, operands));
        let args = self.head_columns.iter().flatten().map(|&column| row[column]).collect();
        code.routine.edges.push(Edge { target: self.label, args });
        self.paths.push((edge, row));
        self.may_be_empty |= flow.may_be_empty;
        edge
    }

    pub fn jump<G: CodeGenerator>(&mut self, code: &mut Selector<G>, flow: &Flow, operands: &[VReg]) {
        let edge = self.new_edge(code, flow, operands);
        code.control(Kind::Jump(edge));
    }

    pub fn branch<G: CodeGenerator>(
        &mut self,
        code: &mut Selector<G>,
        flow: &Flow,
        (when, condition): (When, Condition),
        operands: &[VReg],
    ) {
        let (test, lanes) = match condition {
            Condition::Counter { address, runs_if } => {
                (Test::Countdown(if runs_if { when } else { when.inverse() }, address), VReg::NONE)
            }
            // A narrow `bool` is the same in all lanes, so testing its negation is the opposite test.
            Condition::Lanes(lanes) => match code.negated(lanes).filter(|_| !code.is_wide(lanes)) {
                Some(inner) => (Test::Lanes(when.inverse()), inner),
                None => (Test::Lanes(when), lanes),
            },
        };
        let edge = self.new_edge(code, flow, operands);
        code.push(Kind::Branch(test, edge), VReg::NONE, &[lanes], false);
    }

    /// Goes on from the join. Returns the operands, or nothing if no path leads here.
    pub fn place<G: CodeGenerator>(&mut self, code: &mut Selector<G>, flow: &mut Flow) -> Option<Vec<VReg>> {
        flow.variables.truncate(self.variable_count);
        let last_jump = code.routine.insts.last().and_then(|inst| match inst.kind {
            Kind::Jump(edge) => Some(edge),
            _ => None,
        });
        let mut row = match self.paths[..] {
            [] => return None,
            [(edge, ref mut row)] if last_jump == Some(edge) => {
                code.routine.insts.pop();
                std::mem::take(row)
            }
            [(_, ref first), ..] => {
                code.control(Kind::Label(self.label));
                (0..first.len()).map(|column| self.merge(code, column)).collect()
            }
        };
        let operands = row.split_off(self.variable_count);
        *flow = Flow { variables: row, may_be_empty: self.may_be_empty };
        Some(operands)
    }

    fn merge<G: CodeGenerator>(&self, code: &mut Selector<G>, column: usize) -> VReg {
        let values = || self.paths.iter().map(|(_, row)| row[column]);
        let Some(first) = values().find(|value| value.is_some()) else { return VReg::NONE };
        let info = *code.routine.info(first);
        let is_outer = first < self.first_inner || info.home.is_some();
        if is_outer && values().all(|value| value == first || !value.is_some()) {
            return first;
        }
        let wide = values().any(|value| code.is_wide(value));
        let param = code.new_vreg(info.class, wide, None);
        code.routine.labels[self.label].push(param);
        for (edge, row) in &self.paths {
            code.routine.edges[*edge].args.push(row[column]);
        }
        param
    }
}
