//! Turns copies that happen all at once into a sequence.

use crate::generator::{CodeGenerator, Operand, Reg, RegSet};
use crate::layout::{Address, STASH};
use crate::lir::Class;

#[derive(Clone, Copy)]
pub(super) struct Copy {
    pub class: Class,
    pub to: Operand,
    pub from: Operand,
}

/// `occupied` are the registers that must hold their values afterwards.
pub(super) fn emit_parallel<G: CodeGenerator>(generator: &mut G, mut pending: Vec<Copy>, occupied: RegSet) {
    // Copies into memory go first, while the registers that are yet to be written can serve as go-betweens.
    pending.sort_by_key(|copy| matches!(copy.to, Operand::Memory(_)));
    while let Some(&last) = pending.last() {
        let is_ready = |copy: &Copy| pending.iter().all(|other| other.from != copy.to);
        let copy = match pending.iter().rposition(is_ready) {
            Some(ready) => pending.remove(ready),
            None => {
                // Only cycles are left. Setting one value aside opens its cycle, which unwinds before the next opens.
                let spare = unused::<G>(&pending, occupied).of_class(last.class).first();
                let aside = spare.map_or(Operand::Memory(STASH[0]), Operand::Reg);
                *pending.last_mut().expect("it was just seen") = Copy { from: aside, ..last };
                Copy { to: aside, ..last }
            }
        };
        emit_copy(generator, copy, || unused::<G>(&pending, occupied));
    }
}

/// The registers whose present values nothing needs.
fn unused<G: CodeGenerator>(pending: &[Copy], occupied: RegSet) -> RegSet {
    let among = |end: fn(&Copy) -> Operand| pending.iter().filter_map(|copy| end(copy).register()).collect::<RegSet>();
    G::REGISTERS.without(occupied.without(among(|copy| copy.to))).without(among(|copy| copy.from))
}

fn emit_copy<G: CodeGenerator>(generator: &mut G, Copy { class, to, from }: Copy, unused: impl FnOnce() -> RegSet) {
    match (to, from) {
        (Operand::Reg(to), Operand::Reg(from)) => generator.copy(to, from),
        (Operand::Reg(to), Operand::Memory(from)) => generator.load(to, from),
        (Operand::Memory(to), Operand::Reg(from)) => generator.store(to, from),
        (Operand::Memory(to), Operand::Memory(from)) => match unused().of_class(class).first() {
            Some(reg) => copy_through(generator, reg, to, from),
            None => {
                let borrowed = G::REGISTERS.of_class(class).first().expect("a class in use has registers");
                generator.store(STASH[1], borrowed);
                copy_through(generator, borrowed, to, from);
                generator.load(borrowed, STASH[1]);
            }
        },
        (Operand::Absent, _) | (_, Operand::Absent) => unreachable!("a copy has two ends"),
    }
}

fn copy_through<G: CodeGenerator>(generator: &mut G, reg: Reg, to: Address, from: Address) {
    generator.load(reg, from);
    generator.store(to, reg);
}
