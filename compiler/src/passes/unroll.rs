//! Decides whether a loop is unrolled, by running it on its constants.

use bvm_vm::{Block, Exit, Expr, If, InstKind, Loop, Storage, Value, Word};
use smallvec::SmallVec;

use super::cost;
use super::inline::{Plan, repeats};
use crate::Unit;
use crate::builder::clamp_index;
use crate::unit::Effect;

/// Tries loops, and keeps count of what unrolling has added to the module.
pub struct Unroller {
    /// What unrolling may still add.
    pub growth: usize,
    /// For each value, the last trial that defined it, and its word there if constants decided it.
    words: Vec<(u32, Option<u32>)>,
    trials: u32,
}

impl Unroller {
    pub fn new() -> Unroller {
        Unroller { growth: cost::UNROLL_MODULE_GROWTH, words: Vec::new(), trials: 0 }
    }

    /// Whether constants decide how many rounds a loop has, and it pays to write them out. `outer` gives the constants
    /// from before the loop.
    pub fn accepts(&mut self, repeat: &Loop, unit: &Unit, plan: &Plan, outer: impl Fn(Value) -> Option<u32>) -> bool {
        self.trials += 1;
        let mut trial = Trial { unit, plan, outer, words: &mut self.words, number: self.trials, size: 0, folded: 0 };
        let ends = trial.rounds(repeat).is_some();
        let Trial { size, folded, .. } = trial;
        let pays = size <= cost::UNROLL_SMALL || folded * cost::UNROLL_FOLDS_ONE_IN >= size + folded;
        let accepts = ends && pays && size <= self.growth;
        self.growth -= if accepts { size } else { 0 };
        accepts
    }
}

/// Whether the only way into a loop's next round is the end of its body.
fn continues_only_at_end(repeat: &Loop) -> bool {
    let mut continues = 0;
    repeat.body.walk(&mut |block| continues += usize::from(block.exit == Exit::Continue(repeat.label)));
    continues == 1 && repeat.body.exit == Exit::Continue(repeat.label)
}

/// A run of a loop that knows no more than the builder will, so the builder too comes to the last round.
struct Trial<'a, Outer> {
    unit: &'a Unit,
    plan: &'a Plan,
    outer: Outer,
    words: &'a mut Vec<(u32, Option<u32>)>,
    number: u32,
    /// The size of what would be left, and of what would fold away.
    size: usize,
    folded: usize,
}

/// Whether every sample leaves a block before its end.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Leaves,
    MayGoOn,
}

/// The methods give up with `None`.
impl<Outer: Fn(Value) -> Option<u32>> Trial<'_, Outer> {
    #[inline]
    fn word(&self, value: Value) -> Option<u32> {
        match self.words.get(value.index()) {
            Some(&(trial, word)) if trial == self.number => word,
            _ => (self.outer)(value),
        }
    }

    #[inline]
    fn set(&mut self, value: Value, word: Option<u32>) {
        if self.words.len() <= value.index() {
            self.words.resize(2 * value.index() + 1, (0, None));
        }
        self.words[value.index()] = (self.number, word);
    }

    fn assign(&mut self, targets: &[Value], sources: &[Value]) {
        let words: SmallVec<[_; 16]> = sources.iter().map(|&source| self.word(source)).collect();
        targets.iter().zip(words).for_each(|(&target, word)| self.set(target, word));
    }

    fn forget(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.set(value, None));
    }

    fn rounds(&mut self, repeat: &Loop) -> Option<()> {
        if repeat.initial.iter().all(|&value| self.word(value).is_none()) || !continues_only_at_end(repeat) {
            return None;
        }
        self.assign(&repeat.carried, &repeat.initial);
        while self.instructions(&repeat.body)? == Flow::MayGoOn {
            self.assign(&repeat.carried, &repeat.body.operands);
            self.count(true, 1)?;
        }
        Some(())
    }

    fn count(&mut self, folds: bool, size: usize) -> Option<()> {
        *(if folds { &mut self.folded } else { &mut self.size }) += size;
        (self.size <= cost::UNROLL_FOLDING && self.folded <= cost::UNROLL_FOLDING).then_some(())
    }

    fn instructions(&mut self, block: &Block) -> Option<Flow> {
        for inst in &block.insts {
            let size = self.plan.size_of(&inst.kind, true);
            match &inst.kind {
                InstKind::Define(value, expr) => {
                    let word = self.evaluate(expr);
                    self.set(*value, word);
                    self.count(word.is_some() || matches!(expr, Expr::Load(_, at) if self.word(*at).is_some()), size)?;
                }
                InstKind::Store { index, .. } => self.count(self.word(*index).is_some(), size)?,
                InstKind::Call(call) => {
                    let is_pure = self.unit.summary(call.function).effect == Effect::None;
                    self.count(is_pure && call.args.iter().all(|&arg| self.word(arg).is_some()), size)?;
                    self.forget(&call.results);
                }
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
                    self.forget(&inner.results);
                }
            }
        }
        Some(Flow::MayGoOn)
    }

    fn branch(&mut self, branch: &If, size: usize) -> Option<Flow> {
        let truth = self.word(branch.condition).map(bool::from_word);
        self.count(truth.is_some(), size)?;
        let Some(truth) = truth else {
            self.instructions(&branch.then)?;
            self.instructions(&branch.otherwise)?;
            self.forget(&branch.results);
            return Some(Flow::MayGoOn);
        };
        let side = if truth { &branch.then } else { &branch.otherwise };
        if self.instructions(side)? == Flow::Leaves || side.exit != Exit::Yield {
            return Some(Flow::Leaves);
        }
        self.assign(&branch.results, &side.operands);
        Some(Flow::MayGoOn)
    }

    fn evaluate(&self, expr: &Expr) -> Option<u32> {
        match *expr {
            Expr::Const(_, word) => Some(word),
            Expr::Op(op, [a, b, c]) => Some(op.apply([self.word(a)?, self.word(b)?, self.word(c)?])),
            Expr::Load(array, index) => match &self.unit.module.arrays[array.index()].storage {
                Storage::Constant(words) => Some(words[clamp_index(self.word(index)?, words.len() as u32) as usize]),
                _ => None,
            },
            _ => None,
        }
    }
}
