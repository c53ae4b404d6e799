//! BVM's compiler: node graphs and GLSL to bytecode.
//!
//! A front end drives the `builder` to fill a `Unit`, with functions from the GLSL library linked in. The `passes`
//! then prune it, differentiate it and optimise it, and the verifier has the last word.

mod builder;
mod compile;
mod diagnostic;
mod edit;
mod glsl;
mod graph;
mod options;
mod order;
mod passes;
mod source;
mod stored;
mod syntax;
mod unit;

pub use compile::{Compiled, Error, compile, optimize, select_outputs, specialize};
pub use graph::{Catalog, NodeType};
pub use options::{Loader, Options, Outputs, Source};

use builder::{Builder, Values};
use unit::{Facts, Inline, Intrinsic, Unit};
