//! BVM.
