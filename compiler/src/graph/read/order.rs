//! Topological sorting, for the nodes of a graph and for groups that call each other.

/// The numbers of the items, each after all that it `needs`. The error is a cycle, in which each needs the next.
pub fn sort(needs: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum Mark {
        New,
        Open,
        Done,
    }

    let mut marks = vec![Mark::New; needs.len()];
    let mut order = Vec::with_capacity(needs.len());
    let mut path = Vec::new();
    for root in 0..needs.len() {
        if marks[root] == Mark::New {
            path.push((root, needs[root].iter()));
        }
        while let Some((item, rest)) = path.last_mut() {
            marks[*item] = Mark::Open;
            match rest.find(|&&need| marks[need] != Mark::Done) {
                Some(&need) if marks[need] == Mark::New => path.push((need, needs[need].iter())),
                Some(&need) => return Err(path.iter().map(|step| step.0).skip_while(|&item| item != need).collect()),
                None => {
                    marks[*item] = Mark::Done;
                    order.push(*item);
                    path.pop();
                }
            }
        }
    }
    Ok(order)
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
