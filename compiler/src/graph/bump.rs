//! Copies what a bump's height depends on, with its coordinates moved a little across the screen.

use hashbrown::HashMap;

use super::document::{Document, GlobalKind, SURFACE_DIRECTIONS};
use super::limits::{MAX_NODES, SOCKETS_PER_NODE};
use super::terms::{Kind, Link, Links, Loop, Terms};
use super::types::SocketType;

/// A move of `width` pixels along one diagonal of the screen, for a bump inside these loops.
#[derive(Clone, Copy)]
pub struct Shift<'a> {
    pub document: &'a Document,
    pub open_loops: &'a [Loop],
    pub axis: u8,
    pub width: Link,
}

#[derive(Default)]
pub struct Shifter {
    /// For each axis, width and innermost open loop, the copy of each term. Bumps share them.
    copies: HashMap<(u8, Link, Option<Loop>), Copies>,
    copied: usize,
}

#[derive(Default)]
struct Copies {
    terms: HashMap<u32, u32>,
    loops: HashMap<Loop, Loop>,
}

impl Shifter {
    /// `height`, as it is after a shift. There is none once too much has been copied.
    pub fn shift(&mut self, terms: &mut Terms, shift: Shift, height: Link) -> Option<Link> {
        let copies = self.copies.entry((shift.axis, shift.width, shift.open_loops.last().copied())).or_default();
        let mut pending = vec![height];
        while let Some(&link) = pending.last() {
            let (inputs, waiting) = (&terms.get(link).inputs, pending.len());
            if !copies.terms.contains_key(&link.term) {
                pending.extend(inputs.iter().filter(|input| !copies.terms.contains_key(&input.term)));
                if pending.len() > waiting {
                    continue;
                }
                self.copied += 1 + inputs.len() / SOCKETS_PER_NODE;
                if self.copied > MAX_NODES {
                    return None;
                }
                shift.copy(terms, copies, link);
            }
            pending.pop();
        }
        Some(shift.moved(terms, copies, height))
    }
}

impl Shift<'_> {
    /// Copies a term whose inputs have been copied.
    fn copy(self, terms: &mut Terms, copies: &mut Copies, link: Link) {
        let term = terms.get(link);
        let (mut kind, inputs, origin) = (term.kind.clone(), term.inputs.clone(), term.origin);
        if let Kind::State(which) | Kind::Repeat(which) = &mut kind {
            *which = *copies.loops.entry(*which).or_insert_with(|| terms.new_loop(which.level));
        }
        let bump = std::mem::replace(&mut terms.origin, origin);
        let inputs: Links = inputs.into_iter().map(|input| self.moved(terms, copies, input)).collect();
        copies.terms.insert(link.term, terms.add(kind, &inputs, link.ty).term);
        terms.origin = bump;
    }

    fn moved(self, terms: &mut Terms, copies: &Copies, link: Link) -> Link {
        match link.ty {
            _ if !self.is_coordinate(&terms.get(link).kind) => Link { term: copies.terms[&link.term], ..link },
            SocketType::Float | SocketType::Vector | SocketType::Color => {
                terms.add(Kind::Shift(self.axis), &[link, self.width], link.ty)
            }
            _ => link,
        }
    }

    fn is_coordinate(self, kind: &Kind) -> bool {
        match *kind {
            Kind::Global(global) => {
                let global = &self.document.globals[global];
                global.kind != GlobalKind::Parameter && SURFACE_DIRECTIONS.iter().all(|it| it.0 != global.name)
            }
            // The state of a loop around the bump cannot be computed again, so it moves along its derivative too.
            Kind::State(which) => self.open_loops.contains(&which),
            _ => false,
        }
    }
}
