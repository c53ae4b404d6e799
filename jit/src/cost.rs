//! Every decision that rests on an estimate of speed. None of them changes a result.

use std::time::Duration;

use bvm_vm::{Expr, FunctionUniformity, Inst, InstKind, Spread, Verified};

use crate::generator::CodeGenerator;
use crate::layout::{Layout, MAX_VECTORS};
use crate::lir::Routine;

pub(crate) fn knob(name: &str, default: u32) -> u32 {
    std::env::var(name).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
}
macro_rules! knob {
    ($n:literal, $d:expr) => {{
        static V: std::sync::LazyLock<u32> = std::sync::LazyLock::new(|| $crate::cost::knob($n, $d));
        *V
    }};
}
pub(crate) use knob as k;

/// The cost of a gather or scatter, in the units of [`bvm_vm::Op::cost`].
const MEMORY_COST: u32 = 12;
/// Beyond this, per-sample arrays would crowd each other out of the cache.
const MAX_INTERLEAVED_ARRAY_BYTES: usize = 1 << 20;

/// Whether these instructions cost enough to test first that some lane wants them. Loops and calls always do.
pub(crate) fn worth_skipping(insts: &[Inst], facts: FunctionUniformity) -> bool {
    spend(insts, facts, k!("SKIP", 16)).is_none()
}

/// What is left of `budget` after the instructions, if anything.
fn spend(insts: &[Inst], facts: FunctionUniformity, budget: u32) -> Option<u32> {
    insts.iter().try_fold(budget, |left, inst| match &inst.kind {
        InstKind::Define(value, _) if facts.spread(*value) == Spread::PerCall => Some(left),
        InstKind::Define(_, Expr::Op(op, _)) => left.checked_sub(op.cost()),
        InstKind::Define(_, Expr::Load(..) | Expr::Fetch(..)) | InstKind::Store { .. } => left.checked_sub(MEMORY_COST),
        InstKind::Define(..) => Some(left),
        InstKind::If(branch) => {
            let left = left.checked_sub(1 + branch.results.len() as u32)?;
            spend(&branch.otherwise.insts, facts, spend(&branch.then.insts, facts, left)?)
        }
        InstKind::Call(_) | InstKind::Loop(_) => None,
    })
}

/// How many vectors run at once.
pub(crate) fn interleave_count<G: CodeGenerator>(_routines: &[Routine<G::Opcode>], layout: &Layout) -> u32 {
    if layout.arrays_bytes > MAX_INTERLEAVED_ARRAY_BYTES {
        return 1;
    }
    k!("VEC", 2).min(MAX_VECTORS)
}

/// How many instructions of one vector run before the next vector's turn.
pub(crate) fn stretch_length<G: CodeGenerator>(_vectors: u32) -> usize {
    k!("STRETCH", 1) as usize
}

/// About how long [`compile`](crate::compile) takes, for a host that weighs it against interpreting.
pub fn estimated_compile_time(module: &Verified) -> Duration {
    let mut insts = 0;
    for function in &module.functions {
        function.body.walk(&mut |block| insts += block.insts.len() as u64 + 1);
    }
    Duration::from_nanos(60_000 + 500 * insts)
}
