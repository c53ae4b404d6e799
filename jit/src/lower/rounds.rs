//! Finds the loops whose rounds can be counted by the CPU's scalar units, which otherwise idle.
//!
//! That frees a vector register, and the branch no longer waits behind the body's arithmetic.

use bvm_vm::{Exit, Expr, InstKind, Loop, Value, Word};

use crate::cost::MAX_COUNTED_ROUNDS;

/// How the `if` that opens a loop's body goes.
pub(super) struct Rounds {
    /// Its condition while the loop goes on.
    pub stays_if: bool,
    /// The number of times that it is tested, the last of which leaves the loop.
    pub tests: u32,
}

/// Runs the counter of a loop that only continues at its end, if constants alone decide when it is left.
/// `outer` gives the constants from before the loop.
pub(super) fn count(repeat: &Loop, outer: impl Fn(Value) -> Option<u32>) -> Option<Rounds> {
    let insts = &repeat.body.insts;
    let InstKind::If(guard) = &insts.iter().find(|inst| inst.kind.blocks().next().is_some())?.kind else { return None };
    let stays_if = guard.then.exit == Exit::Yield;
    if stays_if && guard.otherwise.exit == Exit::Yield {
        return None;
    }
    let expr_of = |value: Value| {
        insts.iter().find_map(|inst| match inst.kind {
            InstKind::Define(defined, expr) if defined == value => Some(expr),
            _ => None,
        })
    };
    let definition = |value| if let Expr::Op(op, operands) = expr_of(value)? { Some((op, operands)) } else { None };
    let constant = |value| if let Some(Expr::Const(_, word)) = expr_of(value) { Some(word) } else { outer(value) };
    let position = definition(guard.condition)?.1.iter().find_map(|it| repeat.carried.iter().position(|c| c == it))?;
    let of_counter = |value: Value| {
        let (op, operands) = definition(value)?;
        let words = operands.map(&constant);
        let is_known = |i: usize| words[i].is_some() || operands[i] == repeat.carried[position];
        let apply = move |counter: u32| op.apply(words.map(|word| word.unwrap_or(counter)));
        (0..op.operands().len()).all(is_known).then_some(apply)
    };
    let (test, step) = (of_counter(guard.condition)?, of_counter(repeat.body.operands[position])?);
    let counters = std::iter::successors(constant(repeat.initial[position]), |&counter| Some(step(counter)));
    let rounds = counters.take(MAX_COUNTED_ROUNDS).position(|counter| bool::from_word(test(counter)) != stays_if)?;
    Some(Rounds { stays_if, tests: rounds as u32 + 1 })
}
