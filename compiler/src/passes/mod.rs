//! Whole-program optimisation.
