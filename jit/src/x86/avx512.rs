//! AVX-512 F and DQ: thirty-two 512-bit registers, seven masks, and broadcasts from memory.

use bvm_vm::{CANONICAL_NAN, Op, Type};

use super::select::direct;
use super::table::Mnemonic::{self, *};
use super::table::{Shape, predicate};
use super::{Extension, Opcode, WRITE_MASK, X86};
use crate::expand::SIGN;
use crate::generator::RegSet;
use crate::lir::{SOURCES, VReg};
use crate::select::Selector;

pub(crate) struct Avx512;

type Selection<'a, 'b> = &'a mut Selector<'b, X86<Avx512>>;

/// The truth tables of `vpternlogd`'s three sources, which any function of them is computed on.
pub(super) const TRUTH: [u8; 3] = [0xf0, 0xcc, 0xaa];
/// For `vfixupimmps`: both kinds of NaN keep the destination, and everything else takes the source.
const KEEP_ON_NAN: u32 = 0x1111_1100;

impl Extension for Avx512 {
    const ZMM: bool = true;
    /// `k0` cannot be a write mask.
    const REGISTERS: RegSet = RegSet::new(u32::MAX, 0xfe);
    const OR: Mnemonic = Korw;
    const ROUND: Mnemonic = Vrndscaleps;
    const EXTRACT_HALF: Mnemonic = Vextractf32x8;
    const INSERT_HALF: Mnemonic = Vinsertf32x8;

    fn direct(op: Op) -> Option<Opcode> {
        Some(match op {
            Op::IEq => Vpcmpd.with(predicate::EQUAL),
            Op::INe => Vpcmpd.with(predicate::NOT_EQUAL),
            Op::SLt => Vpcmpd.with(predicate::LESS),
            Op::SLe => Vpcmpd.with(predicate::LESS_OR_EQUAL),
            Op::ULt => Vpcmpud.with(predicate::LESS),
            Op::ULe => Vpcmpud.with(predicate::LESS_OR_EQUAL),
            Op::Rotl => Vprolvd.into(),
            Op::UToF => Vcvtudq2ps.into(),
            Op::And => Kandw.into(),
            Op::Or => Korw.into(),
            Op::Xor => Kxorw.into(),
            Op::Not => Knotw.into(),
            _ => return None,
        })
    }

    fn select(s: Selection, op: Op, [a, b, c]: [VReg; 3]) -> Option<VReg> {
        Some(match op {
            Op::And => masked_comparison(s, a, b, 0).or_else(|| masked_comparison(s, b, a, 0))?,
            Op::AndNot => masked_comparison(s, a, b, predicate::NOT).unwrap_or_else(|| s.compute_bool(Kandnw, &[b, a])),
            Op::FSelect | Op::ISelect => select(s, a, b, c),
            Op::IAnd | Op::IOr | Op::IXor => nested_logic(s, op, a, b).or_else(|| nested_logic(s, op, b, a))?,
            Op::IEq | Op::INe if s.as_constant(b) == Some(0) => {
                let (_, [value, bits, _]) = s.fusable(a).filter(|(inner, _)| *inner == Op::IAnd)?;
                s.compute_bool(if op == Op::IEq { Vptestnmd } else { Vptestmd }, &[value, bits])
            }
            Op::Rotl => s.compute(Vprold.with(s.as_constant(b)? as u8 & 31), &[a]),
            Op::FFlip => {
                let sign = s.constant(SIGN);
                s.compute(Vpternlogd.with(TRUTH[0] ^ TRUTH[1] & TRUTH[2]), &[a, b, sign])
            }
            Op::FToU => {
                let positive = s.op_with(Op::FMax, a, 0.0);
                s.compute(Vcvttps2udq, &[positive])
            }
            Op::ToBits => {
                let (nan, table) = (s.constant(CANONICAL_NAN), s.constant(KEEP_ON_NAN));
                s.compute(Vfixupimmps, &[nan, a, table])
            }
            _ => return None,
        })
    }
}

/// The sources of `op` under a write mask.
fn under_mask(op: Op, operands: [VReg; 3], mask: VReg) -> [VReg; SOURCES] {
    let mut sources = [VReg::NONE; SOURCES];
    sources[..op.operands().len()].copy_from_slice(&operands[..op.operands().len()]);
    sources[WRITE_MASK] = mask;
    sources
}

/// A comparison can do the `and` that follows it. `negation` is toggled in its predicate.
fn masked_comparison(s: Selection, mask: VReg, comparison: VReg, negation: u8) -> Option<VReg> {
    let (op, operands) = s.fusable(comparison)?;
    let opcode = direct::<Avx512>(op).filter(|opcode| opcode.name.row().shape == Shape::Compare)?;
    Some(s.compute_bool(opcode.name.with(opcode.immediate ^ negation), &under_mask(op, operands, mask)))
}

fn select(s: Selection, mask: VReg, chosen: VReg, other: VReg) -> VReg {
    masked_arithmetic(s, mask, chosen, other)
        .unwrap_or_else(|| s.compute(Vblendmps, &[other, chosen, VReg::NONE, mask]))
}

/// Arithmetic can do the select that follows it, if the other side is zero or there is a source to hold it.
fn masked_arithmetic(s: Selection, mask: VReg, chosen: VReg, other: VReg) -> Option<VReg> {
    let (op, operands) = s.fusable(chosen).filter(|(op, _)| op.result() != Type::Bool)?;
    let (opcode, mut sources) = (direct::<Avx512>(op)?, under_mask(op, operands, mask));
    if s.as_constant(other) == Some(0) {
        return Some(s.compute(Opcode { zeroing: true, ..opcode }, &sources));
    }
    let merged = if op.operands().len() < 3 { 2 } else { operands.iter().position(|&operand| operand == other)? };
    sources[merged] = other;
    Some(s.compute(Opcode { merged: Some(merged as u8), ..opcode }, &sources))
}

/// Any two bitwise operations are one `vpternlogd`.
fn nested_logic(s: Selection, outer: Op, inner: VReg, third: VReg) -> Option<VReg> {
    let (inner, [first, second, _]) = s.fusable(inner).filter(|(op, _)| matches!(op, Op::IAnd | Op::IOr | Op::IXor))?;
    let [a, b, c] = TRUTH.map(u32::from);
    let table = outer.apply([inner.apply([a, b, 0]), c, 0]);
    Some(s.compute(Vpternlogd.with(table as u8), &[first, second, third]))
}
