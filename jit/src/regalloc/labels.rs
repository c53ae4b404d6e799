//! Decides what is in each register at a label, and which copies each edge needs to get there.

use std::cmp::Reverse;

use super::liveness::{LoopNeeds, NEVER};
use super::{Allocator, Holders, Move, Place, Step};
use crate::cost::parameter_registers;
use crate::generator::{CodeGenerator, Reg, RegSet};
use crate::lir::{Class, EdgeId, LabelId, VReg};

/// A forward edge, and the registers as it leaves them.
#[derive(Clone)]
pub(super) struct Arrival {
    edge: EdgeId,
    holders: Holders,
}

impl<G: CodeGenerator> Allocator<'_, G> {
    pub(super) fn leave_by(&mut self, edge: EdgeId) {
        let (routine, holders) = (self.routine, self.holders);
        let target = routine.edges[edge].target;
        match self.heads[target].as_deref().copied() {
            Some(expected) => self.connect(edge, &holders, &expected),
            None => self.arrivals[target].push(Arrival { edge, holders }),
        }
        routine.bindings(edge).for_each(|(_, arg)| self.move_past_read(arg));
    }

    pub(super) fn arrive_at(&mut self, label: LabelId) {
        let arrivals = std::mem::take(&mut self.arrivals[label]);
        self.release_all();
        match self.liveness.loops[label].take() {
            Some(needs) => {
                self.enter_loop(label, &needs, &arrivals);
                self.heads[label] = Some(Box::new(self.holders));
                let params = &self.routine.labels[label];
                self.reserved = params.iter().filter_map(|&param| self.register_of(param)).collect();
                for &param in params {
                    let (web, reg) = (self.webs[param.index()] as usize, self.register_of(param));
                    (self.web_registers[web], self.webs_in_memory[web]) = (reg, reg.is_none());
                }
            }
            None => self.merge(label, &arrivals),
        }
        for &value in &self.routine.labels[label] {
            match self.register_of(value) {
                Some(reg) => self.steps.push(Step::Param { reg, value }),
                None => self.read_from_memory(value),
            }
        }
        let expected = self.holders;
        arrivals.iter().for_each(|arrival| self.connect(arrival.edge, &arrival.holders, &expected));
    }

    /// Keeps the values that every edge has in registers. They stay where the last has them, as it falls through.
    fn merge(&mut self, label: LabelId, arrivals: &[Arrival]) {
        let Some((Arrival { holders: last, .. }, others)) = arrivals.split_last() else { return };
        for reg in G::REGISTERS.iter() {
            let value = last[reg.index()];
            let everywhere = || others.iter().all(|other| other.holders.contains(&value));
            if value.is_some() && self.next_read(value) != NEVER && everywhere() {
                self.assign(reg, value);
            }
        }
        let routine = self.routine;
        let is_constant = |arg: VReg| arg.is_some() && routine.info(arg).home.is_some();
        let wanted = routine.labels[label].iter().enumerate().filter_map(|(position, &param)| {
            let args = || arrivals.iter().rev().map(|it| (routine.edges[it.edge].args[position], &it.holders));
            let reg = args().find_map(|(arg, holders)| Self::find(holders, arg));
            (reg.is_some() || args().any(|(arg, _)| is_constant(arg))).then_some((param, reg))
        });
        self.assign_all(wanted.collect());
    }

    /// Gives the registers to the loop's own values first, then to what it reads, then to what only lives through it.
    fn enter_loop(&mut self, label: LabelId, needs: &LoopNeeds, arrivals: &[Arrival]) {
        let (routine, Some(Arrival { edge, holders: before, .. })) = (self.routine, arrivals.last()) else { return };
        let mut wanted = Vec::new();
        for class in Class::ALL {
            let registers = G::REGISTERS.of_class(class);
            let mut by_need = |values: &mut dyn Iterator<Item = (VReg, VReg)>| {
                let of_class = values.filter(|&(value, _)| routine.info(value).class == class);
                let mut need = |value| (Reverse(self.liveness.reads_until(value, needs.end)), self.next_read(value));
                let mut values: Vec<_> = of_class.map(|(value, from)| (need(value), value, from)).collect();
                values.retain(|&((_, first_read), ..)| first_read < needs.first_call);
                values.sort_unstable();
                values.into_iter().map(|(_, value, from)| (value, Self::find(before, from)))
            };
            let args = routine.edges[*edge].args.iter().copied();
            let params = by_need(&mut routine.labels[label].iter().copied().zip(args));
            let invariants = by_need(&mut needs.invariants.iter().map(|&value| (value, value)));
            let held = registers.iter().map(|reg| before[reg.index()]).filter(|value| value.is_some());
            let bystanders = by_need(&mut held.filter(|value| !needs.invariants.contains(value)).map(|v| (v, v)));

            let pressure = needs.pressure[class as usize];
            let spare = registers.len().saturating_sub(pressure + 1);
            let outsiders = invariants.chain(bystanders).filter(|_| needs.first_call == NEVER).take(spare as usize);
            wanted.extend(outsiders.chain(params.take(parameter_registers(registers.len(), pressure))));
        }
        self.assign_all(wanted);
    }

    /// Gives each value the register that it asks for if that is free, or else any that is.
    fn assign_all(&mut self, mut wanted: Vec<(VReg, Option<Reg>)>) {
        wanted.retain(|&(value, reg)| {
            let granted = reg.filter(|&reg| self.free.contains(reg));
            granted.inspect(|&reg| self.assign(reg, value)).is_none()
        });
        for (value, _) in wanted {
            if self.free.of_class(self.routine.info(value).class).len() > 0 {
                let reg = self.vacate_for(value, RegSet::default());
                self.assign(reg, value);
            }
        }
    }

    fn find(holders: &Holders, value: VReg) -> Option<Reg> {
        G::REGISTERS.iter().find(|reg| holders[reg.index()] == value).filter(|_| value.is_some())
    }

    /// Records the copies that take an edge from the registers that it has to those that its target expects.
    fn connect(&mut self, edge: EdgeId, have: &Holders, expected: &Holders) {
        let routine = self.routine;
        let params = &routine.labels[routine.edges[edge].target];
        let place = |holders, value| Self::find(holders, value).map_or(Place::Memory(value), Place::Reg);
        let kept = G::REGISTERS.iter().map(|reg| (Place::Reg(reg), expected[reg.index()], have[reg.index()]));
        let kept = kept.filter(|(_, value, held)| value.is_some() && value != held && !params.contains(value));
        let bound = routine.bindings(edge).map(|(param, arg)| (place(expected, param), arg));
        for (to, value) in kept.map(|(to, value, _)| (to, value)).chain(bound) {
            let from = place(have, value);
            if from == Place::Memory(value) {
                self.read_from_memory(value);
            }
            if to != from {
                self.transfers[edge].moves.push(Move { class: routine.info(value).class, to, from });
            }
        }
        self.transfers[edge].occupied = G::REGISTERS.iter().filter(|reg| expected[reg.index()].is_some()).collect();
    }
}
