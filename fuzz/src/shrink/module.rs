//! Shrinks bytecode, one instruction at a time. An edit may break a rule; the verifier weeds those out.

use std::time::Instant;

use bvm_vm::{Block, Exit, Expr, Function, Inst, InstKind, Module, Port, SiteId, Type, Value, Verified, verify};

use super::tidy::{rename, tidy};

/// The smallest module found by `deadline` for which `fails` holds. Candidates may loop for ever, so `fails` must limit
/// their time.
pub fn shrink_module(mut best: Verified, deadline: Instant, mut fails: impl FnMut(&Verified) -> bool) -> Verified {
    // A fault may need dead code.
    let mut tidied = Module::clone(&best);
    tidy(&mut tidied);
    let tidies = verify(tidied).is_ok_and(|tidied| fails(&tidied));

    let mut attempt = |best: &mut Verified, mut candidate: Module| {
        if candidate.check().is_err() {
            return false;
        }
        if tidies {
            tidy(&mut candidate);
        }
        let simpler = verify(candidate).ok().filter(|candidate| weight(candidate) < weight(best) && fails(candidate));
        simpler.map(|simpler| *best = simpler).is_some()
    };
    loop {
        let before = weight(&best);
        for output in (0..best.outputs.len()).rev() {
            let candidate = without_output(&best, output);
            attempt(&mut best, candidate);
        }
        let mut position = 0;
        while Instant::now() < deadline
            && let Some(candidates) = edits_at(&best, position)
        {
            let shrunk = candidates.into_iter().any(|candidate| attempt(&mut best, candidate));
            position += usize::from(!shrunk);
        }
        if weight(&best) == before || Instant::now() >= deadline {
            return best;
        }
    }
}

fn weight(module: &Module) -> usize {
    let mut weight = module.outputs.len();
    for function in &module.functions {
        function.body.walk(&mut |block| {
            let inst = |inst: &Inst| if let InstKind::Define(_, Expr::Const(..)) = inst.kind { 1 } else { 2 };
            weight += 2 + block.operands.len() + block.insts.iter().map(inst).sum::<usize>();
        });
    }
    weight
}

fn without_output(module: &Module, output: usize) -> Module {
    let mut module = module.clone();
    let first = Port::slot_count(&module.outputs[..output]);
    let slots = first..first + module.outputs.remove(output).width();
    let entry = module.functions.last_mut().expect("a module has an entry");
    entry.results.drain(slots.clone());
    entry.body.walk_mut(&mut |block| {
        if block.exit == Exit::Return {
            block.operands.drain(slots.clone());
        }
    });
    module
}

#[derive(Clone, Copy)]
enum Edit {
    Remove,
    /// Its results become zero, or one.
    Constants {
        one: bool,
    },
    /// An `if` becomes one of its sides, and a loop its first round.
    Splice(usize),
    /// Its results become one of its operands.
    Bypass(usize),
}

const EDITS: [Edit; 8] = {
    use Edit::*;
    [Remove, Constants { one: false }, Splice(0), Splice(1), Bypass(0), Bypass(1), Bypass(2), Constants { one: true }]
};

/// Each way to simplify the instruction at `position`, counted over the whole module, outer blocks and last
/// instructions first. None if there is no such instruction.
fn edits_at(module: &Module, position: usize) -> Option<Vec<Module>> {
    let mut candidates = Vec::new();
    let (function, block, index, kind) = locate(module, position)?;
    let is_constant = matches!(kind, InstKind::Define(_, Expr::Const(..)));
    for &edit in &EDITS[..if is_constant { 1 } else { EDITS.len() }] {
        if let Some(replacement) = replace(&module.functions[function], kind, edit) {
            let mut candidate = module.clone();
            replacement.apply(&mut candidate.functions[function], block, index);
            candidates.push(candidate);
        }
    }
    Some(candidates)
}

/// The instruction's function, its block's place in a walk, its place in that block, and itself.
fn locate(module: &Module, mut position: usize) -> Option<(usize, usize, usize, &InstKind)> {
    for (index, function) in module.functions.iter().enumerate().rev() {
        let mut blocks = Vec::new();
        function.body.walk(&mut |block| blocks.push(block));
        for (number, block) in blocks.iter().enumerate() {
            match block.insts.len().checked_sub(position + 1) {
                Some(at) => return Some((index, number, at, &block.insts[at].kind)),
                None => position -= block.insts.len(),
            }
        }
    }
    None
}

/// What takes an instruction's place.
#[derive(Default)]
struct Replacement {
    /// If it does not end in a yield, the rest of the block goes too.
    block: Block,
    renames: Vec<(Value, Value)>,
}

fn replace(function: &Function, kind: &InstKind, edit: Edit) -> Option<Replacement> {
    let pairs = |from: &[Value], to: &[Value]| from.iter().copied().zip(to.iter().copied()).collect::<Vec<_>>();
    match edit {
        Edit::Remove => Some(Replacement::default()),
        Edit::Constants { one } => {
            let constant = |&value: &Value| {
                let ty = function.type_of(value);
                let word = match ty {
                    _ if !one => 0,
                    Type::F32 => 1_f32.to_bits(),
                    Type::I32 => 1,
                    Type::Bool => !0,
                };
                Inst { kind: InstKind::Define(value, Expr::Const(ty, word)), site: SiteId::NONE }
            };
            let block = Block { insts: kind.results().iter().map(constant).collect(), ..Block::default() };
            Some(Replacement { block, renames: Vec::new() })
        }
        Edit::Splice(side) => {
            let mut block = kind.blocks().nth(side)?.clone();
            let mut renames = Vec::new();
            if let InstKind::Loop(repeat) = kind {
                renames = pairs(&repeat.carried, &repeat.initial);
                block.exit = if block.exit == Exit::Break(repeat.label) { Exit::Yield } else { block.exit };
            }
            if block.exit == Exit::Yield {
                renames.splice(0..0, pairs(kind.results(), &block.operands));
            }
            Some(Replacement { block, renames })
        }
        Edit::Bypass(position) => {
            let mut operands = Vec::new();
            kind.for_each_operand(|operand| operands.push(operand));
            let operand = *operands.get(position)?;
            let fits =
                |&result: &Value| (function.type_of(result) == function.type_of(operand)).then_some((result, operand));
            Some(Replacement { renames: kind.results().iter().map(fits).collect::<Option<_>>()?, ..Default::default() })
        }
    }
}

impl Replacement {
    fn apply(self, function: &mut Function, block_number: usize, index: usize) {
        let (mut pending, mut number) = (Some(self.block), 0);
        function.body.walk_mut(&mut |block| {
            if let Some(new) = pending.take_if(|_| number == block_number) {
                let end = if new.exit == Exit::Yield { index + 1 } else { block.insts.len() };
                block.insts.splice(index..end, new.insts);
                if new.exit != Exit::Yield {
                    (block.exit, block.operands) = (new.exit, new.operands);
                }
            }
            number += 1;
        });
        rename(function, |value| {
            self.renames.iter().fold(value, |value, &(from, to)| if value == from { to } else { value })
        });
    }
}
