//! Gives each spilled value a slot in the frame. Slots are reused, and the members of a web share one where they can.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;

use super::liveness::{Position, Range};

/// Returns the slot of each value that is `spilled`, and the number of slots.
pub(super) fn assign(spilled: &[bool], ranges: &[Range], webs: &[u32]) -> (Vec<Option<u32>>, u32) {
    let mut values: Vec<usize> = (0..spilled.len()).filter(|&value| spilled[value]).collect();
    values.sort_unstable_by_key(|&value| (ranges[value].start, value));
    let mut shared: HashMap<u32, Shared> = HashMap::with_capacity(values.len());
    for &value in &values {
        let web = shared.entry(webs[value]).or_default();
        web.end = web.end.max(ranges[value].end);
    }

    let mut frame = Frame::default();
    let mut slots = vec![None; spilled.len()];
    for value in values {
        let (Range { start, end, .. }, web) = (ranges[value], shared.entry(webs[value]).or_default());
        slots[value] = Some(if web.taken_until <= start {
            web.taken_until = end.max(start + 1);
            *web.slot.get_or_insert_with(|| frame.take(start, web.end))
        } else {
            frame.take(start, end)
        });
    }
    (slots, frame.size)
}

/// The slot that a web holds from its first spilled member to its last.
#[derive(Default)]
struct Shared {
    slot: Option<u32>,
    end: Position,
    taken_until: Position,
}

#[derive(Default)]
struct Frame {
    size: u32,
    free: Vec<u32>,
    taken: BinaryHeap<Reverse<(Position, u32)>>,
}

impl Frame {
    fn take(&mut self, start: Position, end: Position) -> u32 {
        while let Some(&Reverse((_, slot))) = self.taken.peek().filter(|Reverse((until, _))| *until < start) {
            self.free.push(slot);
            self.taken.pop();
        }
        let slot = self.free.pop().unwrap_or_else(|| {
            self.size += 1;
            self.size - 1
        });
        self.taken.push(Reverse((end, slot)));
        slot
    }
}
