//! Topological sorting: of nodes that read each other, and of groups and functions that call each other.

use std::hash::Hash;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

/// The items that `roots` reach, each after all that it `needs`. The error is a cycle, in which each needs the next.
///
/// It keeps its own stack, as a chain may be longer than a thread's is deep.
pub fn sort<T: Copy + Eq + Hash, Needs: Iterator<Item = T>>(
    mut roots: impl Iterator<Item = T>,
    needs: impl Fn(T) -> Needs,
) -> Result<Vec<T>, Vec<T>> {
    let (mut order, mut is_placed) = (Vec::new(), HashMap::with_capacity(roots.size_hint().0));
    let mut path: Vec<(T, Needs)> = Vec::new();
    loop {
        let next = path.last_mut().map_or_else(|| roots.next(), |(_, rest)| rest.next());
        let Some(next) = next else {
            let Some((item, _)) = path.pop() else { return Ok(order) };
            is_placed.insert(item, true);
            order.push(item);
            continue;
        };
        match is_placed.entry(next) {
            Entry::Vacant(unmet) => {
                unmet.insert(false);
                path.push((next, needs(next)));
            }
            Entry::Occupied(met) if *met.get() => {}
            Entry::Occupied(_) => return Err(path.iter().map(|step| step.0).skip_while(|&it| it != next).collect()),
        }
    }
}

/// A cycle as `a -> b -> a`, without the middle of a long one.
pub fn describe_cycle<'a>(cycle: &[usize], name: impl Fn(usize) -> &'a str) -> String {
    const SHOWN_AT_EACH_END: usize = 10;
    let mut names: Vec<&str> = cycle.iter().chain(&cycle[..1]).map(|&item| name(item)).collect();
    if names.len() > 2 * SHOWN_AT_EACH_END {
        names.splice(SHOWN_AT_EACH_END..names.len() - SHOWN_AT_EACH_END, ["..."]);
    }
    names.join(" -> ")
}
