//! The meaning of GLSL: type checking, linking and lowering.
