//! Expressions of constants and parameters alone, which mean the same in every function.
//!
//! When all calls pass the same one, the callee computes it itself. What it derives from that argument then folds, or
//! runs once for a whole call, as the rotation by a global `time` inside a distance function should.

use std::collections::BTreeMap;

use bvm_vm::{Array, Block, Expr, Function, Inst, InstKind, SiteId, Type, Value};
use hashbrown::HashMap;

use super::cost;
use crate::edit::Mask;
use crate::unit::Effect;

/// An expression in a [`Pool`]. It comes after its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shared(u32);

/// Each such expression of a module, once. Their operands are positions in the pool.
#[derive(Default)]
pub struct Pool {
    exprs: Vec<(Type, Expr)>,
    positions: HashMap<Expr, Shared>,
    /// What copies have added to the module.
    growth: usize,
}

impl Pool {
    /// For each value of a function, the expression that it is, if any.
    pub fn values_of(&mut self, function: &Function, arrays: &[Array]) -> Vec<Option<Shared>> {
        let mut shared = vec![None; function.types.len()];
        self.add_block(function, &function.body, arrays, &mut shared);
        shared
    }

    fn add_block(&mut self, function: &Function, block: &Block, arrays: &[Array], shared: &mut [Option<Shared>]) {
        for inst in &block.insts {
            let InstKind::Define(value, expr) = inst.kind else {
                inst.kind.blocks().for_each(|inner| self.add_block(function, inner, arrays, shared));
                continue;
            };
            if expr.operands().iter().all(|operand| shared[operand.index()].is_some())
                && !matches!(expr, Expr::Input(_))
                && Effect::of(&inst.kind, arrays) < Effect::ReadsArrays
            {
                let expr = expr.map(|operand| Value(shared[operand.index()].map_or(0, |it| it.0)));
                shared[value.index()] = Some(*self.positions.entry(expr).or_insert_with(|| {
                    self.exprs.push((function.type_of(value), expr));
                    Shared(self.exprs.len() as u32 - 1)
                }));
            }
        }
    }

    /// Defines the function's arguments that have an expression at its top, and says which those are. One that takes
    /// too many instructions stays an argument.
    pub fn define_arguments(
        &mut self,
        function: &mut Function,
        arguments: impl Iterator<Item = Option<Shared>>,
    ) -> Mask {
        let mut prologue = Vec::new();
        let mut define = |(position, root): (usize, Option<Shared>)| {
            let param = function.params[position];
            root.and_then(|root| self.copy(function, param, root)).map(|insts| prologue.extend(insts)).is_some()
        };
        let defined = arguments.enumerate().map(&mut define).collect();
        let is_constant = |inst: &Inst| matches!(inst.kind, InstKind::Define(_, Expr::Const(..)));
        prologue.sort_by_key(|inst| !is_constant(inst));
        let after_constants = function.body.insts.iter().take_while(|inst| is_constant(inst)).count();
        function.body.insts.splice(after_constants..after_constants, prologue);
        defined
    }

    /// The instructions that compute `root` into `value`.
    fn copy(&mut self, function: &mut Function, value: Value, root: Shared) -> Option<Vec<Inst>> {
        let most = cost::MOVED_ARGUMENT.min(cost::MOVED_ARGUMENTS_MODULE_GROWTH - self.growth);
        let (mut copies, mut unvisited) = (BTreeMap::from([(root.0, value)]), vec![root.0]);
        while let Some(position) = unvisited.pop() {
            for operand in self.exprs[position as usize].1.operands() {
                copies.entry(operand.0).or_insert_with(|| {
                    unvisited.push(operand.0);
                    function.new_value(self.exprs[operand.index()].0)
                });
            }
            if copies.len() - 1 > most {
                return None;
            }
        }
        self.growth += copies.len() - 1;
        let define = |(&position, &copy): (&u32, &Value)| {
            let expr = self.exprs[position as usize].1.map(|operand| copies[&operand.0]);
            Inst { kind: InstKind::Define(copy, expr), site: SiteId::NONE }
        };
        Some(copies.iter().map(define).collect())
    }
}
