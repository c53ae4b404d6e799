//! Builds functions, folding constants and merging equal values as it goes.
