//! GLSL text to syntax trees.
