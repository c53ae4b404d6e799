//! Helpers for reading and changing bytecode in place.

use bvm_vm::{Block, Call, Expr, Function, Inst, InstKind, Value};
use smallvec::SmallVec;

/// One flag for each item of a list.
pub type Mask = SmallVec<[bool; 16]>;

/// Visits every instruction of a block, and of the blocks nested in it.
pub fn for_each_inst_mut(block: &mut Block, mut visit: impl FnMut(&mut Inst)) {
    block.walk_mut(&mut |block| block.insts.iter_mut().for_each(&mut visit));
}

pub fn for_each_call_mut(block: &mut Block, mut visit: impl FnMut(&mut Call)) {
    for_each_inst_mut(block, |inst| {
        if let InstKind::Call(call) = &mut inst.kind {
            visit(call);
        }
    });
}

/// Keeps the items whose flags are set.
pub fn retain_positions<T>(items: &mut Vec<T>, keep: &[bool]) {
    debug_assert_eq!(items.len(), keep.len());
    let mut flags = keep.iter();
    items.retain(|_| flags.next() == Some(&true));
}

/// The constants at the top of a function, which is where the builder puts them all.
pub struct Constants(Vec<(Value, u32)>);

impl Constants {
    pub fn of(function: &Function) -> Constants {
        let as_constant = |inst: &Inst| match inst.kind {
            InstKind::Define(value, Expr::Const(_, word)) => Some((value, word)),
            _ => None,
        };
        let mut constants: Vec<_> = function.body.insts.iter().map_while(as_constant).collect();
        constants.sort_by_key(|constant| constant.0);
        Constants(constants)
    }

    pub fn get(&self, value: Value) -> Option<u32> {
        self.0.binary_search_by_key(&value, |constant| constant.0).ok().map(|position| self.0[position].1)
    }
}
