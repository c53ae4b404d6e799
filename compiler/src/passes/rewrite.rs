//! Builds every function again with an optimising builder, inlining, unrolling and flattening on the way.
//!
//! A callee is copied from its source straight into its caller, so it sees the caller's constants, and the work is
//! proportional to the code that comes out.

use bvm_vm::limits::MAX_NESTING;
use bvm_vm::{Block, Call, Exit, Function, FunctionId, If, InstKind, Label, Loop, SiteId, Uniformity, Value, Word};

use super::flatten;
use super::inline::{Plan, repeats};
use super::unroll::Unroller;
use crate::builder::Known;
use crate::edit::Mask;
use crate::unit::Effect;
use crate::{Builder, Inline, Unit, Values};

/// What one round of rewriting may do.
pub struct Round<'a> {
    pub plan: Plan,
    pub unroller: &'a mut Unroller,
    /// With this, cheap branches are flattened.
    pub uniformity: Option<Uniformity>,
}

/// Rewrites the last function, and those that it still calls. The others are left empty.
pub fn run(unit: &mut Unit, Round { plan, unroller, uniformity }: Round) {
    let (plan, uniformity) = (&plan, uniformity.as_ref());
    let count = unit.module.functions.len();
    let mut is_called = vec![false; count];
    is_called[count - 1] = true;
    for index in (0..count).rev() {
        unit.module.functions[index] = if is_called[index] {
            let (id, source) = (FunctionId(index as u32), &unit.module.functions[index]);
            let builder = Builder::optimizing(&source.name, plan.callee(id).size * 3 / 2);
            Rewriter { unit, plan, uniformity, unroller, is_called: &mut is_called, builder, depth: 0 }.function(id)
        } else {
            Function::default()
        };
    }
}

struct Rewriter<'a> {
    unit: &'a Unit,
    plan: &'a Plan,
    uniformity: Option<&'a Uniformity>,
    unroller: &'a mut Unroller,
    is_called: &'a mut [bool],
    builder: Builder,
    /// The number of source blocks that are being copied. It bounds both this recursion and the nesting of the result.
    depth: usize,
}

/// One copy of a source function.
struct Frame<'a> {
    id: FunctionId,
    source: &'a Function,
    /// The copy of each value. In an unrolled loop, that of the current round.
    values: Vec<Option<Value>>,
    loops: Vec<LoopCopy>,
    /// Where its returns go.
    returns: Exit,
    /// The site of instructions that have none: that of the call.
    site: SiteId,
    in_loop: bool,
}

#[derive(Clone, Default)]
struct LoopCopy {
    label: Label,
    /// Which of the source's carried values change, and so are still carried.
    changes: Mask,
}

impl Frame<'_> {
    #[inline]
    fn get(&self, value: Value) -> Value {
        self.values[value.index()].expect("a value is defined before it is used")
    }

    fn get_all(&self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn set_all(&mut self, values: &[Value], copies: &[Value]) {
        values.iter().zip(copies).for_each(|(value, &copy)| self.values[value.index()] = Some(copy));
    }
}

impl<'a> Rewriter<'a> {
    fn function(mut self, id: FunctionId) -> Function {
        let source = self.unit.function(id);
        let args: Values = source.params.iter().map(|&param| self.builder.param(source.type_of(param))).collect();
        self.body(id, &args, Exit::Return, SiteId::NONE);
        self.builder.finish(source.results.clone())
    }

    fn body(&mut self, id: FunctionId, args: &[Value], returns: Exit, site: SiteId) {
        let source = self.unit.function(id);
        let (values, loops) = (vec![None; source.types.len()], vec![LoopCopy::default(); source.label_count as usize]);
        let mut frame = Frame { id, source, values, loops, returns, site, in_loop: self.plan.callee(id).is_hot };
        frame.set_all(&source.params, args);
        self.block(&mut frame, &source.body);
    }

    /// Copies a block into the open one, and returns what it yields.
    fn block(&mut self, frame: &mut Frame, block: &Block) -> Values {
        self.instructions(frame, block);
        if !self.builder.is_reachable() {
            return Values::new();
        }
        let mut operands = frame.get_all(&block.operands);
        let exit = match block.exit {
            Exit::Yield => return operands,
            Exit::Break(label) => Exit::Break(frame.loops[label.index()].label),
            Exit::Continue(label) => {
                let LoopCopy { label, changes } = &frame.loops[label.index()];
                operands = filtered(&operands, changes);
                Exit::Continue(*label)
            }
            Exit::Return => frame.returns,
        };
        self.builder.exit(exit, &operands);
        Values::new()
    }

