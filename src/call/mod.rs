//! Evaluates a program on the caller's memory.

mod grid;
mod render;
mod settings;

use std::borrow::Borrow;
use std::fmt;
use std::ops::Range;

use bvm_vm::Bindings;

pub use grid::Grid;
pub use render::{Frame, Rect};

use crate::cancel::Stop;
use crate::columns::Memory;
use crate::engine::{self, Job, Lattice, Strided, Tiling, Worker};
use crate::interface::{Binding, Ports};
use crate::{Error, Input, Kind, Output, Program, Result, Texture};

/// A program with its column names resolved, its parameters and textures, and the memory to run in.
///
/// Keep it and evaluate again and again: after the first time, that allocates nothing. To evaluate from several
/// threads at once, give each a clone. Clones share the program's machine code, but not their [`Canceller`].
///
/// [`Canceller`]: crate::Canceller
pub struct Call {
    program: Program,
    inputs: Vec<Binding>,
    outputs: Vec<Binding>,
    values: Values,
    textures: Vec<Option<Texture>>,
    /// The first input slot that is read, has no default and was not given.
    missing_slot: Option<usize>,
    threads: usize,
    stop: Stop,
    workers: Vec<Worker>,
    buffers: Buffers,
}

/// The values that hold for all samples.
#[derive(Clone, Default)]
struct Values {
    parameters: Slots,
    inputs: Slots,
}

#[derive(Clone, Default)]
struct Slots {
    words: Vec<u32>,
    /// Whether the caller supplies each, so that nothing is filled in over it.
    is_given: Vec<bool>,
}

impl Slots {
    fn defaults(ports: &Ports) -> Slots {
        Slots { words: ports.defaults.clone(), is_given: vec![false; ports.defaults.len()] }
    }

    fn copy_from(&mut self, other: &Slots) {
        self.words.clone_from(&other.words);
        self.is_given.clone_from(&other.is_given);
    }

    /// Writes as many of `words` as fit, to the slots that the caller does not supply.
    fn suggest(&mut self, slots: Range<usize>, words: impl IntoIterator<Item = u32>) {
        slots.zip(words).filter(|&(slot, _)| !self.is_given[slot]).for_each(|(slot, word)| self.words[slot] = word);
    }

    /// Suggests the footprint of an upright rectangle.
    fn suggest_footprints(&mut self, [along_x, along_y]: [Range<usize>; 2], [width, height]: [f32; 2]) {
        self.suggest(along_x, [width.to_bits(), 0]);
        self.suggest(along_y, [0, height.to_bits()]);
    }
}

/// What one evaluation builds. It is kept only for its allocations.
#[derive(Default)]
struct Buffers {
    inputs: Vec<Strided>,
    outputs: Vec<Strided>,
    texture_table: Vec<&'static [u32]>,
    lattice: Lattice,
    /// The call's values, with what a grid or a frame fills in.
    staged: Values,
}

impl Call {
    pub(crate) fn new(program: Program, inputs: &[&str], outputs: &[&str]) -> Result<Call> {
        let interface = program.interface();
        let bind =
            |ports: &Ports, names: &[&str]| names.iter().map(|name| ports.bind(name)).collect::<Result<Vec<_>>>();
        let (inputs, outputs) = (bind(&interface.inputs, inputs)?, bind(&interface.outputs, outputs)?);
        let mut values =
            Values { parameters: Slots::defaults(&interface.parameters), inputs: Slots::defaults(&interface.inputs) };
        for input in &inputs {
            let is_given = &mut values.inputs.is_given[input.slots.clone()];
            if is_given.contains(&true) {
                return Err(input.mismatch("is given twice"));
            }
            is_given.fill(true);
        }
        let (textures, workers) = (vec![None; program.textures().len()], vec![Worker::new(&program)]);
        let (stop, buffers) = Default::default();
        let mut call =
            Call { program, inputs, outputs, values, textures, missing_slot: None, threads: 0, stop, workers, buffers };
        call.find_missing_input();
        Ok(call)
    }

    /// The program that it evaluates.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Evaluates `count` samples. The columns come in the order in which [`Program::call`] named them.
    ///
    /// Any other input has the value that it was [set](Call::set) to, or else its default.
    #[inline]
    pub fn eval(&mut self, count: usize, inputs: &[Input], outputs: &mut [Output]) -> Result<()> {
        self.check_inputs()?;
        resolve(Kind::Input, &self.inputs, inputs.iter().map(|input| &input.0), count, &mut self.buffers.inputs)?;
        resolve(Kind::Output, &self.outputs, outputs.iter().map(|output| &output.0), count, &mut self.buffers.outputs)?;
        self.run(Tiling::List(count), Some((0, 0)))
    }

