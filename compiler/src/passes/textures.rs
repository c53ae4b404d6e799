//! Drops the textures that are never read, so that a host need not bind them.
//!
//! A sampler is a constant that reaches a fetch directly or through arguments. A program that computes one in any other
//! way, or does anything else with such an argument, keeps all its textures.

use bvm_vm::{Expr, Function, Inst, InstKind, Module, SiteId, Type, Value};

use super::interface::renumbering;
use crate::edit::{Constants, Mask, for_each_inst_mut, retain_positions};

pub fn drop_unread(module: &mut Module) {
    if module.textures.is_empty() {
        return;
    }
    let mut read = vec![false; module.textures.len()];
    let mut sampler_params: Vec<Mask> = Vec::new();
    let mut is_known = true;
    for function in &mut module.functions {
        let (constants, params) = (Constants::of(function), function.params.clone());
        let mut uses_as_sampler = vec![0; params.len()];
        for_each_sampler(function, &sampler_params, |&mut sampler| {
            match (constants.get(sampler).and_then(|slot| read.get_mut(slot as usize)), params.binary_search(&sampler))
            {
                (Some(read), _) => *read = true,
                (_, Ok(position)) => uses_as_sampler[position] += 1,
                _ => is_known = false,
            }
        });
        if uses_as_sampler.iter().any(|&uses| uses > 0) {
            let uses = count_uses(function);
            is_known &= params.iter().zip(&uses_as_sampler).all(|(param, &n)| n == 0 || n == uses[param.index()]);
        }
        sampler_params.push(uses_as_sampler.iter().map(|&uses| uses > 0).collect());
    }
    if is_known && read.contains(&false) {
        let slots = renumbering(read.iter().copied());
        module.functions.iter_mut().for_each(|function| renumber(function, &sampler_params, &slots));
        retain_positions(&mut module.textures, &read);
    }
}

fn count_uses(function: &Function) -> Vec<u32> {
    let mut uses = vec![0; function.types.len()];
    function.body.walk(&mut |block| {
        block.insts.iter().for_each(|inst| inst.kind.for_each_operand(|operand| uses[operand.index()] += 1));
        block.operands.iter().for_each(|operand| uses[operand.index()] += 1);
    });
    uses
}

/// Gives samplers constants of their own, since the old ones may also serve as plain numbers.
fn renumber(function: &mut Function, sampler_params: &[Mask], slots: &[u32]) {
    let (constants, first) = (Constants::of(function), function.types.len());
    let mut added = Vec::new();
    for_each_sampler(function, sampler_params, |sampler| {
        if let Some(slot) = constants.get(*sampler) {
            *sampler = Value((first + added.len()) as u32);
            let kind = InstKind::Define(*sampler, Expr::Const(Type::I32, slots[slot as usize]));
            added.push(Inst { kind, site: SiteId::NONE });
        }
    });
    function.types.resize(first + added.len(), Type::I32);
    function.body.insts.splice(0..0, added);
}

fn for_each_sampler(function: &mut Function, sampler_params: &[Mask], mut visit: impl FnMut(&mut Value)) {
    for_each_inst_mut(&mut function.body, |inst| match &mut inst.kind {
        InstKind::Define(_, Expr::Fetch(_, [sampler, _])) => visit(sampler),
        InstKind::Call(call) => {
            let args = call.args.iter_mut().zip(&sampler_params[call.function.index()]);
            args.filter(|(_, is_sampler)| **is_sampler).for_each(|(arg, _)| visit(arg));
        }
        _ => {}
    });
}
