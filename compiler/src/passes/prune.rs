//! Removes dead code across the module: functions, results and arguments, and all that only they needed.
//!
//! Going from callers to callees, each function learns which of its results are used and which of its arguments are
//! the same for all samples at every call. Going back, each caller learns which arguments its callees no longer take.

use bvm_vm::{Call, Expr, Function, FunctionId, InstKind, Storage};
use smallvec::SmallVec;

use super::liveness::{Liveness, Surroundings};
use super::per_call::{Pool, Shared};
use super::{cost, dead_code};
use crate::edit::{Mask, for_each_call_mut, retain_positions};
use crate::{Facts, Unit};

/// Whether a function may be copied for callers that use only some of its results.
#[derive(Clone, Copy, PartialEq)]
pub enum Copies {
    Allowed,
    Forbidden,
}

/// Keeps what `entry` needs, and makes it the last function.
pub fn run(unit: &mut Unit, entry: FunctionId, copies: Copies) {
    let (mut functions, summaries) = (std::mem::take(&mut unit.module.functions), unit.summaries().to_vec());
    functions.truncate(entry.index() + 1);
    let loaded = loaded_arrays(unit, &functions);
    let mut pruner = Pruner { demands: vec![Vec::new(); functions.len()], ..Pruner::default() };
    pruner.demand(entry, functions[entry.index()].results.iter().map(|_| true).collect(), std::iter::empty());
    while let Some(function) = functions.pop() {
        let demands = pruner.demands.pop().unwrap_or_default();
        let facts = summaries[functions.len()].facts;
        pruner.serve(function, facts, demands, copies, Surroundings { unit, loaded: &loaded });
    }
    unit.clear_functions();
    pruner.rebuild(unit, &loaded);
}

fn loaded_arrays(unit: &Unit, functions: &[Function]) -> Vec<bool> {
    let mut loaded = vec![false; unit.module.arrays.len()];
    if unit.module.arrays.iter().any(|array| array.storage == Storage::Sample) {
        for function in functions {
            function.body.walk(&mut |block| {
                for inst in &block.insts {
                    if let InstKind::Define(_, Expr::Load(array, _)) = inst.kind {
                        loaded[array.index()] = true;
                    }
                }
            });
        }
    }
    loaded
}

/// What some calls want of a function.
#[derive(Clone)]
struct Demand {
    /// Until the way back, those calls name this in place of their callee.
    ticket: FunctionId,
    results: Mask,
    /// The arguments that are the same per-call expression in all of them.
    arguments: SmallVec<[Option<Shared>; 8]>,
}

impl Demand {
    fn merge(&mut self, results: &[bool], arguments: impl Iterator<Item = Option<Shared>>) {
        self.results.iter_mut().zip(results).for_each(|(wanted, also)| *wanted |= also);
        self.arguments.iter_mut().zip(arguments).for_each(|(known, next)| *known = next.filter(|_| *known == next));
    }
}

/// A function, cut down to serve some demands.
struct Instance {
    function: Function,
    facts: Facts,
    /// Which of the original's results it has.
    results: Mask,
    /// Which of the original's arguments it reads.
    params: Mask,
}

#[derive(Default)]
struct Pruner {
    pool: Pool,
    /// For each function that is still to come, one demand per set of results.
    demands: Vec<Vec<Demand>>,
    /// For each ticket, an index into `instances`.
    served_by: Vec<usize>,
    /// Callers come before callees.
    instances: Vec<Instance>,
}

impl Pruner {
    fn demand(
        &mut self,
        callee: FunctionId,
        results: Mask,
        arguments: impl Iterator<Item = Option<Shared>>,
    ) -> FunctionId {
        let demands = &mut self.demands[callee.index()];
        let is_full = demands.len() == cost::MAX_COPIES;
        let same = demands.iter().position(|demand| demand.results == results);
        if let Some(demand) = same.or(is_full.then_some(0)).map(|index| &mut demands[index]) {
            demand.merge(&results, arguments);
            return demand.ticket;
        }
        let ticket = FunctionId(self.served_by.len() as u32);
        self.served_by.push(0);
        demands.push(Demand { ticket, results, arguments: arguments.collect() });
        ticket
    }

