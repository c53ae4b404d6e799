//! Copies what a bump's height depends on, with its coordinates moved a little across the screen.

use hashbrown::HashMap;

use super::document::{Document, GlobalKind, SURFACE_DIRECTIONS};
use super::limits::{MAX_NODES, SOCKETS_PER_NODE};
use super::terms::{Kind, Link, Links, Loop, Terms};
use super::types::SocketType;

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
    /// `height`, as it is `width` pixels along `axis`. There is none once too much has been copied.
    pub fn shift(
        &mut self,
        terms: &mut Terms,
        document: &Document,
        open_loops: &[Loop],
        height: Link,
        axis: u8,
        width: Link,
    ) -> Option<Link> {
        let copies = self.copies.entry((axis, width, open_loops.last().copied())).or_default();
        // The state of a loop around the bump cannot be computed again, so it moves along its derivative too.
        let is_coordinate = |kind: &Kind| match *kind {
            Kind::Global(global) => {
                let global = &document.globals[global];
                global.kind != GlobalKind::Parameter && SURFACE_DIRECTIONS.iter().all(|it| it.0 != global.name)
            }
            Kind::State(which) => open_loops.contains(&which),
            _ => false,
        };
        let moved = |terms: &mut Terms, copies: &Copies, link: Link| match link.ty {
            _ if !is_coordinate(&terms.get(link).kind) => Link { term: copies.terms[&link.term], ..link },
            SocketType::Float | SocketType::Vector | SocketType::Color => {
                terms.add(Kind::Shift(axis), &[link, width], link.ty)
            }
            _ => link,
        };
        let mut pending = vec![height];
        while let Some(&link) = pending.last() {
            let term = terms.get(link);
            let waiting = pending.len();
            if !copies.terms.contains_key(&link.term) {
                pending.extend(term.inputs.iter().filter(|input| !copies.terms.contains_key(&input.term)));
                if pending.len() > waiting {
                    continue;
                }
                self.copied += 1 + term.inputs.len() / SOCKETS_PER_NODE;
                if self.copied > MAX_NODES {
                    return None;
                }
                let (mut kind, inputs, origin) = (term.kind.clone(), term.inputs.clone(), term.origin);
                if let Kind::State(which) | Kind::Repeat(which) = &mut kind {
                    *which = *copies.loops.entry(*which).or_insert_with(|| terms.new_loop(which.level));
                }
                let bump = std::mem::replace(&mut terms.origin, origin);
                let inputs: Links = inputs.into_iter().map(|input| moved(terms, copies, input)).collect();
                copies.terms.insert(link.term, terms.add(kind, &inputs, link.ty).term);
                terms.origin = bump;
            }
            pending.pop();
        }
        Some(moved(terms, copies, height))
    }
}
