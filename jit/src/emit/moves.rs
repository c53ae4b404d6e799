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
    let mut unused = G::REGISTERS.without(occupied);
    for copy in &pending {
        if let Operand::Reg(reg) = copy.from {
            unused.remove(reg);
        }
    }
    while let Some(&last) = pending.last() {
        let is_ready = |copy: &Copy| pending.iter().all(|other| other.from != copy.to);
        if let Some(ready) = pending.iter().rposition(is_ready) {
            emit_copy(generator, pending.remove(ready), unused);
            continue;
        }
        // Only cycles are left. Setting one value aside opens its cycle, which unwinds before the next is opened.
        let aside = unused.of_class(last.class).iter().nth(1).map_or(Operand::Memory(STASH[0]), Operand::Reg);
        emit_copy(generator, Copy { to: aside, ..last }, unused);
        pending.pop();
        pending.push(Copy { from: aside, ..last });
    }
}

fn emit_copy<G: CodeGenerator>(generator: &mut G, Copy { class, to, from }: Copy, unused: RegSet) {
    match (to, from) {
        (Operand::Reg(to), Operand::Reg(from)) => generator.copy(to, from),
        (Operand::Reg(to), Operand::Memory(from)) => generator.load(to, from),
        (Operand::Memory(to), Operand::Reg(from)) => generator.store(to, from),
        (Operand::Memory(to), Operand::Memory(from)) => match unused.of_class(class).first() {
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
