//! The whole program as one acyclic graph, in which equal terms are one and each comes after those that it reads.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use smallvec::SmallVec;

use super::types::{Literal, SocketType};

/// A value: the scalars of a term's results that start at `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub term: u32,
    pub offset: u16,
    pub ty: SocketType,
}

pub type Links = SmallVec<[Link; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Literal(Literal),
    /// Where a table of the document starts.
    Table(usize),
    /// The texture slot of an image of the document.
    Image(usize),
    Global(usize),
    /// A call of the function of a definition.
    Node(usize),
    /// A call of a function of the library.
    Helper(&'static str),
    /// Reads a condition and two values.
    Select,
    /// Reads a condition and a value, and is that value where the condition holds. Elsewhere it is anything.
    Guard,
    /// Reads a coordinate and a number of pixels, and moves it by that many along this diagonal of the screen.
    Shift(u8),
    /// In the body of a loop, the number of the round and then the carried values.
    State(Loop),
    /// Reads a number of rounds, each carried value's start, and each one's next. Its results are the last state.
    Repeat(Loop),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    pub id: u32,
    /// How many loops are around it.
    pub level: u8,
}

/// A node of the document.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Origin {
    pub graph: u32,
    pub node: u32,
}

pub struct Term {
    pub kind: Kind,
    pub inputs: Links,
    /// One bit for the level of each loop around it whose state it depends on.
    pub loops: u32,
    /// The first node that needed it, if any did.
    pub origin: Option<Origin>,
}

#[derive(Default)]
pub struct Terms {
    pub list: Vec<Term>,
    /// The origin of new terms.
    pub origin: Option<Origin>,
    numbers: HashTable<(u64, u32)>,
    hasher: DefaultHashBuilder,
    /// For a colour, a cheaper one that has the same alpha.
    alphas: HashMap<Link, Link>,
    loops: u32,
}

impl Terms {
    pub fn get(&self, link: Link) -> &Term {
        &self.list[link.term as usize]
    }

    /// The first result of a term.
    pub fn add(&mut self, kind: Kind, inputs: &[Link], ty: SocketType) -> Link {
        let hash = self.hasher.hash_one((&kind, inputs));
        let is_same = |&(_, term): &(u64, u32)| {
            let term = &self.list[term as usize];
            term.kind == kind && term.inputs[..] == *inputs
        };
        if let Some(&(_, term)) = self.numbers.find(hash, is_same) {
            return Link { term, offset: 0, ty };
        }
        let inherited = inputs.iter().fold(0, |loops, &input| loops | self.get(input).loops);
        let loops = match kind {
            Kind::State(it) => 1 << it.level,
            Kind::Repeat(it) => inherited & ((1 << it.level) - 1),
            _ => inherited,
        };
        let term = self.list.len() as u32;
        self.numbers.insert_unique(hash, (hash, term), |entry| entry.0);
        self.list.push(Term { kind, inputs: inputs.into(), loops, origin: self.origin });
        Link { term, offset: 0, ty }
    }

    pub fn literal(&mut self, literal: Literal) -> Link {
        let ty = literal.ty;
        self.add(Kind::Literal(literal), &[], ty)
    }

    pub fn new_loop(&mut self, level: u8) -> Loop {
        self.loops += 1;
        Loop { id: self.loops, level }
    }

    pub fn convert(&mut self, mut link: Link, to: SocketType) -> Link {
        while link.ty != to {
            let (ty, function) = link.ty.step_towards(to);
            link = self.add(Kind::Helper(function), &[link], ty);
            if ty == SocketType::Color {
                self.set_opaque(link);
            }
        }
        link
    }

    /// A value that is needed only where a condition holds.
    pub fn guard(&mut self, condition: Link, value: Link) -> Link {
        if self.get(value).inputs.is_empty() { value } else { self.add(Kind::Guard, &[condition, value], value.ty) }
    }

    pub fn alpha_of(&self, color: Link) -> Link {
        self.alphas.get(&color).copied().unwrap_or(color)
    }

    pub fn set_alpha(&mut self, color: Link, source: Link) {
        self.alphas.insert(color, self.alpha_of(source));
    }

    pub fn set_opaque(&mut self, color: Link) {
        let black = self.literal(Literal::neutral(SocketType::Color));
        self.set_alpha(color, black);
    }
}

/// Links to values of these types, laid out one after another from `first`.
pub fn consecutive(first: Link, types: impl IntoIterator<Item = SocketType>) -> Links {
    let mut next = first.offset;
    let link = |ty: SocketType| {
        let offset = next;
        next = next.saturating_add(ty.width() as u16);
        Link { offset, ty, ..first }
    };
    types.into_iter().map(link).collect()
}
