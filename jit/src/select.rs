//! Builds a routine out of portable operations, by asking the back end for the instructions of each.

use std::cell::RefCell;

use bvm_vm::{Op, SiteId, Type, Word};
use hashbrown::HashMap;

use crate::cost::Unit;
use crate::expand::expand;
use crate::generator::CodeGenerator;
use crate::layout::{Address, Layout};
use crate::lir::{Class, Inst, Kind, Routine, SOURCES, VReg, VRegInfo};

/// How far [`Selector::may_be_nan`] looks.
const NAN_SEARCH_DEPTH: u32 = 4;

/// How a value was made, for the patterns that span several operations.
#[derive(Clone, Copy)]
enum Origin {
    Opaque,
    Constant(u32),
    Op { op: Op, operands: [VReg; 3], read_once: bool },
}

pub(crate) struct Selector<'a, G: CodeGenerator> {
    pub routine: Routine<G::Opcode>,
    /// The site that new instructions get.
    pub site: SiteId,
    /// The unit that new instructions are taken to run on.
    unit: Unit,
    layout: &'a RefCell<Layout>,
    origins: Vec<Origin>,
    constants: HashMap<(Class, u32), VReg>,
    /// The results of [`Selector::shared_op_with`] since the last label.
    shared: HashMap<(Op, VReg, u32), VReg>,
}

impl<'a, G: CodeGenerator> Selector<'a, G> {
    pub fn new(layout: &'a RefCell<Layout>) -> Self {
        let (routine, constants, shared) = Default::default();
        Selector { routine, site: SiteId::NONE, unit: Unit::Logic, layout, origins: Vec::new(), constants, shared }
    }

    pub fn class_of(ty: Type) -> Class {
        if ty == Type::Bool { G::BOOL } else { Class::Vector }
    }

    pub fn new_vreg(&mut self, class: Class, wide: bool, home: Option<Address>) -> VReg {
        self.origins.push(Origin::Opaque);
        self.routine.new_vreg(VRegInfo { class, wide, home })
    }

    pub fn is_wide(&self, vreg: VReg) -> bool {
        vreg.is_some() && self.routine.info(vreg).wide
    }

    pub fn push(&mut self, kind: Kind<G::Opcode>, result: VReg, sources: &[VReg], wide: bool) {
        let sources: [VReg; SOURCES] = std::array::from_fn(|i| sources.get(i).copied().unwrap_or(VReg::NONE));
        self.routine.insts.push(Inst { kind, result, sources, wide, unit: self.unit, site: self.site });
    }

    pub fn control(&mut self, kind: Kind<G::Opcode>) {
        if matches!(kind, Kind::Label(_)) {
            // Clearing would cost every later label the capacity that one long block left behind.
            self.shared = HashMap::new();
        }
        self.push(kind, VReg::NONE, &[], false);
    }

    /// Adds an instruction with a result, which is wide if any source is.
    pub fn define(&mut self, kind: Kind<G::Opcode>, class: Class, sources: &[VReg]) -> VReg {
        let wide = sources.iter().any(|&source| self.is_wide(source));
        let result = self.new_vreg(class, wide, None);
        self.push(kind, result, sources, wide);
        result
    }

    /// Adds a machine instruction whose result is a vector.
    pub fn compute(&mut self, opcode: impl Into<G::Opcode>, sources: &[VReg]) -> VReg {
        self.define(Kind::Compute(opcode.into()), Class::Vector, sources)
    }

    /// Adds a machine instruction whose result is a `bool`.
    pub fn compute_bool(&mut self, opcode: impl Into<G::Opcode>, sources: &[VReg]) -> VReg {
        self.define(Kind::Compute(opcode.into()), G::BOOL, sources)
    }

    /// Adds a machine instruction that has the operands and the result of `op`.
    pub fn compute_op(&mut self, opcode: G::Opcode, op: Op, operands: [VReg; 3]) -> VReg {
        self.define(Kind::Compute(opcode), Self::class_of(op.result()), &operands[..op.operands().len()])
    }

