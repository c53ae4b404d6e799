//! Interned names.

use std::hash::BuildHasher;
use std::ops::{Index, Range};

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

/// A name in [`Names`]. Symbols are dense, from 0, so they can index a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);

impl Symbol {
    /// What a token without a spelling holds.
    pub(super) const NONE: Symbol = Symbol(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The names of one compilation. `names[symbol]` is a name's text.
#[derive(Clone, Debug)]
pub struct Names {
    text: String,
    /// Where each name starts and ends in `text`.
    ranges: Vec<[u32; 2]>,
    table: HashTable<Symbol>,
    hasher: DefaultHashBuilder,
}

impl Default for Names {
    /// With room for a typical shader and the library functions that it calls.
    fn default() -> Names {
        const NAMES: usize = 448;
        Names {
            text: String::with_capacity(3072),
            ranges: Vec::with_capacity(NAMES),
            table: HashTable::with_capacity(NAMES),
            hasher: DefaultHashBuilder::default(),
        }
    }
}

impl Names {
    /// A name's text, more cheaply than by indexing.
    #[inline]
    pub(super) fn bytes(&self, symbol: Symbol) -> &[u8] {
        &self.text.as_bytes()[range(&self.ranges, symbol)]
    }

    pub fn intern(&mut self, name: &str) -> Symbol {
        let Names { text, ranges, table, hasher } = self;
        let spelling = |&symbol: &Symbol| &text.as_bytes()[range(ranges, symbol)];
        let hash = hasher.hash_one(name.as_bytes());
        match table.entry(hash, |old| spelling(old) == name.as_bytes(), |old| hasher.hash_one(spelling(old))) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                let symbol = *entry.insert(Symbol(ranges.len() as u32)).get();
                ranges.push([text.len() as u32, (text.len() + name.len()) as u32]);
                text.push_str(name);
                symbol
            }
        }
    }

    /// The symbol of a name that has been interned.
    pub fn get(&self, name: &str) -> Option<Symbol> {
        self.table.find(self.hasher.hash_one(name.as_bytes()), |&symbol| &self[symbol] == name).copied()
    }
}

impl Index<Symbol> for Names {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.text[range(&self.ranges, symbol)]
    }
}

#[inline]
fn range(ranges: &[[u32; 2]], symbol: Symbol) -> Range<usize> {
    let [start, end] = ranges[symbol.index()];
    start as usize..end as usize
}
