//! Decides whether a loop is unrolled, by running it on what is known before any sample is.

use bvm_vm::{Block, Call, Exit, Expr, If, InstKind, Loop, Storage, Value, Word, clamp_index};
use smallvec::SmallVec;

use super::cost;
use super::inline::{Plan, repeats};
use crate::Unit;
use crate::builder::Known;
use crate::unit::Effect;

/// Tries loops, and keeps count of what unrolling has added to the module.
pub struct Unroller {
    /// What unrolling may still add.
    pub growth: usize,
    /// For each value, the last trial that defined it, and what was known of it there.
    values: Vec<(u32, Known)>,
    trials: u32,
}

impl Unroller {
    pub fn new() -> Unroller {
        Unroller { growth: cost::UNROLL_MODULE_GROWTH, values: Vec::new(), trials: 0 }
    }

    /// Whether constants decide how many rounds a loop has, and it pays to write them out. `outer` tells of the values
    /// from before the loop.
    pub fn accepts(&mut self, repeat: &Loop, unit: &Unit, plan: &Plan, outer: impl Fn(Value) -> Known) -> bool {
        self.trials += 1;
        let (values, number) = (&mut self.values, self.trials);
        let mut trial = Trial { unit, plan, outer, values, number, sizes: Sizes::default() };
        let (ends, sizes) = (trial.rounds(repeat).is_some(), trial.sizes);
        ends && sizes.pays() && self.spend(sizes.added())
    }

    /// Takes `size` from the growth that is left, if there is that much.
    pub fn spend(&mut self, size: usize) -> bool {
        self.growth.checked_sub(size).map(|left| self.growth = left).is_some()
    }
}

/// What would become of the instructions of all rounds so far.
#[derive(Clone, Copy, Default)]
struct Sizes {
    folded: usize,
    /// Those that would run once for a whole call.
    hoisted: usize,
    left: usize,
}

impl Sizes {
    fn total(self) -> usize {
        self.folded + self.hoisted + self.left
    }

    fn saves_one_in(self, share: usize) -> bool {
        (self.folded + self.hoisted) * share >= self.total()
    }

    fn added(self) -> usize {
        self.hoisted + self.left
    }

    fn pays(self) -> bool {
        self.added() <= cost::UNROLL_SMALL || self.saves_one_in(cost::UNROLL_SAVES_ONE_IN)
    }

    fn is_affordable(self) -> bool {
        self.total() <= cost::UNROLL_MEDIUM
            || self.total() <= cost::UNROLL_LARGE && self.saves_one_in(cost::UNROLL_LARGE_SAVES_ONE_IN)
    }
}

/// A run of a loop that knows no constant that the builder will not, so the builder too comes to the last round.
struct Trial<'a, Outer> {
    unit: &'a Unit,
    plan: &'a Plan,
    outer: Outer,
    values: &'a mut Vec<(u32, Known)>,
    number: u32,
    sizes: Sizes,
}

/// Whether every sample leaves a block before its end.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Leaves,
    MayGoOn,
}

