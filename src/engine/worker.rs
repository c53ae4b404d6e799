//! One thread's memory, and its part in the switch of tier.

use std::time::{Duration, Instant};

use bvm_vm::{Cancelled, Column, Kernel, Workspace};
use bytemuck::Zeroable;

use super::tiles::Tile;
use super::{Job, Strided, pixels};
use crate::Program;
use crate::tiering::Stage;

/// What one thread evaluates in. It is kept from call to call, and so is the work that only depends on parameters.
// Workers lie side by side, and must not share a cache line.
#[repr(align(128))]
pub(crate) struct Worker {
    pub(super) workspace: Workspace,
    /// Room to convert pixels in.
    pub(super) spare: Vec<Column>,
    /// For each output, the sums of its pixels' samples so far.
    pub(super) sums: Vec<[Column; 4]>,
    /// The least and greatest value of each output so far, or nothing if the call does not want them.
    pub ranges: Vec<[f32; 2]>,
    /// The kernel that the scratch memory is prepared for.
    prepared: Option<Stage>,
    /// How many lanes of the input columns hold the job's constant inputs.
    held_lanes: usize,
    /// The tile whose coordinates the input columns hold.
    pub(super) last_tile: Option<Tile>,
}

/// What one thread has interpreted of the current call.
#[derive(Default)]
pub(super) struct Pace {
    spent: Duration,
    runs: usize,
}

impl Worker {
    /// A range that any value widens.
    pub const EMPTY_RANGE: [f32; 2] = [f32::INFINITY, f32::NEG_INFINITY];

    pub fn new(program: &Program) -> Worker {
        let interface = program.interface();
        let columns = |count| vec![Column::zeroed(); count];
        let (inputs, outputs) = (columns(interface.inputs.defaults.len()), columns(interface.outputs.defaults.len()));
        let workspace = Workspace { inputs, outputs, scratch: Vec::new() };
        let (spare, sums, ranges) = Default::default();
        Worker { workspace, spare, sums, ranges, prepared: None, held_lanes: 0, last_tile: None }
    }

    /// Drops what was worked out from the parameters, textures and constant inputs.
    pub fn forget(&mut self) {
        (self.prepared, self.held_lanes, self.last_tile) = (None, 0, None);
    }

    /// Picks the kernel for the next run, compiling it if the time has come, and makes it ready.
    #[inline(always)]
    pub(super) fn prepare<'a>(
        &mut self,
        job: &Job<'a>,
        pace: &Pace,
        runs_left: impl FnOnce() -> usize,
    ) -> Result<&'a dyn Kernel, Cancelled> {
        let (kernel, stage) = job.program.tiering().kernel(job.program.module(), pace.spent, || {
            pace.spent.as_secs_f64() * runs_left() as f64 / pace.runs as f64
        });
        if self.prepared != Some(stage) {
            self.forget();
            kernel.prepare(&job.bindings, &mut self.workspace)?;
            self.prepared = Some(stage);
        }
        Ok(kernel)
    }

    /// Sees that the constant inputs are filled for `count` samples.
    #[inline(always)]
    pub(super) fn hold_inputs(&mut self, job: &Job, count: usize) {
        if self.held_lanes < count {
            let slots = self.workspace.inputs.iter_mut().zip(job.held).zip(&job.program.interface().is_read);
            slots.filter(|(_, is_read)| **is_read).for_each(|((column, &word), _)| column.0[..count].fill(word));
        }
        self.held_lanes = count;
    }

    #[inline(always)]
    pub(super) fn run(
        &mut self,
        job: &Job,
        kernel: &dyn Kernel,
        count: usize,
        pace: &mut Pace,
    ) -> Result<(), Cancelled> {
        if self.prepared != Some(Stage::Warming) {
            return kernel.run(&job.bindings, &mut self.workspace, count);
        }
        let start = Instant::now();
        let result = kernel.run(&job.bindings, &mut self.workspace, count);
        let elapsed = start.elapsed();
        job.program.tiering().warm(elapsed);
        *pace = Pace { spent: pace.spent + elapsed, runs: pace.runs + 1 };
        result
    }

    #[inline(always)]
    pub(super) fn widen_ranges(&mut self, outputs: &[Strided], count: usize) {
        for (range, output) in self.ranges.iter_mut().zip(outputs) {
            for Column(words) in &self.workspace.outputs[output.slot..][..output.slots] {
                widen(range, &words[..count], output);
            }
        }
    }
}

/// Keeps several running ranges, so that the loop vectorises. Comparisons with NaN fail, which skips it.
fn widen(range: &mut [f32; 2], words: &[u32], output: &Strided) {
    const WAYS: usize = 16;
    let (mut least, mut greatest) = ([range[0]; WAYS], [range[1]; WAYS]);
    let mut include = |words: &[u32]| {
        for ((least, greatest), &word) in least.iter_mut().zip(&mut greatest).zip(words) {
            let value = pixels::to_float(output.scalar, word);
            *least = if value < *least { value } else { *least };
            *greatest = if value > *greatest { value } else { *greatest };
        }
    };
    let (chunks, rest) = words.as_chunks::<WAYS>();
    chunks.iter().for_each(|chunk| include(chunk));
    include(rest);
    *range = [least.into_iter().fold(range[0], f32::min), greatest.into_iter().fold(range[1], f32::max)];
}
