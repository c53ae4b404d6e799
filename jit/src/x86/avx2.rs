//! AVX2 and FMA: sixteen 256-bit registers, which hold the masks too.

use bvm_vm::Op;

use super::select::with_constant;
use super::table::Mnemonic::{self, *};
use super::{Extension, Opcode, X86};
use crate::expand::SIGN;
use crate::generator::RegSet;
use crate::lir::VReg;
use crate::select::Selector;

pub(crate) struct Avx2;

impl Extension for Avx2 {
    const ZMM: bool = false;
    const REGISTERS: RegSet = RegSet::new(0xffff, 0);
    const OR: Mnemonic = Vorps;
    const ROUND: Mnemonic = Vroundps;
    const EXTRACT_HALF: Mnemonic = Vextractf128;
    const INSERT_HALF: Mnemonic = Vinsertf128;

    fn direct(op: Op) -> Option<Opcode> {
        Some(Opcode::from(match op {
            Op::IEq => Vpcmpeqd,
            Op::And => Vandps,
            Op::Or => Vorps,
            Op::Xor => Vxorps,
            _ => return None,
        }))
    }

    fn select(s: &mut Selector<X86<Avx2>>, op: Op, [a, b, c]: [VReg; 3]) -> Option<VReg> {
        Some(match op {
            Op::SLt => s.compute(Vpcmpgtd, &[b, a]),
            Op::AndNot => s.compute(Vandnps, &[b, a]),
            Op::Not => with_constant(s, Vxorps, a, u32::MAX),
            Op::FSelect | Op::ISelect if s.as_constant(c) == Some(0) => s.compute(Vandps, &[a, b]),
            Op::FSelect | Op::ISelect if s.as_constant(b) == Some(0) => s.compute(Vandnps, &[a, c]),
            Op::FSelect | Op::ISelect => s.compute(Vblendvps, &[c, b, a]),
            Op::FFlip => {
                let sign = if s.is_sign_only(b) { b } else { with_constant(s, Vpand, b, SIGN) };
                s.compute(Vxorps, &[a, sign])
            }
            Op::Rotl => {
                let count = s.as_constant(b).filter(|count| count % 8 == 0)?;
                let order = s.byte_rotation(count);
                s.compute(Vpshufb, &[a, order])
            }
            _ => return None,
        })
    }
}
