//! Errors and warnings that point at source text.
