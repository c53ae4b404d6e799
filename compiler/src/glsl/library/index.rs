//! The index that the build script makes, and who may call what it lists.

use std::ops::Range;

use crate::Inline;
use crate::glsl::program::Stage::{self, Fragment, Vertex};
use crate::syntax::Version;

include!(concat!(env!("OUT_DIR"), "/library.rs"));

/// A name, with ranges of [`NAMES`], [`HEADERS`] and [`ITEMS`].
pub(super) struct Entry {
    pub name: [u32; 2],
    /// A prototype of each overload; nothing for a struct or a constant.
    pub headers: [u32; 2],
    pub items: [u32; 2],
}

pub(super) struct Item {
    pub file: u16,
    pub text: [u32; 2],
    pub visibility: Visibility,
    pub inline: Inline,
    /// The name of its derivative rule, in [`NAMES`].
    pub rule: Option<[u32; 2]>,
}

/// Which shaders may call a function.
#[derive(Clone, Copy)]
pub enum Visibility {
    Private,
    /// BVM's own addition to every version. A shader may define a function of the same name.
    Addition,
    /// Part of the first to the last version of each family.
    Standard {
        es: [u16; 2],
        desktop: [u16; 2],
        stage: Option<Stage>,
    },
}

impl Visibility {
    pub fn in_version(self, version: Version) -> bool {
        match (self, version) {
            (Visibility::Private, _) => false,
            (Visibility::Standard { es: [first, last], .. }, Version::Es(number))
            | (Visibility::Standard { desktop: [first, last], .. }, Version::Desktop(number)) => {
                (first..=last).contains(&number)
            }
            _ => true,
        }
    }

    /// Whether a shader of this version and stage has it.
    pub fn reaches(self, version: Version, stage: Stage) -> bool {
        self.in_version(version) && self.stage(version).is_none_or(|only| only == stage)
    }

    /// The stage that it is limited to. Only ES keeps any function from fragment shaders.
    pub fn stage(self, version: Version) -> Option<Stage> {
        match self {
            Visibility::Standard { stage: Some(Fragment), .. } => Some(Fragment),
            Visibility::Standard { stage: Some(Vertex), .. } if version.is_es() => Some(Vertex),
            _ => None,
        }
    }
}

pub(super) fn range([start, end]: [u32; 2]) -> Range<usize> {
    start as usize..end as usize
}

pub(super) fn find(name: &str) -> Option<&'static Entry> {
    let position = ENTRIES.binary_search_by(|entry| NAMES.as_bytes()[range(entry.name)].cmp(name.as_bytes()));
    position.ok().map(|position| &ENTRIES[position])
}

/// The names of the library's functions that have an overload whose visibility passes a test.
pub fn function_names(wanted: impl Fn(Visibility) -> bool) -> impl Iterator<Item = &'static str> {
    let is_wanted = move |entry: &&Entry| {
        !range(entry.headers).is_empty() && ITEMS[range(entry.items)].iter().any(|item| wanted(item.visibility))
    };
    ENTRIES.iter().filter(is_wanted).map(|entry| &NAMES[range(entry.name)])
}

/// The names of all the library's functions, sorted.
pub fn library_names() -> impl Iterator<Item = &'static str> {
    function_names(|_| true)
}