    pub fn word(&mut self, class: Class, word: u32) -> VReg {
        if let Some(&known) = self.constants.get(&(class, word)) {
            return known;
        }
        let home = self.layout.borrow_mut().splat(word);
        let vreg = self.new_vreg(class, false, Some(home));
        self.origins[vreg.index()] = Origin::Constant(word);
        self.constants.insert((class, word), vreg);
        vreg
    }

    pub fn constant<W: Word>(&mut self, value: W) -> VReg {
        self.word(Self::class_of(W::TYPE), value.to_word())
    }

    /// A constant whose lanes differ. What is computed from it must be wide, or again the same in all lanes.
    pub fn lanes(&mut self, words: &[u32]) -> VReg {
        let home = self.layout.borrow_mut().vector(words);
        self.new_vreg(Class::Vector, false, Some(home))
    }

    /// The order for a byte shuffle that rotates each lane left by `count` bits, a multiple of eight.
    pub fn byte_rotation(&mut self, count: u32) -> VReg {
        let unrotated = (0..G::LANES).map(|lane| 0x0302_0100 + 0x0404_0404 * (lane % 4));
        self.lanes(&unrotated.map(|order| order.rotate_left(count)).collect::<Vec<_>>())
    }

    /// A shift count modulo 32.
    pub fn shift_count(&mut self, count: VReg) -> VReg {
        let in_range = match self.origin(count) {
            Some((Op::IAnd, [a, b, _])) => {
                [a, b].iter().any(|&side| self.as_constant(side).is_some_and(|bits| bits < 32))
            }
            Some((Op::UShr, [_, shift, _])) => self.as_constant(shift).is_some_and(|shift| shift & 31 >= 27),
            _ => false,
        };
        if in_range { count } else { self.op_with(Op::IAnd, count, 31) }
    }

    pub fn as_constant(&self, vreg: VReg) -> Option<u32> {
        if let Origin::Constant(word) = self.origins[vreg.index()] { Some(word) } else { None }
    }

    /// The operation that made a value.
    pub fn origin(&self, vreg: VReg) -> Option<(Op, [VReg; 3])> {
        if let Origin::Op { op, operands, .. } = self.origins[vreg.index()] { Some((op, operands)) } else { None }
    }

    /// The same, if the value has one reader: the operation disappears when that reader takes it over.
    pub fn fusable(&self, vreg: VReg) -> Option<(Op, [VReg; 3])> {
        self.origin(vreg).filter(|_| matches!(self.origins[vreg.index()], Origin::Op { read_once: true, .. }))
    }

    /// Whether nothing has been computed since this value was, so that nothing has read it.
    pub fn is_latest(&self, vreg: VReg) -> bool {
        self.routine.insts.last().is_some_and(|inst| inst.result == vreg)
    }

    pub fn mark_read_once(&mut self, vreg: VReg) {
        if let Origin::Op { read_once, .. } = &mut self.origins[vreg.index()] {
            *read_once = true;
        }
    }

    /// What a `bool` is the negation of, if it is one.
    pub fn negated(&self, vreg: VReg) -> Option<VReg> {
        self.origin(vreg).filter(|(op, _)| *op == Op::Not).map(|(_, [inner, ..])| inner)
    }

    pub fn op(&mut self, op: Op, operands: &[VReg]) -> VReg {
        let operands = std::array::from_fn(|i| *operands.get(i).unwrap_or(&operands[0]));
        if let Some(simpler) = self.simplify(op, operands) {
            return simpler;
        }
        let first_new = self.origins.len();
        let outer_unit = std::mem::replace(&mut self.unit, Unit::of(op));
        let result = G::select(self, op, operands).unwrap_or_else(|| expand(self, op, operands));
        self.unit = outer_unit;
        // A negation keeps its origin, so that its readers can absorb it.
        if result.index() >= first_new && self.as_constant(result).is_none() && self.negated(result).is_none() {
            self.origins[result.index()] = Origin::Op { op, operands, read_once: false };
        }
        result
    }

