//! Removes from one function all that its wanted results do not need.

use bvm_vm::{Block, Exit, Function, InstKind, Value};

use super::liveness::{Liveness, Surroundings};
use crate::edit::{Mask, retain_positions};

/// Removes dead code and the results that are not `wanted`. Calls and arguments keep their shape.
pub fn remove(function: &mut Function, wanted: &[bool], liveness: &Liveness, surroundings: Surroundings) {
    let loops = vec![Default::default(); function.label_count as usize];
    Sweep { liveness, surroundings, wanted, loops }.block(&mut function.body, &[]);
    retain_positions(&mut function.results, wanted);
}

#[derive(Clone, Default)]
struct LoopMasks {
    carried: Mask,
    results: Mask,
}

struct Sweep<'a> {
    liveness: &'a Liveness,
    surroundings: Surroundings<'a>,
    wanted: &'a [bool],
    loops: Vec<LoopMasks>,
}

impl Sweep<'_> {
    fn block(&mut self, block: &mut Block, yields: &[bool]) {
        block.insts.retain_mut(|inst| self.keeps(&mut inst.kind));
        let live = match block.exit {
            Exit::Yield => yields,
            Exit::Break(label) => &self.loops[label.index()].results,
            Exit::Continue(label) => &self.loops[label.index()].carried,
            Exit::Return => self.wanted,
        };
        retain_positions(&mut block.operands, live);
    }

    /// Sweeps what is inside an instruction, and says whether anything is left.
    #[inline]
    fn keeps(&mut self, kind: &mut InstKind) -> bool {
        match kind {
            InstKind::Define(value, _) => self.liveness.needs(*value),
            InstKind::If(branch) => {
                let yields = self.keep_live(&mut branch.results);
                self.block(&mut branch.then, &yields);
                self.block(&mut branch.otherwise, &yields);
                !branch.results.is_empty() || branch.then != Block::default() || branch.otherwise != Block::default()
            }
            InstKind::Loop(repeat) if self.liveness.needs_loop(repeat.label) => {
                let carried = self.keep_live(&mut repeat.carried);
                retain_positions(&mut repeat.initial, &carried);
                self.loops[repeat.label.index()] = LoopMasks { carried, results: self.keep_live(&mut repeat.results) };
                self.block(&mut repeat.body, &[]);
                true
            }
            InstKind::Loop(_) => false,
            _ => kind.results().iter().any(|&result| self.liveness.needs(result)) || self.surroundings.keeps(kind),
        }
    }

    fn keep_live(&self, values: &mut Vec<Value>) -> Mask {
        let mask: Mask = values.iter().map(|&value| self.liveness.needs(value)).collect();
        retain_positions(values, &mask);
        mask
    }
}
