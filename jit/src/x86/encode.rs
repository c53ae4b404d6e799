//! VEX and EVEX bytes. dynasm has no EVEX, and gets some VEX forms wrong.

use super::table::{Map, Row, Scheme};

/// The `rm` operand.
#[derive(Clone, Copy)]
pub(super) enum Rm {
    Reg(u8),
    Memory { base: u8, index: Index, offset: i32, size: Size },
}

/// An index counts words.
#[derive(Clone, Copy)]
pub(super) enum Index {
    None,
    Scalar(u8),
    Vector(u8),
}

/// How much memory an operand covers, which is the unit of EVEX's short displacements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Size {
    Vector,
    Word,
    /// One word, repeated in every lane by the instruction itself.
    Broadcast,
}

/// The operands of an instruction, as its encoding has them.
#[derive(Clone, Copy)]
pub(super) struct Fields {
    pub reg: u8,
    pub vvvv: u8,
    pub rm: Rm,
    pub immediate: u8,
    /// The write mask; 0 for none.
    pub mask: u8,
    pub zeroing: bool,
}

impl Fields {
    pub fn new(reg: u8, vvvv: u8, rm: Rm) -> Fields {
        Fields { reg, vvvv, rm, immediate: 0, mask: 0, zeroing: false }
    }
}

/// One instruction's bytes.
#[derive(Default)]
pub(super) struct Bytes {
    bytes: [u8; 15],
    len: usize,
}

impl Bytes {
    #[inline]
    fn push<const N: usize>(&mut self, bytes: [u8; N]) {
        self.bytes[self.len..self.len + N].copy_from_slice(&bytes);
        self.len += N;
    }

    pub fn as_slice(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

/// Encodes for 512-bit vectors if `zmm`, and otherwise for 256-bit ones.
pub(super) fn encode(row: &Row, zmm: bool, fields: Fields) -> Bytes {
    let Fields { reg, vvvv, rm, immediate, mask, zeroing } = fields;
    let (b, x, high_index) = match rm {
        Rm::Reg(number) => (number >> 3 & 1, number >> 4, 0),
        Rm::Memory { base, index: Index::None, .. } => (base >> 3, 0, 0),
        Rm::Memory { base, index: Index::Scalar(index) | Index::Vector(index), .. } => {
            (base >> 3, index >> 3 & 1, index >> 4)
        }
    };
    let not_rxb = !((reg >> 3 & 1) << 7 | x << 6 | b << 5) & 0xe0;
    let not_vvvv_pp = (!vvvv & 15) << 3 | row.prefix as u8;
    // `vmovd` is the one 128-bit instruction that may name one of the upper sixteen vectors.
    let evex = if matches!(row.scheme, Scheme::L0 | Scheme::L1) { reg >= 16 } else { zmm };
    debug_assert!(row.scheme != if evex { Scheme::Vex } else { Scheme::Evex });
    debug_assert!(evex || (reg | vvvv) < 16 && mask == 0);

    let mut out = Bytes::default();
    let mut unit = 1;
    if evex {
        let size = if let Rm::Memory { size, .. } = rm { size } else { Size::Vector };
        unit = if size == Size::Vector { 64 } else { 4 };
        let length = if row.scheme == Scheme::L0 { 0 } else { 2 };
        let (w, broadcast) = (u8::from(row.scheme == Scheme::Wide), u8::from(size == Size::Broadcast));
        out.push([
            0x62,
            not_rxb | !reg & 16 | row.map as u8,
            w << 7 | not_vvvv_pp | 4,
            u8::from(zeroing) << 7 | length << 5 | broadcast << 4 | (!(vvvv >> 4 | high_index) & 1) << 3 | mask,
        ]);
    } else {
        let last = not_vvvv_pp | u8::from(row.scheme != Scheme::L0) << 2;
        if row.map == Map::M0F && x | b == 0 {
            out.push([0xc5, not_rxb & 0x80 | last]);
        } else {
            out.push([0xc4, not_rxb | row.map as u8, last]);
        }
    }
    out.push([row.opcode]);
    push_operands(&mut out, reg, rm, unit);
    if row.has_immediate {
        out.push([immediate]);
    }
    out
}

fn push_operands(out: &mut Bytes, reg: u8, rm: Rm, unit: i32) {
    const SIB_FOLLOWS: u8 = 4;
    const TIMES_FOUR: u8 = 2 << 6;
    let reg = (reg & 7) << 3;
    let (base, index, offset) = match rm {
        Rm::Reg(number) => return out.push([0xc0 | reg | number & 7]),
        Rm::Memory { base, index, offset, .. } => (base & 7, index, offset),
    };
    debug_assert!(base != SIB_FOLLOWS, "neither rsp nor r12 is a base");
    let short = i8::try_from(offset / unit).ok().filter(|_| offset % unit == 0);
    let mode = if short.is_some() { 0x40 } else { 0x80 };
    match index {
        Index::None => out.push([mode | reg | base]),
        Index::Scalar(index) | Index::Vector(index) => {
            out.push([mode | reg | SIB_FOLLOWS, TIMES_FOUR | (index & 7) << 3 | base]);
        }
    }
    match short {
        Some(short) => out.push(short.to_le_bytes()),
        None => out.push(offset.to_le_bytes()),
    }
}
