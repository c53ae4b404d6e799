//! Program generators, oracles and shrinking for BVM.
