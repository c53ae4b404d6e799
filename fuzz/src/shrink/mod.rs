//! Makes a failing program as small as it can be while it still fails.

mod module;
mod tape;
mod tidy;

pub use module::shrink_module;
pub(crate) use tape::shrink_tape;
