//! Clears away what an edit has left unused. The compiler's own passes are under test, so they cannot do this.

use bvm_vm::{Exit, Expr, Function, InstKind, Module, SiteId, Value};

pub(super) fn tidy(module: &mut Module) {
    for function in &mut module.functions {
        while remove_unread(function) {}
    }
    remove_uncalled(module);
    let mut has_arrays = false;
    for function in &mut module.functions {
        function.body.walk_mut(&mut |block| {
            for inst in &mut block.insts {
                inst.site = SiteId::NONE;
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
    let mut changed = false;
    function.body.walk_mut(&mut |block| {
        block.insts.retain_mut(|inst| {
            if let InstKind::Define(value, _) = inst.kind {
                changed |= !is_read[value.index()];
                return is_read[value.index()];
            }
            changed |= narrow(&mut inst.kind, &is_read);
            true
        });
    });
    changed
}

/// Removes the unread results and carried values of a branch or loop, and says whether there were any.
fn narrow(kind: &mut InstKind, is_read: &[bool]) -> bool {
    // Keeps the values whose targets are read.
    let keep = |values: &mut Vec<Value>, targets: &[Value]| {
        let mut targets = targets.iter();
        values.retain(|_| targets.next().is_some_and(|target| is_read[target.index()]));
    };
    let prune = |targets: &mut Vec<Value>| targets.extract_if(.., |target| !is_read[target.index()]).count() > 0;
    match kind {
        InstKind::If(branch) => {
            for side in [&mut branch.then, &mut branch.otherwise].into_iter().filter(|side| side.exit == Exit::Yield) {
                keep(&mut side.operands, &branch.results);
            }
            prune(&mut branch.results)
        }
        InstKind::Loop(repeat) => {
            repeat.body.walk_mut(&mut |inner| match inner.exit {
                Exit::Break(label) if label == repeat.label => keep(&mut inner.operands, &repeat.results),
                Exit::Continue(label) if label == repeat.label => keep(&mut inner.operands, &repeat.carried),
                _ => {}
            });
            keep(&mut repeat.initial, &repeat.carried);
            prune(&mut repeat.carried) | prune(&mut repeat.results)
        }
        _ => false,
    }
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
