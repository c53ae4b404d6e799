//! What BVM's bytecode is and means.

mod exact;
mod ir;
mod kernel;
mod op;
mod uniformity;

pub use ir::*;
pub use kernel::{Bindings, Cancelled, Column, Kernel, TILE, Workspace};
pub use op::{CANONICAL_NAN, Op};
pub use uniformity::{FunctionUniformity, Spread, Uniformity};
