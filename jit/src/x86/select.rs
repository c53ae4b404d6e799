//! The instruction selection that AVX2 and AVX-512 share.

use bvm_vm::Op;

use super::table::Mnemonic::{self, *};
use super::table::predicate;
use super::{Extension, Opcode, X86};
use crate::expand::SIGN;
use crate::lir::VReg;
use crate::select::Selector;

/// The instruction that is `op`, with the same operands, if there is one.
pub(super) fn direct<E: Extension>(op: Op) -> Option<Opcode> {
    const NO_EXCEPTION: u8 = 8;
    Some(match op {
        Op::FAdd => Vaddps.into(),
        Op::FSub => Vsubps.into(),
        Op::FMul => Vmulps.into(),
        Op::FDiv => Vdivps.into(),
        Op::Fma => Vfmadd132ps.into(),
        Op::Fms => Vfmsub132ps.into(),
        Op::Fnma => Vfnmadd132ps.into(),
        Op::FMin => Vminps.into(),
        Op::FMax => Vmaxps.into(),
        Op::FSqrt => Vsqrtps.into(),
        Op::FRound => E::ROUND.with(NO_EXCEPTION),
        Op::FFloor => E::ROUND.with(NO_EXCEPTION | 1),
        Op::FCeil => E::ROUND.with(NO_EXCEPTION | 2),
        Op::FTrunc => E::ROUND.with(NO_EXCEPTION | 3),
        Op::FEq => Vcmpps.with(predicate::EQUAL),
        Op::FNe => Vcmpps.with(predicate::NOT_EQUAL),
        Op::FLt => Vcmpps.with(predicate::LESS),
        Op::FLe => Vcmpps.with(predicate::LESS_OR_EQUAL),
        Op::IAdd => Vpaddd.into(),
        Op::ISub => Vpsubd.into(),
        Op::IMul => Vpmulld.into(),
        Op::IAbs => Vpabsd.into(),
        Op::SMin => Vpminsd.into(),
        Op::SMax => Vpmaxsd.into(),
        Op::UMin => Vpminud.into(),
        Op::UMax => Vpmaxud.into(),
        Op::IAnd => Vpand.into(),
        Op::IOr => Vpor.into(),
        Op::IXor => Vpxor.into(),
        Op::FToS => Vcvttps2dq.into(),
        Op::SToF => Vcvtdq2ps.into(),
        _ => return E::direct(op),
    })
}

pub(super) fn select<E: Extension>(s: &mut Selector<X86<E>>, op: Op, operands: [VReg; 3]) -> Option<VReg> {
    if let Some(special) = E::select(s, op, operands) {
        return Some(special);
    }
    // Zen has adders beside its multipliers, and they are the less busy.
    if op == Op::FMul && s.as_constant(operands[1]) == Some(2f32.to_bits()) {
        return Some(s.compute(Vaddps, &[operands[0]; 2]));
    }
    if let Some(opcode) = direct::<E>(op) {
        return Some(s.compute_op(opcode, op, operands));
    }
    let [a, b, _] = operands;
    Some(match op {
        Op::FNeg => with_constant(s, Vxorps, a, SIGN),
        Op::FAbs => with_constant(s, Vandps, a, !SIGN),
        Op::Shl => shift(s, Vpslld, Vpsllvd, a, b),
        Op::UShr => shift(s, Vpsrld, Vpsrlvd, a, b),
        Op::SShr => shift(s, Vpsrad, Vpsravd, a, b),
        Op::SMulHi => high_product(s, Vpmuldq, a, b),
        Op::UMulHi => high_product(s, Vpmuludq, a, b),
        Op::SDiv => signed_division(s, a, b),
        _ => return None,
    })
}

pub(super) fn with_constant<E: Extension>(s: &mut Selector<X86<E>>, name: Mnemonic, value: VReg, word: u32) -> VReg {
    let constant = s.constant(word);
    s.compute(name, &[value, constant])
}

fn shift<E: Extension>(
    s: &mut Selector<X86<E>>,
    fixed: Mnemonic,
    variable: Mnemonic,
    value: VReg,
    count: VReg,
) -> VReg {
    match s.as_constant(count) {
        Some(count) => s.compute(fixed.with(count as u8 & 31), &[value]),
        None => {
            let count = s.shift_count(count);
            s.compute(variable, &[value, count])
        }
    }
}

/// `multiply` widens the even lanes, so the odd ones take a second turn.
fn high_product<E: Extension>(s: &mut Selector<X86<E>>, multiply: Mnemonic, a: VReg, b: VReg) -> VReg {
    let odd_lanes = [a, b].map(|factor| match s.as_constant(factor) {
        Some(_) => factor,
        None => s.compute(Vpshufd.with(0b11_11_01_01), &[factor]),
    });
    let products = [s.compute(multiply, &[a, b]), s.compute(multiply, &odd_lanes)];
    let high_halves = s.compute(Vshufps.with(0b11_01_11_01), &products);
    s.compute(Vpshufd.with(0b11_01_10_00), &[high_halves])
}

/// An `f64` quotient of 32-bit integers truncates to the exact one.
fn signed_division<E: Extension>(s: &mut Selector<X86<E>>, dividend: VReg, divisor: VReg) -> VReg {
    let upper = [dividend, divisor].map(|whole| s.compute(E::EXTRACT_HALF.with(1), &[whole]));
    let halves = [[dividend, divisor], upper].map(|operands| {
        let doubles = operands.map(|half| s.compute(Vcvtdq2pd, &[half]));
        let quotient = s.compute(Vdivpd, &doubles);
        s.compute(Vcvttpd2dq, &[quotient])
    });
    let quotient = s.compute(E::INSERT_HALF.with(1), &halves);
    let zero = s.constant(0);
    let by_zero = s.op(Op::IEq, &[divisor, zero]);
    s.op(Op::ISelect, &[by_zero, zero, quotient])
}
