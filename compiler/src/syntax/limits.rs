//! What bounds the time, memory and stack that reading GLSL takes.

/// The depth of a syntax tree, of nested macro arguments, and of an expression in `#if`.
pub const MAX_NESTING: u32 = 256;
/// The tokens that one file, its includes and its macros may produce.
pub const MAX_TOKENS: usize = 4_000_000;
/// The depth of `#include`.
pub const MAX_INCLUDE_DEPTH: usize = 64;
/// The number of times that one file and its includes may use `#include`.
pub const MAX_INCLUDES: usize = 10_000;
/// The length of a name or number, in bytes. It is that of GLSL ES.
pub const MAX_TOKEN_BYTES: usize = 1024;

/// The message for a limit on depth. `subject` includes its verb.
pub fn too_deep(subject: &str, limit: impl std::fmt::Display) -> String {
    format!("{subject} nested deeper than the limit of {limit} levels")
}
