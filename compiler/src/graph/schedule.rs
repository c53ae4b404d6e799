//! Places each term that an output needs, once, in the innermost scope that encloses all its uses.

use super::document::Document;
use super::terms::{Kind, Link, Term, Terms};

/// Guards that are nested deeper than this run eagerly. It bounds nesting in the bytecode, and recursion in `emit`.
const MAX_GUARD_DEPTH: u32 = 48;
/// The cost, in plain nodes, from which skipping a scope is worth a branch.
const WORTH_SKIPPING: u32 = 16;

/// The top level, the value of a guard, or the body of a loop.
#[derive(Default)]
pub struct Scope {
    parent: usize,
    depth: u32,
    /// The level of the loop whose body it is.
    level: Option<u8>,
    /// Its terms, last first.
    pub terms: Vec<u32>,
    cost: u32,
}

impl Scope {
    pub fn is_worth_skipping(&self) -> bool {
        self.cost >= WORTH_SKIPPING
    }
}

#[derive(Clone, Copy, Default)]
pub struct Place {
    scope: Option<usize>,
    /// The scope that a guard or a repeat opens.
    pub inner: Option<usize>,
    /// One bit, modulo 64, for each offset at which a result is read.
    used: u64,
}

impl Place {
    pub fn uses(self, offset: usize) -> bool {
        self.used >> (offset % 64) & 1 != 0
    }
}

pub struct Schedule {
    /// The first is the top level.
    pub scopes: Vec<Scope>,
    /// One for each term.
    pub places: Vec<Place>,
}

impl Schedule {
    pub fn new(document: &Document, terms: &Terms, outputs: &[Link]) -> Schedule {
        let mut schedule =
            Schedule { scopes: vec![Scope::default()], places: vec![Place::default(); terms.list.len()] };
        outputs.iter().for_each(|&output| schedule.read(output, 0));
        // Every use of a term comes after it, so going backwards meets them all first.
        for (index, term) in terms.list.iter().enumerate().rev() {
            if let Some(scope) = schedule.places[index].scope {
                schedule.place(index, term, scope, cost(document, term));
            }
        }
        for index in (1..schedule.scopes.len()).rev() {
            let Scope { parent, cost, .. } = schedule.scopes[index];
            schedule.scopes[parent].cost = schedule.scopes[parent].cost.saturating_add(cost);
        }
        schedule
    }

    fn place(&mut self, index: usize, term: &Term, mut scope: usize, cost: u32) {
        // What is the same in every round runs before the loop.
        while self.scopes[scope].level.is_some_and(|level| term.loops >> level == 0) {
            scope = self.scopes[scope].parent;
        }
        self.scopes[scope].terms.push(index as u32);
        self.scopes[scope].cost += cost;
        let depth = self.scopes[scope].depth;
        let (read_outside, level) = match term.kind {
            Kind::Guard if depth < MAX_GUARD_DEPTH => (1, None),
            Kind::Repeat(which) => (1 + term.inputs.len() / 2, Some(which.level)),
            _ => return term.inputs.iter().for_each(|&input| self.read(input, scope)),
        };
        let inner = self.scopes.len();
        self.scopes.push(Scope { parent: scope, depth: depth + 1, level, ..Scope::default() });
        self.places[index].inner = Some(inner);
        for (position, &input) in term.inputs.iter().enumerate() {
            self.read(input, if position < read_outside { scope } else { inner });
        }
    }

    fn read(&mut self, link: Link, mut scope: usize) {
        let place = &mut self.places[link.term as usize];
        place.used |= 1 << (link.offset % 64);
        let mut other = place.scope.unwrap_or(scope);
        while scope != other {
            let deeper = if self.scopes[scope].depth > self.scopes[other].depth { &mut scope } else { &mut other };
            *deeper = self.scopes[*deeper].parent;
        }
        place.scope = Some(scope);
    }
}

fn cost(document: &Document, term: &Term) -> u32 {
    match term.kind {
        Kind::Node(definition) if document.definitions[definition].node.costly => WORTH_SKIPPING,
        Kind::Repeat(_) => WORTH_SKIPPING,
        Kind::Node(_) => 1,
        _ => 0,
    }
}
