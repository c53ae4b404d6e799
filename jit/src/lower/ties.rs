//! Lets a divergent loop's result share one variable with the carried value that it is the last of.
//!
//! Such a value is updated under the mask, so each lane keeps what it had when it left. That takes half the registers
//! of merging into a separate result, and on AVX-512 the update itself does the merging.

use bvm_vm::{Exit, FunctionUniformity, Loop, Value};
use hashbrown::HashMap;

#[derive(Clone, Copy)]
pub(super) struct Tie {
    /// The result's place among the variables.
    pub variable: usize,
    /// A position among the loop's carried values.
    pub carried: usize,
    /// What the next round starts with.
    pub next: Value,
    /// The update follows the instruction at this position in the body: no later break wants the old value.
    pub after: usize,
}

/// The ties of a loop that only continues at its end, in the order of their updates. Its results' variables start at
/// `first_result`.
pub(super) fn find(repeat: &Loop, facts: FunctionUniformity, first_result: usize) -> Vec<Tie> {
    let body = &repeat.body;
    let mut positions: HashMap<Value, usize> = body.operands.iter().copied().zip(0..).collect();
    // Where the next value of each is defined, as long as it can be tied.
    let mut definitions = vec![None; repeat.carried.len()];
    let mut breaks: Vec<(usize, &[Value])> = Vec::new();
    for (position, inst) in body.insts.iter().enumerate() {
        let varying = inst.kind.results().iter().filter(|&&result| facts.varies(result));
        varying.filter_map(|result| positions.get(result)).for_each(|&carried| definitions[carried] = Some(position));
        for inner in inst.kind.blocks() {
            inner.walk(&mut |block| {
                breaks.extend((block.exit == Exit::Break(repeat.label)).then_some((position, &block.operands[..])));
            });
        }
    }
    positions.extend(repeat.carried.iter().copied().zip(0..));

    let tie = |result: usize| {
        let carried = *positions.get(&breaks.first()?.1[result])?;
        let (old, next, mut after) = (repeat.carried[carried], body.operands[carried], definitions[carried]?);
        for &(position, operands) in breaks.iter().filter(|(_, operands)| operands[result] != next) {
            after = (operands[result] == old).then_some(after.max(position))?;
        }
        definitions[carried] = None;
        Some(Tie { variable: first_result + result, carried, next, after })
    };
    let mut ties: Vec<Tie> = (0..repeat.results.len()).filter_map(tie).collect();
    ties.sort_by_key(|tie| tie.after);
    ties
}
