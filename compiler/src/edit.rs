//! Helpers for changing bytecode in place.

use bvm_vm::{Block, InstKind};

/// The blocks directly inside an instruction.
#[inline]
pub fn blocks_mut(kind: &mut InstKind) -> impl Iterator<Item = &mut Block> {
    let blocks = match kind {
        InstKind::If(branch) => [Some(&mut branch.then), Some(&mut branch.otherwise)],
        InstKind::Loop(repeat) => [Some(&mut repeat.body), None],
        _ => [None, None],
    };
    blocks.into_iter().flatten()
}

/// Visits a block and every block nested in it, outer ones first.
pub fn walk_mut(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
    visit(block);
    for inst in &mut block.insts {
        blocks_mut(&mut inst.kind).for_each(|inner| walk_mut(inner, visit));
    }
}

/// Keeps the items whose positions `keep` accepts.
pub fn retain_positions<T>(items: &mut Vec<T>, mut keep: impl FnMut(usize) -> bool) {
    let mut positions = 0..;
    items.retain(|_| positions.next().is_some_and(&mut keep));
}
