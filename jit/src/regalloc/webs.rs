//! Groups the values that edges copy into each other. A copy costs nothing if both ends have the same register or slot.

use crate::lir::{Routine, VReg};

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

fn root(parents: &mut [u32], VReg(mut value): VReg) -> u32 {
    while parents[value as usize] != value {
        parents[value as usize] = parents[parents[value as usize] as usize];
        value = parents[value as usize];
    }
    value
}
