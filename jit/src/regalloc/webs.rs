//! Groups the values that edges copy into each other. A copy costs nothing if both ends have the same register or slot.

use super::liveness::Range;
use crate::generator::CodeGenerator;
use crate::lir::{Kind, Routine, SOURCES, VReg};

/// For each value, the one that stands for its group.
pub(super) fn find<Opcode>(routine: &Routine<Opcode>) -> Vec<u32> {
    let mut parents: Vec<u32> = (0..routine.vregs.len() as u32).collect();
    let mut copied = vec![false; routine.vregs.len()];
    // A value that goes to several parameters joins only the last: that is the one on a loop's way back.
    for edge in routine.insts.iter().rev().filter_map(|inst| inst.kind.edge()) {
        for (param, arg) in routine.bindings(edge) {
            if routine.info(arg).home.is_none() && !std::mem::replace(&mut copied[arg.index()], true) {
                let (param, arg) = (root(&mut parents, param), root(&mut parents, arg));
                parents[arg as usize] = param;
            }
        }
    }
    for value in 0..parents.len() {
        parents[value] = root(&mut parents, VReg(value as u32));
    }
    parents
}

/// The webs again, but a value that an instruction will overwrite counts as part of that instruction's result.
pub(super) fn affinities<G: CodeGenerator>(routine: &Routine<G::Opcode>, webs: &[u32], ranges: &[Range]) -> Vec<u32> {
    let mut affinities = webs.to_vec();
    for (position, inst) in routine.insts.iter().enumerate().rev() {
        let Kind::Compute(opcode) = inst.kind else { continue };
        let (tied, wanted) = (G::form(opcode).tied, affinities[inst.result.index()]);
        if tied == 0 || wanted == inst.result.0 {
            continue;
        }
        let sources = (0..SOURCES).filter(|i| tied >> i & 1 != 0).map(|i| inst.sources[i]);
        let mut dying = sources.filter(|source| ranges[source.index()].end as usize == position);
        if dying.clone().all(|source| webs[source.index()] != wanted)
            && let Some(source) = dying.find(|source| webs[source.index()] == source.0)
        {
            affinities[source.index()] = wanted;
        }
    }
    affinities
}

fn root(parents: &mut [u32], VReg(mut value): VReg) -> u32 {
    while parents[value as usize] != value {
        parents[value as usize] = parents[parents[value as usize] as usize];
        value = parents[value as usize];
    }
    value
}
