//! The versions of GLSL.

use std::fmt;

/// The rules that a file is held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// No `#version`: the union of all the others.
    Any,
    /// GLSL ES, such as `Es(300)`.
    Es(u16),
    /// Desktop GLSL, such as `Desktop(330)`.
    Desktop(u16),
}

impl Version {
    /// For [`Version::has`]: what no version of one family has.
    pub const NEVER: u16 = u16::MAX;

    /// Whether it has what came with these versions of ES and of desktop GLSL.
    pub fn has(self, es: u16, desktop: u16) -> bool {
        match self {
            Version::Any => true,
            Version::Es(number) => number >= es,
            Version::Desktop(number) => number >= desktop,
        }
    }

    pub fn is_es(self) -> bool {
        matches!(self, Version::Es(_))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Version::Any => write!(f, "GLSL"),
            Version::Es(number) => write!(f, "GLSL ES {}.{:02}", number / 100, number % 100),
            Version::Desktop(number) => write!(f, "GLSL {}.{:02}", number / 100, number % 100),
        }
    }
}