/// The methods give up with `None`.
impl<Outer: Fn(Value) -> Known> Trial<'_, Outer> {
    #[inline]
    fn get(&self, value: Value) -> Known {
        match self.values.get(value.index()) {
            Some(&(trial, known)) if trial == self.number => known,
            _ => (self.outer)(value),
        }
    }

    fn word(&self, value: Value) -> Option<u32> {
        if let Known::Constant(word) = self.get(value) { Some(word) } else { None }
    }

    /// What is known of the least known of some values.
    fn least(&self, values: &[Value]) -> Known {
        values.iter().map(|&value| self.get(value)).max().unwrap_or(Known::PerCall)
    }

    #[inline]
    fn set(&mut self, value: Value, known: Known) {
        if self.values.len() <= value.index() {
            self.values.resize(2 * value.index() + 1, (0, Known::Nothing));
        }
        self.values[value.index()] = (self.number, known);
    }

    fn set_all(&mut self, values: &[Value], known: Known) {
        values.iter().for_each(|&value| self.set(value, known));
    }

    fn assign(&mut self, targets: &[Value], sources: &[Value]) {
        let known: SmallVec<[_; 16]> = sources.iter().map(|&source| self.get(source)).collect();
        targets.iter().zip(known).for_each(|(&target, known)| self.set(target, known));
    }

    /// Counts instructions of which this much is known.
    #[inline]
    fn count(&mut self, known: Known, size: usize) -> Option<()> {
        *match known {
            Known::Constant(_) => &mut self.sizes.folded,
            Known::PerCall => &mut self.sizes.hoisted,
            Known::Nothing => &mut self.sizes.left,
        } += size;
        self.sizes.is_affordable().then_some(())
    }

    /// Counts a branch, or an access to an array, that a constant makes unnecessary.
    fn count_choice(&mut self, chooser: Value, size: usize) -> Option<()> {
        self.count(self.word(chooser).map_or(Known::Nothing, Known::Constant), size)
    }

    fn rounds(&mut self, repeat: &Loop) -> Option<()> {
        if repeat.initial.iter().all(|&value| self.word(value).is_none()) || !repeat.continues_only_at_end() {
            return None;
        }
        self.assign(&repeat.carried, &repeat.initial);
        while self.instructions(&repeat.body)? == Flow::MayGoOn {
            self.assign(&repeat.carried, &repeat.body.operands);
            self.count(Known::Constant(0), 1)?;
            // Later rounds seldom save more than earlier ones.
            self.sizes.pays().then_some(())?;
        }
        Some(())
    }

    fn instructions(&mut self, block: &Block) -> Option<Flow> {
        for inst in &block.insts {
            let size = self.plan.size_of(&inst.kind, true);
            match &inst.kind {
                InstKind::Define(value, expr) => {
                    let known = self.evaluate(expr);
                    self.set(*value, known);
                    if let Expr::Load(_, index) = expr {
                        self.count_choice(*index, size)?
                    } else {
                        self.count(known, size)?
                    }
                }
                InstKind::Store { index, .. } => self.count_choice(*index, size)?,
                InstKind::Call(call) => self.call(call, size)?,
                InstKind::If(branch) => {
                    if self.branch(branch, size)? == Flow::Leaves {
                        return Some(Flow::Leaves);
                    }
                }
                InstKind::Loop(inner) => {
                    if repeats(inner) {
                        self.rounds(inner)?
                    } else {
                        _ = self.instructions(&inner.body)?
                    }
                    self.set_all(&inner.results, Known::Nothing);
                }
            }
        }
        Some(Flow::MayGoOn)
    }

    fn call(&mut self, call: &Call, size: usize) -> Option<()> {
        let is_pure = self.unit.summary(call.function).effect == Effect::None;
        let known = if is_pure { self.least(&call.args) } else { Known::Nothing };
        self.set_all(&call.results, known.max(Known::PerCall));
        self.count(known, size)
    }

    fn branch(&mut self, branch: &If, size: usize) -> Option<Flow> {
        self.count_choice(branch.condition, size)?;
        let Some(truth) = self.word(branch.condition).map(bool::from_word) else {
            self.instructions(&branch.then)?;
            self.instructions(&branch.otherwise)?;
            self.set_all(&branch.results, Known::Nothing);
            return Some(Flow::MayGoOn);
        };
        let side = if truth { &branch.then } else { &branch.otherwise };
        if self.instructions(side)? == Flow::Leaves || side.exit != Exit::Yield {
            return Some(Flow::Leaves);
        }
        self.assign(&branch.results, &side.operands);
        Some(Flow::MayGoOn)
    }

    fn evaluate(&self, expr: &Expr) -> Known {
        let least = self.least(expr.operands());
        match (*expr, least) {
            (Expr::Const(_, word), _) => Known::Constant(word),
            (Expr::Op(op, operands), Known::Constant(_)) => {
                Known::Constant(op.apply(operands.map(|operand| self.word(operand).unwrap_or_default())))
            }
            (Expr::Load(array, _), _) => match (&self.unit.module.arrays[array.index()].storage, least) {
                (Storage::Constant(words), Known::Constant(index)) => {
                    Known::Constant(words[clamp_index(index, words.len() as u32) as usize])
                }
                (Storage::Sample, _) => Known::Nothing,
                _ => least.max(Known::PerCall),
            },
            (Expr::Input(_), _) => Known::Nothing,
            _ => least.max(Known::PerCall),
        }
    }
}
