//! Turns copies that happen all at once into a sequence.

use hashbrown::HashMap;

use crate::generator::{CodeGenerator, Operand, RegSet};
use crate::layout::{Address, STASH};
use crate::lir::Class;

#[derive(Clone, Copy)]
pub(super) struct Transport {
    pub class: Class,
    pub to: Operand,
    pub from: Operand,
}

/// `occupied` are the registers that must hold their values afterwards. No two copies have the same destination.
pub(super) fn emit_parallel<G: CodeGenerator>(generator: &mut G, mut copies: Vec<Transport>, occupied: RegSet) {
    // Copies into memory go first, while the registers that are yet to be written can serve as go-betweens.
    copies.sort_by_key(|copy| copy.to.register().is_some());
    let destinations: RegSet = copies.iter().filter_map(|copy| copy.to.register()).collect();
    let mut sequence = Sequence {
        generator,
        unwritten: copies.iter().map(|&copy| (copy.to, copy)).collect(),
        readers: HashMap::new(),
        idle: G::REGISTERS.without(occupied.without(destinations)),
    };
    copies.iter().for_each(|copy| sequence.add_reader(copy.from));
    copies.iter().for_each(|copy| sequence.unwind(copy.to));

    // Only cycles are left. Setting one value aside opens its cycle, which unwinds before the next is opened.
    for copy in copies {
        let Some(waiting) = sequence.unwritten.get_mut(&copy.to) else { continue };
        let aside = sequence.idle.of_class(copy.class).first().map_or(Operand::Memory(STASH[0]), Operand::Reg);
        waiting.from = aside;
        sequence.add_reader(aside);
        sequence.emit(Transport { to: aside, ..copy });
        sequence.unwind(copy.from);
        aside.register().into_iter().for_each(|reg| sequence.idle.insert(reg));
    }
}

struct Sequence<'a, G> {
    generator: &'a mut G,
    /// The copies that are still to do, by destination.
    unwritten: HashMap<Operand, Transport>,
    /// How many of them read each place.
    readers: HashMap<Operand, u32>,
    /// Registers whose present values nothing needs.
    idle: RegSet,
}

impl<G: CodeGenerator> Sequence<'_, G> {
    fn add_reader(&mut self, place: Operand) {
        *self.readers.entry(place).or_default() += 1;
        place.register().into_iter().for_each(|reg| self.idle.remove(reg));
    }

    /// Writes `place` if nothing has yet to read it, then the place that it was copied from, and so on.
    fn unwind(&mut self, mut place: Operand) {
        while self.readers.get(&place).is_none_or(|&readers| readers == 0)
            && let Some(copy) = self.unwritten.remove(&place)
        {
            self.emit(copy);
            place = copy.from;
        }
    }

    fn emit(&mut self, Transport { class, to, from }: Transport) {
        match (to, from) {
            (Operand::Reg(to), Operand::Reg(from)) => self.generator.copy(to, from),
            (Operand::Reg(to), Operand::Memory(from)) => self.generator.load(to, from),
            (Operand::Memory(to), Operand::Reg(from)) => self.generator.store(to, from),
            (Operand::Memory(to), Operand::Memory(from)) => self.copy_memory(class, to, from),
            (Operand::Absent, _) | (_, Operand::Absent) => unreachable!("a copy has two ends"),
        }
        self.readers.entry(from).and_modify(|readers| *readers -= 1);
        to.register().into_iter().for_each(|reg| self.idle.remove(reg));
    }

    fn copy_memory(&mut self, class: Class, to: Address, from: Address) {
        let idle = self.idle.of_class(class).first();
        let reg = idle.or(G::REGISTERS.of_class(class).first()).expect("a class in use has registers");
        if idle.is_none() {
            self.generator.store(STASH[1], reg);
        }
        self.generator.load(reg, from);
        self.generator.store(to, reg);
        if idle.is_none() {
            self.generator.load(reg, STASH[1]);
        }
    }
}
