//! The node graph front end.
