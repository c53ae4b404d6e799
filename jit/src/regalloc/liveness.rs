//! Where each value is read, and what each loop needs.
//!
//! A value is live from its definition to its last read, in the order of the code. One that a loop reads from outside
//! counts as read again at the loop's end.

use crate::cost::BUSY_READS;
use crate::lir::{Class, Kind, LabelId, Routine, VReg};

/// An instruction's index.
pub(super) type Position = u32;
pub(super) const NEVER: Position = u32::MAX;

#[derive(Clone, Copy)]
struct Read {
    at: Position,
    next: u32,
}

/// The read that ends every list.
const END: u32 = 0;

#[derive(Clone, Copy, Default)]
pub(super) struct Range {
    pub start: Position,
    pub end: Position,
    first_read: u32,
    last_read: u32,
}

#[derive(Default)]
pub(super) struct LoopNeeds {
    start: Position,
    pub end: Position,
    /// The values from outside that it reads.
    pub invariants: Vec<VReg>,
    /// The most values of each class that it defines and has live at once.
    pub pressure: [u32; Class::ALL.len()],
    pub first_call: Position,
}

pub(super) struct Liveness {
    pub ranges: Vec<Range>,
    /// By the label at its head.
    pub loops: Vec<Option<LoopNeeds>>,
    reads: Vec<Read>,
    label_positions: Vec<Position>,
}

impl Liveness {
    pub fn of<Opcode>(routine: &Routine<Opcode>) -> Liveness {
        let mut liveness = Liveness {
            ranges: vec![Range::default(); routine.vregs.len()],
            loops: routine.labels.iter().map(|_| None).collect(),
            label_positions: vec![0; routine.labels.len()],
            reads: Vec::with_capacity(3 * routine.insts.len()),
        };
        liveness.reads.push(Read { at: NEVER, next: END });
        let loop_ends = routine.loop_ends();
        let mut open: Vec<(LabelId, LoopNeeds)> = Vec::new();
        for (at, inst) in (0..).zip(&routine.insts) {
            inst.sources().for_each(|source| liveness.read(source, at, &mut open));
            if inst.result.is_some() {
                liveness.define(inst.result, at);
            }
            match inst.kind {
                Kind::Label(label) => {
                    liveness.label_positions[label] = at;
                    routine.labels[label].iter().for_each(|&param| liveness.define(param, at));
                    if let Some(end) = loop_ends[label] {
                        // A loop that goes back from inside a later one ends no sooner than that one.
                        open.iter_mut().for_each(|(_, outer)| outer.end = outer.end.max(end));
                        open.push((label, LoopNeeds { start: at, end, first_call: NEVER, ..LoopNeeds::default() }));
                    }
                }
                Kind::Jump(edge) | Kind::Branch(_, edge) => {
                    routine.bindings(edge).for_each(|(_, arg)| liveness.read(arg, at, &mut open));
                }
                Kind::Call(_) => open.iter_mut().for_each(|(_, needs)| needs.first_call = needs.first_call.min(at)),
                _ => {}
            }
            while let Some((label, needs)) = open.pop_if(|(_, needs)| needs.end == at) {
                needs.invariants.iter().for_each(|&value| liveness.read(value, at, &mut []));
                liveness.loops[label] = Some(needs);
            }
        }
        liveness.measure_pressure(routine);
        liveness
    }

    #[inline]
    fn define(&mut self, value: VReg, at: Position) {
        self.ranges[value.index()] = Range { start: at, end: at, first_read: END, last_read: END };
    }

    #[inline]
    fn read(&mut self, value: VReg, at: Position, open: &mut [(LabelId, LoopNeeds)]) {
        let range = &mut self.ranges[value.index()];
        for (_, needs) in open.iter_mut().rev().take_while(|(_, needs)| needs.start > range.end) {
            needs.invariants.push(value);
        }
        let read = self.reads.len() as u32;
        self.reads.push(Read { at, next: END });
        match range.last_read {
            END => range.first_read = read,
            last => self.reads[last as usize].next = read,
        }
        (range.end, range.last_read) = (at, read);
    }

    fn measure_pressure<Opcode>(&mut self, routine: &Routine<Opcode>) {
        if self.loops.iter().all(Option::is_none) {
            return;
        }
        // First the changes at each position, then their running sums.
        let mut live = vec![[0_i32; Class::ALL.len()]; routine.insts.len()];
        for (range, info) in self.ranges.iter().zip(&routine.vregs).filter(|(_, info)| info.home.is_none()) {
            live[range.start as usize][info.class as usize] += 1;
            live[range.end as usize][info.class as usize] -= 1;
        }
        for at in 1..live.len() {
            live[at] = std::array::from_fn(|class| live[at - 1][class] + live[at][class]);
        }
        let mut loops = std::mem::take(&mut self.loops);
        for needs in loops.iter_mut().flatten() {
            let (around, mut at) = (live[needs.start as usize - 1], needs.start);
            while at < needs.end {
                for (most, (count, outer)) in needs.pressure.iter_mut().zip(live[at as usize].into_iter().zip(around)) {
                    *most = (count - outer).max(0).cast_unsigned().max(*most);
                }
                // The code on a way out of the loop does not crowd it.
                let branches = matches!(routine.insts[at as usize].kind, Kind::Branch(..));
                let way_out =
                    branches.then(|| self.leap_after(routine, at)).flatten().filter(|&(_, to)| to > needs.end);
                at = way_out.map_or(at, |(jump, _)| jump) + 1;
            }
        }
        self.loops = loops;
    }

    /// If the straight code after `position` ends in a jump over other code: where the jump is, and where it goes.
    pub fn leap_after<Opcode>(&self, routine: &Routine<Opcode>, position: Position) -> Option<(Position, Position)> {
        let mut rest = (position + 1..).zip(&routine.insts[position as usize + 1..]);
        let (at, inst) = rest.find(|(_, inst)| inst.kind.edge().is_some() || matches!(inst.kind, Kind::Return))?;
        let Kind::Jump(edge) = inst.kind else { return None };
        Some((at, self.label_positions[routine.edges[edge].target])).filter(|&(_, target)| target > at + 1)
    }

    /// How often `value` is still read up to `end`, as far as that tells a busy value from an idle one.
    pub fn reads_until(&self, value: VReg, end: Position) -> usize {
        let first = self.reads[self.ranges[value.index()].first_read as usize];
        let reads = std::iter::successors(Some(first), |read| Some(self.reads[read.next as usize]));
        reads.take(BUSY_READS).take_while(|read| read.at <= end).count()
    }

    /// The first read of `value` after `position`, which must not go down from one call to the next.
    #[inline]
    pub fn next_read(&mut self, value: VReg, position: Position) -> Position {
        let cursor = &mut self.ranges[value.index()].first_read;
        while self.reads[*cursor as usize].at <= position {
            *cursor = self.reads[*cursor as usize].next;
        }
        self.reads[*cursor as usize].at
    }
}