    fn find_missing_input(&mut self) {
        let (interface, is_given) = (self.program.interface(), &self.values.inputs.is_given);
        let required = interface.inputs.iter().filter(|(port, _)| port.is_required());
        let mut slots = required.flat_map(|(_, slots)| slots);
        self.missing_slot = slots.find(|&slot| interface.is_read[slot] && !is_given[slot]);
    }

    #[inline(always)]
    fn check_inputs(&self) -> Result<()> {
        match self.missing_slot {
            None => Ok(()),
            Some(slot) => Err(Error::Missing {
                kind: Kind::Input,
                name: self.program.interface().inputs.owner(slot).name.clone(),
            }),
        }
    }

    fn forget_prepared(&mut self) {
        self.workers.iter_mut().for_each(Worker::forget);
    }

    /// Readies the lattice and the staged values for a grid or a frame to fill in.
    fn stage(&mut self, supersample: usize) {
        self.buffers.lattice.reset(supersample);
        self.buffers.staged.parameters.copy_from(&self.values.parameters);
        self.buffers.staged.inputs.copy_from(&self.values.inputs);
    }

    /// Runs a grid or a frame.
    fn run_staged(&mut self, width: usize, height: usize, numbering: Option<(u32, u32)>) -> Result<()> {
        let is_read = &self.program.interface().is_read;
        self.buffers.lattice.slots.retain(|&(slot, _)| is_read[slot]);
        self.forget_prepared();
        let result = self.run(Tiling::picture(width, height), numbering);
        self.forget_prepared();
        result
    }

    /// Runs on the columns that have just been resolved. `numbering` is the index of the first sample, and its change
    /// from row to row.
    fn run(&mut self, tiling: Tiling, numbering: Option<(u32, u32)>) -> Result<()> {
        let Call { program, textures, threads, stop, workers, buffers, .. } = self;
        let (values, lattice) = match tiling {
            Tiling::List(_) => (&self.values, None),
            Tiling::Picture { .. } => (&buffers.staged, Some(&buffers.lattice)),
        };
        let index_slot = program.interface().index_slot.filter(|&slot| !values.inputs.is_given[slot]);
        with_texture_table(program, textures, &mut buffers.texture_table, |textures| {
            stop.guard(|cancel| {
                let job = Job {
                    program,
                    bindings: Bindings { parameters: &values.parameters.words, textures, cancel },
                    held: &values.inputs.words,
                    tiling,
                    lattice,
                    numbering: index_slot.zip(numbering).map(|(slot, (first, step))| (slot, first, step)),
                    inputs: &buffers.inputs,
                    outputs: &buffers.outputs,
                };
                engine::run(&job, workers, *threads)
            })
        })
    }
}

#[inline(always)]
fn resolve(
    kind: Kind,
    bindings: &[Binding],
    columns: impl ExactSizeIterator<Item = impl Borrow<Memory>>,
    count: usize,
    resolved: &mut Vec<Strided>,
) -> Result<()> {
    if columns.len() != bindings.len() {
        let (named, given) = (bindings.len(), columns.len());
        return Err(Error::Invalid(format!("the call takes {named} {kind} column(s), but was given {given}")));
    }
    resolved.clear();
    for (binding, column) in bindings.iter().zip(columns) {
        column.borrow().resolve(binding, count, resolved)?;
    }
    Ok(())
}

/// Lends `work` the words of every texture, in the allocation of `spare`.
#[inline(always)]
fn with_texture_table(
    program: &Program,
    textures: &[Option<Texture>],
    spare: &mut Vec<&'static [u32]>,
    work: impl FnOnce(&[&[u32]]) -> Result<()>,
) -> Result<()> {
    let mut table = Vec::new();
    if !textures.is_empty() {
        if let Some(unbound) = textures.iter().position(Option::is_none) {
            return Err(Error::Missing { kind: Kind::Texture, name: program.textures()[unbound].name.clone() });
        }
        table = std::mem::take(spare);
        table.extend(textures.iter().flatten().map(Texture::words));
    }
    let result = work(&table);
    if !textures.is_empty() {
        // Collecting in place ends the borrows and keeps the allocation.
        *spare = table.into_iter().map(|_| &[][..]).take(0).collect();
    }
    result
}

impl Clone for Call {
    fn clone(&self) -> Call {
        let mut stop = Stop::default();
        stop.timeout = self.stop.timeout;
        Call {
            program: self.program.clone(),
            inputs: self.inputs.clone(),
            outputs: self.outputs.clone(),
            values: self.values.clone(),
            textures: self.textures.clone(),
            stop,
            workers: vec![Worker::new(&self.program)],
            buffers: Buffers::default(),
            ..*self
        }
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Call").field("inputs", &self.inputs).field("outputs", &self.outputs).finish_non_exhaustive()
    }
}
