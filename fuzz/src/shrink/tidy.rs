//! Clears away what an edit has left unused. The compiler's own passes are under test, so they cannot do this.

use bvm_vm::{Exit, Expr, Function, InstKind, Module, Value};

pub(super) fn tidy(module: &mut Module) {
    for function in &mut module.functions {
        while remove_unread(function) {}
    }
    remove_uncalled(module);
    let mut has_arrays = false;
    for function in &mut module.functions {
        function.body.walk_mut(&mut |block| {
            for inst in &mut block.insts {
                inst.site = bvm_vm::SiteId::NONE;
                has_arrays |= matches!(inst.kind, InstKind::Store { .. } | InstKind::Define(_, Expr::Load(..)));
            }
        });
    }
    module.sites.clear();
    module.arrays.retain(|_| has_arrays);
}

/// Changes every operand in a function.
pub(super) fn rename(function: &mut Function, new: impl Fn(Value) -> Value) {
    let all = |values: &mut [Value]| values.iter_mut().for_each(|value| *value = new(*value));
    function.body.walk_mut(&mut |block| {
        all(&mut block.operands);
        for inst in &mut block.insts {
            match &mut inst.kind {
                InstKind::Define(_, expr) => *expr = expr.map(&new),
                InstKind::Store { index, value, .. } => (*index, *value) = (new(*index), new(*value)),
                InstKind::Call(call) => all(&mut call.args),
                InstKind::If(branch) => branch.condition = new(branch.condition),
                InstKind::Loop(repeat) => all(&mut repeat.initial),
            }
        }
    });
}

/// Removes the expressions, results and carried values that nothing reads, and says whether there were any.
fn remove_unread(function: &mut Function) -> bool {
    let mut is_read = vec![false; function.types.len()];
    function.body.walk(&mut |block| {
        block.operands.iter().for_each(|value| is_read[value.index()] = true);
        block.insts.iter().for_each(|inst| inst.kind.for_each_operand(|value| is_read[value.index()] = true));
    });
    // Keeps the values whose targets are read.
    let keep = |values: &mut Vec<Value>, targets: &[Value]| {
        *values =
            values.iter().zip(targets).filter(|(_, target)| is_read[target.index()]).map(|(value, _)| *value).collect();
    };
    let mut changed = false;
    function.body.walk_mut(&mut |block| {
        let mut is_kept = |value: &Value| {
            changed |= !is_read[value.index()];
            is_read[value.index()]
        };
        block.insts.retain_mut(|inst| {
            match &mut inst.kind {
                InstKind::Define(value, _) => return is_kept(value),
                InstKind::If(branch) => {
                    let sides = [&mut branch.then, &mut branch.otherwise].into_iter();
                    sides
                        .filter(|side| side.exit == Exit::Yield)
                        .for_each(|side| keep(&mut side.operands, &branch.results));
                    branch.results.retain(&mut is_kept);
                }
                InstKind::Loop(repeat) => {
                    repeat.body.walk_mut(&mut |inner| match inner.exit {
                        Exit::Break(label) if label == repeat.label => keep(&mut inner.operands, &repeat.results),
                        Exit::Continue(label) if label == repeat.label => keep(&mut inner.operands, &repeat.carried),
                        _ => {}
                    });
                    keep(&mut repeat.initial, &repeat.carried);
                    repeat.carried.retain(&mut is_kept);
                    repeat.results.retain(&mut is_kept);
                }
                InstKind::Store { .. } | InstKind::Call(_) => {}
            }
            true
        });
    });
    changed
}

fn remove_uncalled(module: &mut Module) {
    let mut is_called = vec![false; module.functions.len()];
    is_called[module.functions.len() - 1] = true;
    for (index, function) in module.functions.iter_mut().enumerate().rev() {
        if is_called[index] {
            for_each_callee(function, |callee| is_called[*callee as usize] = true);
        }
    }
    let mut is_kept = is_called.iter();
    module.functions.retain(|_| is_kept.next() == Some(&true));
    for function in &mut module.functions {
        for_each_callee(function, |callee| {
            *callee = is_called[..*callee as usize].iter().map(|&it| u32::from(it)).sum()
        });
    }
}

fn for_each_callee(function: &mut Function, mut visit: impl FnMut(&mut u32)) {
    function.body.walk_mut(&mut |block| {
        for inst in &mut block.insts {
            if let InstKind::Call(call) = &mut inst.kind {
                visit(&mut call.function.0);
            }
        }
    });
}
