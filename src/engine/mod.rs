//! What happens inside a call.
//!
//! A [`Job`] is cut into tiles of a few hundred samples. A thread takes a tile, gathers its inputs into the planar
//! columns of its [`Worker`], runs the current kernel on them, and scatters the outputs to the caller's memory. The
//! tile never leaves the first-level cache, and which tier or thread took it does not show in the result.

mod job;
mod lattice;
mod memory;
mod pixels;
mod tasks;
mod tiles;
mod vectors;
mod worker;

pub(crate) use job::Job;
pub(crate) use lattice::{Axis, Lattice};
pub(crate) use memory::Strided;
pub(crate) use tasks::run;
pub(crate) use tiles::Tiling;
pub(crate) use worker::Worker;