    /// Makes one instance for all demands on a function, or more where that saves enough work.
    fn serve(
        &mut self,
        function: Function,
        facts: Facts,
        mut demands: Vec<Demand>,
        copies: Copies,
        around: Surroundings,
    ) {
        if copies == Copies::Allowed && demands.len() > 1 {
            let cost = |demand: &Demand| Liveness::of(&function, &demand.results, around).cost;
            let limit = (function.types.len() > cost::COPY_SMALL).then(|| cost(&union(&demands)));
            let saves =
                |demand: &mut Demand| limit.is_none_or(|all| cost(demand) < all - all / cost::COPY_SAVES_ONE_IN);
            for demand in demands.extract_if(.., saves) {
                self.instantiate(function.clone(), facts, &[demand], around);
            }
        }
        if !demands.is_empty() {
            self.instantiate(function, facts, &demands, around);
        }
    }

    fn instantiate(&mut self, mut function: Function, facts: Facts, demands: &[Demand], around: Surroundings) {
        demands.iter().for_each(|demand| self.served_by[demand.ticket.index()] = self.instances.len());
        let Demand { results, arguments, .. } = union(demands);
        let liveness = Liveness::of(&function, &results, around);
        dead_code::remove(&mut function, &results, &liveness, around);
        let mut params: Mask = function.params.iter().map(|&param| liveness.needs(param)).collect();
        let read = arguments.into_iter().zip(&params).map(|(argument, &is_read)| argument.filter(|_| is_read));
        let moved = self.pool.define_arguments(&mut function, read);
        params.iter_mut().zip(moved).for_each(|(is_passed, moved)| *is_passed &= !moved);
        retain_positions(&mut function.params, &params);

        let shared =
            if has_calls(&function) { self.pool.values_of(&function, &around.unit.module.arrays) } else { Vec::new() };
        for_each_call_mut(&mut function.body, |call| {
            let used = call.results.iter().map(|&result| liveness.needs(result)).collect();
            call.function = self.demand(call.function, used, call.args.iter().map(|arg| shared[arg.index()]));
        });
        self.instances.push(Instance { function, facts, results, params });
    }

    /// Adds the instances to the unit, callees first, with each call fitted to its callee.
    fn rebuild(mut self, unit: &mut Unit, loaded: &[bool]) {
        for index in (0..self.instances.len()).rev() {
            let mut function = std::mem::take(&mut self.instances[index].function);
            let mut lost_arguments = false;
            for_each_call_mut(&mut function.body, |call| lost_arguments |= self.fit(call));
            if lost_arguments {
                let (wanted, around) = (vec![true; function.results.len()], Surroundings { unit, loaded });
                let liveness = Liveness::of(&function, &wanted, around);
                dead_code::remove(&mut function, &wanted, &liveness, around);
                let read: Mask = function.params.iter().map(|&param| liveness.needs(param)).collect();
                retain_positions(&mut function.params, &read);
                self.instances[index]
                    .params
                    .iter_mut()
                    .filter(|kept| **kept)
                    .zip(read)
                    .for_each(|(kept, read)| *kept = read);
            }
            unit.add(function, self.instances[index].facts);
        }
    }

    /// Points a call at the instance that serves it, and says whether it lost any argument.
    fn fit(&self, call: &mut Call) -> bool {
        let index = self.served_by[call.function.index()];
        let Instance { params, results, .. } = &self.instances[index];
        call.function = FunctionId((self.instances.len() - 1 - index) as u32);
        retain_positions(&mut call.args, params);
        retain_positions(&mut call.results, results);
        call.args.len() < params.len()
    }
}

fn union(demands: &[Demand]) -> Demand {
    let mut all = demands[0].clone();
    demands[1..].iter().for_each(|demand| all.merge(&demand.results, demand.arguments.iter().copied()));
    all
}

fn has_calls(function: &Function) -> bool {
    let mut found = false;
    function
        .body
        .walk(&mut |block| found = found || block.insts.iter().any(|inst| matches!(inst.kind, InstKind::Call(_))));
    found
}
