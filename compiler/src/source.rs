//! Source files, and spans of their text.