    fn instructions(&mut self, frame: &mut Frame, block: &Block) {
        self.depth += 1;
        for inst in &block.insts {
            if !self.builder.is_reachable() {
                break;
            }
            let site = if inst.site == SiteId::NONE { frame.site } else { inst.site };
            self.builder.set_site(site);
            let results = match &inst.kind {
                InstKind::Define(value, expr) => {
                    let copy = self.builder.expr(self.unit, frame.source.type_of(*value), expr.map(|it| frame.get(it)));
                    frame.values[value.index()] = Some(copy);
                    continue;
                }
                InstKind::Store { array, index, value } => {
                    self.builder.store(*array, frame.get(*index), frame.get(*value));
                    continue;
                }
                InstKind::Call(call) => self.call(frame, call, site),
                InstKind::If(branch) => self.branch(frame, branch, site),
                InstKind::Loop(repeat) => self.repeat(frame, repeat),
            };
            frame.set_all(inst.kind.results(), &results);
        }
        self.depth -= 1;
    }

    fn call(&mut self, frame: &Frame, call: &Call, site: SiteId) -> Values {
        let args = frame.get_all(&call.args);
        let fits = self.depth + self.plan.callee(call.function).height < MAX_NESTING;
        if let Some(results) = self.builder.evaluate(self.unit, call.function, &args) {
            return results;
        }
        if !(fits && (self.plan.inlines(call.function, frame.in_loop) || self.hoists(call.function, &args))) {
            self.is_called[call.function.index()] = true;
            return self.builder.call(self.unit, call.function, &args);
        }
        let (label, _) = self.builder.begin_loop(&[]);
        self.body(call.function, &args, Exit::Break(label), site);
        self.builder.end_loop()
    }

    /// Whether to inline a call because its work would then be done once for all samples.
    fn hoists(&mut self, function: FunctionId, args: &[Value]) -> bool {
        let summary = self.unit.summary(function);
        summary.effect == Effect::None
            && summary.facts.inline != Inline::Never
            && self.plan.callee(function).may_be_copied()
            && args.iter().all(|&arg| self.builder.known(arg) != Known::Nothing)
            && self.unroller.spend(self.plan.callee(function).size)
    }

    fn branch(&mut self, frame: &mut Frame, branch: &If, site: SiteId) -> Values {
        let condition = frame.get(branch.condition);
        if let Some(word) = self.builder.as_constant(condition) {
            return self.block(frame, if bool::from_word(word) { &branch.then } else { &branch.otherwise });
        }
        if self.uniformity.is_some_and(|all| flatten::is_worthwhile(branch, all.function(frame.id.index()))) {
            let (if_true, if_false) = (self.block(frame, &branch.then), self.block(frame, &branch.otherwise));
            self.builder.set_site(site);
            return if_true.into_iter().zip(if_false).map(|(a, b)| self.builder.select(condition, a, b)).collect();
        }
        self.builder.begin_if(condition);
        let if_true = self.block(frame, &branch.then);
        self.builder.begin_else();
        let if_false = self.block(frame, &branch.otherwise);
        self.builder.set_site(site);
        self.builder.end_if(&if_true, &if_false)
    }

    fn repeat(&mut self, frame: &mut Frame, repeat: &Loop) -> Values {
        let was_in_loop = frame.in_loop;
        frame.in_loop |= repeats(repeat);
        let unrolls = self.unrolls(frame, repeat);
        let changes = if unrolls { Mask::new() } else { changing_values(repeat) };
        let initial = frame.get_all(&repeat.initial);
        let (label, carried) = self.builder.begin_loop(&filtered(&initial, &changes));
        frame.set_all(&repeat.carried, &initial);
        frame.set_all(&filtered(&repeat.carried, &changes), &carried);
        frame.loops[repeat.label.index()] = LoopCopy { label, changes };
        if unrolls {
            self.instructions(frame, &repeat.body);
            while self.builder.is_reachable() {
                frame.set_all(&repeat.carried, &frame.get_all(&repeat.body.operands));
                self.instructions(frame, &repeat.body);
            }
        } else {
            self.block(frame, &repeat.body);
        }
        frame.in_loop = was_in_loop;
        self.builder.end_loop()
    }

    fn unrolls(&mut self, frame: &Frame, repeat: &Loop) -> bool {
        let known = |value: Value| frame.values[value.index()].map_or(Known::Nothing, |copy| self.builder.known(copy));
        self.unroller.accepts(repeat, self.unit, self.plan, known)
    }
}

/// For each carried value of a loop, whether any round may start with another value than the first did.
fn changing_values(repeat: &Loop) -> Mask {
    let mut changes = Mask::from_elem(false, repeat.carried.len());
    if repeats(repeat) {
        repeat.body.walk(&mut |block| {
            if block.exit == Exit::Continue(repeat.label) {
                for (position, &next) in block.operands.iter().enumerate() {
                    changes[position] |= next != repeat.carried[position] && next != repeat.initial[position];
                }
            }
        });
    }
    changes
}

fn filtered(values: &[Value], keep: &[bool]) -> Values {
    values.iter().zip(keep).filter(|(_, keep)| **keep).map(|(&value, _)| value).collect()
}