    /// `op` with a constant second operand.
    pub fn op_with(&mut self, op: Op, first: VReg, second: impl Word) -> VReg {
        let second = self.constant(second);
        self.op(op, &[first, second])
    }

    /// The same, but computed once for nearby callers. The fields of a struct in a table share their index this way.
    pub fn shared_op_with(&mut self, op: Op, first: VReg, second: u32) -> VReg {
        if let Some(&known) = self.shared.get(&(op, first, second)) {
            return known;
        }
        let result = self.op_with(op, first, second);
        self.shared.insert((op, first, second), result);
        result
    }

    /// A select of any type.
    pub fn choose(&mut self, ty: Type, condition: VReg, chosen: VReg, other: VReg) -> VReg {
        match ty {
            Type::F32 => self.op(Op::FSelect, &[condition, chosen, other]),
            Type::I32 => self.op(Op::ISelect, &[condition, chosen, other]),
            Type::Bool if chosen == other => chosen,
            Type::Bool if self.as_constant(chosen) == Some(u32::MAX) => self.op(Op::Or, &[condition, other]),
            Type::Bool => {
                let sides = [self.op(Op::And, &[chosen, condition]), self.op(Op::AndNot, &[other, condition])];
                self.op(Op::Or, &sides)
            }
        }
    }

    /// The compiler has simplified the program's own operations. This is for those that masking and expansion add.
    fn simplify(&mut self, op: Op, [a, b, c]: [VReg; 3]) -> Option<VReg> {
        let truth = |vreg| self.as_constant(vreg).map(bool::from_word);
        Some(match op {
            Op::FromBits => a,
            Op::ToBits if !self.may_be_nan(a, NAN_SEARCH_DEPTH) => a,
            Op::Not => match truth(a) {
                Some(known) => self.constant(!known),
                None => self.negated(a)?,
            },
            Op::And | Op::Or => match (truth(a), truth(b), self.negated(a), self.negated(b)) {
                (Some(known), ..) => [b, a][usize::from(known == (op == Op::Or))],
                (_, Some(known), ..) => [a, b][usize::from(known == (op == Op::Or))],
                (.., Some(inner)) if op == Op::And => self.op(Op::AndNot, &[a, inner]),
                (_, _, Some(inner), _) if op == Op::And => self.op(Op::AndNot, &[b, inner]),
                _ => return None,
            },
            Op::AndNot if truth(a).is_some() || truth(b).is_some() || self.negated(b).is_some() => {
                let not_b = self.op(Op::Not, &[b]);
                self.op(Op::And, &[a, not_b])
            }
            Op::FSelect | Op::ISelect => match truth(a) {
                Some(known) => [c, b][usize::from(known)],
                None if b == c => b,
                None => self.op(op, &[self.negated(a)?, c, b]),
            },
            _ => return None,
        })
    }

    fn may_be_nan(&self, vreg: VReg, depth: u32) -> bool {
        match self.origins[vreg.index()] {
            Origin::Constant(word) => f32::from_bits(word).is_nan(),
            Origin::Op { op, operands: [a, b, c], .. } if depth > 0 => match op {
                Op::SToF | Op::UToF => false,
                Op::FMin | Op::FMax => self.may_be_nan(b, depth - 1),
                Op::FNeg | Op::FAbs | Op::FFlip | Op::FFloor | Op::FCeil | Op::FTrunc | Op::FRound => {
                    self.may_be_nan(a, depth - 1)
                }
                Op::FSelect => self.may_be_nan(b, depth - 1) || self.may_be_nan(c, depth - 1),
                _ => true,
            },
            _ => true,
        }
    }

    /// Whether every bit but the top one is known to be clear.
    pub fn is_sign_only(&self, vreg: VReg) -> bool {
        match self.origin(vreg) {
            Some((Op::Shl, [_, count, _])) => self.as_constant(count) == Some(31),
            Some((Op::IAnd, [a, b, _])) => [a, b].iter().any(|&side| self.as_constant(side) == Some(1 << 31)),
            _ => false,
        }
    }
}
