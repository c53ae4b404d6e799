//! The same bits everywhere: on random programs, on programs that once failed, and against stored hashes.

mod catching;
mod files;
mod random;
