//! Calls: evaluated, copied, shared or emitted.

use bvm_vm::{Call, Function, FunctionId, InstKind, Value};
use smallvec::{SmallVec, smallvec};

use super::{Builder, Values, is_open};
use crate::Unit;
use crate::unit::Effect;

/// The most instructions that are run to fold one call.
const FUEL: u64 = 10_000;

pub(super) type CallKey = (FunctionId, Values);

impl Builder {
    /// The results of calling `function`.
    pub fn call(&mut self, unit: &Unit, function: FunctionId, args: &[Value]) -> Values {
        let (callee, summary) = (unit.function(function), unit.summary(function));
        debug_assert!(args.iter().map(|&arg| self.type_of(arg)).eq(callee.params.iter().map(|&it| callee.type_of(it))));
        if summary.tiny {
            return self.copy_tiny(unit, callee, args);
        }
        if let Some(results) = self.evaluate(unit, function, args) {
            return results;
        }
        let key = (summary.effect < Effect::ReadsArrays && self.is_reachable()).then(|| (function, Values::from(args)));
        if let Some((scope, results)) = key.as_ref().and_then(|key| self.calls.get(key))
            && is_open(&self.scopes, *scope)
        {
            return results.clone();
        }
        let results: Values = callee.results.iter().map(|&ty| self.opaque_value(ty)).collect();
        self.push(InstKind::Call(Box::new(Call { function, args: args.to_vec(), results: results.to_vec() })));
        if let Some(key) = key {
            self.calls.insert(key, (self.scope, results.clone()));
        }
        results
    }

    /// The results of a call, if its arguments are constants and decide them.
    pub fn evaluate(&mut self, unit: &Unit, function: FunctionId, args: &[Value]) -> Option<Values> {
        if unit.summary(function).effect != Effect::None || self.too_long_to_fold.contains(&function) {
            return None;
        }
        let words: SmallVec<[u32; 8]> = args.iter().map(|&arg| self.as_constant(arg)).collect::<Option<_>>()?;
        let Ok(results) = bvm_vm::evaluate(&unit.module, function, &words, FUEL) else {
            self.too_long_to_fold.insert(function);
            return None;
        };
        Some(unit.function(function).results.iter().zip(results).map(|(&ty, word)| self.constant(ty, word)).collect())
    }

    fn copy_tiny(&mut self, unit: &Unit, callee: &Function, args: &[Value]) -> Values {
        let mut copies: SmallVec<[Value; 32]> = smallvec![Value::default(); callee.types.len()];
        callee.params.iter().zip(args).for_each(|(param, &arg)| copies[param.index()] = arg);
        for inst in &callee.body.insts {
            if let InstKind::Define(value, expr) = inst.kind {
                copies[value.index()] = self.expr(unit, callee.type_of(value), expr.map(|it| copies[it.index()]));
            }
        }
        callee.body.operands.iter().map(|result| copies[result.index()]).collect()
    }
}
