//! BVM's compiler: node graphs and GLSL to bytecode.

mod builder;
mod diagnostic;
mod glsl;
mod graph;
mod passes;
mod source;
mod syntax;
