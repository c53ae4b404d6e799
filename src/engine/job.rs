//! One call, and what is done for each of its tiles.

use std::sync::atomic::Ordering::Relaxed;

use bvm_vm::{Bindings, Cancelled, Column};
use bytemuck::Zeroable;

use super::tiles::Tile;
use super::worker::Pace;
use super::{Lattice, Strided, Tiling, Worker, pixels};
use crate::Program;

/// A call whose arguments have been checked. The memory behind its columns is borrowed for as long as it lives, and
/// holds every sample of its tiling.
pub(crate) struct Job<'a> {
    pub program: &'a Program,
    pub bindings: Bindings<'a>,
    /// The word of each input slot that nothing else fills.
    pub held: &'a [u32],
    pub tiling: Tiling,
    pub lattice: Option<&'a Lattice>,
    /// The slot that takes the sample's index, the index of the first sample, and its change from row to row.
    pub numbering: Option<(usize, u32, u32)>,
    pub inputs: &'a [Strided],
    pub outputs: &'a [Strided],
}

impl Job<'_> {
    /// Evaluates one tile. No two threads may be given the same.
    #[allow(unsafe_code)]
    #[inline(always)]
    pub(super) fn evaluate(
        &self,
        tile: &Tile,
        tiles_left: usize,
        worker: &mut Worker,
        pace: &mut Pace,
    ) -> Result<(), Cancelled> {
        if self.bindings.cancel.load(Relaxed) {
            return Err(Cancelled);
        }
        let passes = self.lattice.map_or(1, |lattice| lattice.supersample.pow(2));
        for pass in 0..passes {
            let kernel = worker.prepare(self, pace, || tiles_left.saturating_mul(passes) - pass)?;
            self.generate_inputs(tile, pass, passes, worker);
            for input in self.inputs {
                // SAFETY: the job's memory holds the tile, and tiles do not overlap.
                unsafe { input.gather(tile, &mut worker.workspace.inputs) };
            }
            worker.run(self, kernel, tile.len(), pace)?;
            for (position, output) in self.outputs.iter().enumerate() {
                if output.is_rgba {
                    self.write_pixels(position, tile, pass, passes, worker);
                } else {
                    // SAFETY: as above.
                    unsafe { output.scatter(tile, &worker.workspace.outputs) };
                }
            }
            worker.widen_ranges(self.outputs, tile.len());
        }
        Ok(())
    }

    #[inline(always)]
    fn generate_inputs(&self, tile: &Tile, pass: usize, passes: usize, worker: &mut Worker) {
        worker.hold_inputs(self, tile.len());
        let columns = &mut worker.workspace.inputs;
        if let Some(lattice) = self.lattice {
            let is_level = worker.last_tile.replace(*tile).is_some_and(|last| last.is_level_with(tile));
            lattice.fill(*tile, pass, is_level && passes == 1, columns);
        }
        if let Some((slot, first, row_step)) = self.numbering {
            number_samples(tile, first, row_step, &mut columns[slot]);
        }
    }

    /// Adds one pass to the pixels of the output at `position`, and stores them after the last.
    #[allow(unsafe_code)]
    fn write_pixels(&self, position: usize, tile: &Tile, pass: usize, passes: usize, worker: &mut Worker) {
        let (output, discarded) = (&self.outputs[position], self.program.interface().discarded_slot);
        let mut channels = pixels::channels(output, &worker.workspace.outputs, discarded, &mut worker.spare);
        if passes > 1 {
            worker.sums.resize(self.outputs.len(), Zeroable::zeroed());
            channels = pixels::accumulate(&mut worker.sums[position], channels, pass, passes);
        }
        if pass + 1 == passes {
            // SAFETY: the job's memory holds the tile, tiles do not overlap, and pixels are four adjacent words.
            unsafe { output.scatter_packed(tile, channels) };
        }
    }
}

fn number_samples(tile: &Tile, first: u32, row_step: u32, Column(words): &mut Column) {
    tile.for_each_run(|run| {
        let start = first.wrapping_add(row_step.wrapping_mul(run.y as u32)).wrapping_add(run.x as u32);
        (0..).zip(&mut words[run.lane..][..run.len]).for_each(|(i, word)| *word = start.wrapping_add(i));
    });
}
