//! What bounds the time, memory and stack that checking and lowering GLSL take.

/// The scalars in one value of any type.
pub const MAX_SCALARS: u32 = 1 << 18;
/// The depth of structs and arrays inside each other.
pub const MAX_TYPE_DEPTH: u32 = 32;
/// The functions that share one name.
pub const MAX_OVERLOADS: usize = 256;
/// The scalars that lowering may compute, copy or declare, over the whole program.
pub const MAX_WORK: usize = 1 << 22;
/// The depth of branches and loops in one lowered function. A loop with a `continue` counts twice.
pub const MAX_CONTROL_DEPTH: u32 = 200;
