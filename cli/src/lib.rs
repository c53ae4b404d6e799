//! The bvm command.
