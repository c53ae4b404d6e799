//! The x86 vector instructions that the JIT uses, as the Intel manual lists them.

/// The escape bytes that the opcode follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Map {
    M0F = 1,
    M0F38 = 2,
    M0F3A = 3,
}

#[derive(Clone, Copy)]
pub(super) enum Prefix {
    Np = 0,
    P66 = 1,
    PF3 = 2,
    PF2 = 3,
}

/// Where the operands go. Only the `rm` field can name memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// `reg = f(rm)`.
    Unary,
    /// `reg = f(vvvv, rm)`.
    Binary,
    /// The same, and the sources can be exchanged.
    Commutes,
    /// The same, if the predicate is exchanged with them.
    Compare,
    /// `reg = f(reg, vvvv, rm)`. The opcode is that of the 132 form; 213 and 231 follow at steps of 16.
    Fused,
    /// `reg = f(reg, vvvv, rm)`, where the immediate is the truth table of `f`.
    Logic,
    /// `reg = f(reg, vvvv, rm)`.
    Update,
    /// `vvvv = f(rm)`, with this digit in `reg`.
    Shift(u8),
    /// `rm = f(reg)`.
    Extract,
    /// `reg = f(vvvv, rm, is4)`.
    Blend,
}

/// Which encodings exist.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scheme {
    /// VEX and EVEX, on 32-bit elements.
    Both,
    /// VEX and EVEX, which sets W: the elements have 64 bits.
    Wide,
    Vex,
    Evex,
    /// VEX with L clear, whatever the width of the vectors.
    L0,
    /// VEX with L set, whatever the width of the vectors.
    L1,
}

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub prefix: Prefix,
    pub map: Map,
    pub opcode: u8,
    pub shape: Shape,
    pub scheme: Scheme,
    pub has_immediate: bool,
    /// Whether the allocator may give it a memory operand, which under EVEX may be a broadcast.
    pub takes_memory: bool,
}

macro_rules! instructions {
    ($($name:ident: $prefix:ident $map:ident $opcode:literal $($ib:ident)?, $scheme:ident, $shape:expr, $rm:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Mnemonic { $($name,)* }

        impl Mnemonic {
            #[cfg(test)]
            pub const ALL: &[Mnemonic] = &[$(Mnemonic::$name),*];

            #[inline]
            pub(super) fn row(self) -> &'static Row {
                use Shape::*;
                const ROWS: &[Row] = &[$(Row {
                    prefix: Prefix::$prefix,
                    map: Map::$map,
                    opcode: $opcode,
                    shape: $shape,
                    scheme: Scheme::$scheme,
                    has_immediate: !stringify!($($ib)?).is_empty(),
                    takes_memory: instructions!(@$rm),
                },)*];
                &ROWS[self as usize]
            }
        }
    };
    (@memory) => { true };
    (@register) => { false };
}

instructions! {
    Vaddps: Np M0F 0x58, Both, Commutes, memory;
    Vsubps: Np M0F 0x5c, Both, Binary, memory;
    Vmulps: Np M0F 0x59, Both, Commutes, memory;
    Vdivps: Np M0F 0x5e, Both, Binary, memory;
    Vminps: Np M0F 0x5d, Both, Binary, memory;
    Vmaxps: Np M0F 0x5f, Both, Binary, memory;
    Vsqrtps: Np M0F 0x51, Both, Unary, memory;
    Vfmadd132ps: P66 M0F38 0x98, Both, Fused, memory;
    Vfmsub132ps: P66 M0F38 0x9a, Both, Fused, memory;
    Vfnmadd132ps: P66 M0F38 0x9c, Both, Fused, memory;
    Vroundps: P66 M0F3A 0x08 ib, Vex, Unary, memory;
    Vrndscaleps: P66 M0F3A 0x08 ib, Evex, Unary, memory;
    Vcmpps: Np M0F 0xc2 ib, Both, Compare, memory;
    Vfixupimmps: P66 M0F3A 0x54 ib, Evex, Update, memory;
    Vandps: Np M0F 0x54, Both, Commutes, memory;
    Vandnps: Np M0F 0x55, Both, Binary, memory;
    Vorps: Np M0F 0x56, Both, Commutes, memory;
    Vxorps: Np M0F 0x57, Both, Commutes, memory;

    Vpaddd: P66 M0F 0xfe, Both, Commutes, memory;
    Vpsubd: P66 M0F 0xfa, Both, Binary, memory;
    Vpmulld: P66 M0F38 0x40, Both, Commutes, memory;
    Vpmuldq: P66 M0F38 0x28, Wide, Commutes, register;
    Vpmuludq: P66 M0F 0xf4, Wide, Commutes, register;
    Vpabsd: P66 M0F38 0x1e, Both, Unary, memory;
    Vpminsd: P66 M0F38 0x39, Both, Commutes, memory;
    Vpminud: P66 M0F38 0x3b, Both, Commutes, memory;
    Vpmaxsd: P66 M0F38 0x3d, Both, Commutes, memory;
    Vpmaxud: P66 M0F38 0x3f, Both, Commutes, memory;
    Vpand: P66 M0F 0xdb, Both, Commutes, memory;
    Vpor: P66 M0F 0xeb, Both, Commutes, memory;
    Vpxor: P66 M0F 0xef, Both, Commutes, memory;
    Vpternlogd: P66 M0F3A 0x25 ib, Evex, Logic, memory;
    Vpslld: P66 M0F 0x72 ib, Both, Shift(6), register;
    Vpsrld: P66 M0F 0x72 ib, Both, Shift(2), register;
    Vpsrad: P66 M0F 0x72 ib, Both, Shift(4), register;
    Vprold: P66 M0F 0x72 ib, Evex, Shift(1), register;
    Vpsllvd: P66 M0F38 0x47, Both, Binary, memory;
    Vpsrlvd: P66 M0F38 0x45, Both, Binary, memory;
    Vpsravd: P66 M0F38 0x46, Both, Binary, memory;
    Vprolvd: P66 M0F38 0x15, Evex, Binary, memory;
    Vpcmpeqd: P66 M0F 0x76, Vex, Commutes, memory;
    Vpcmpgtd: P66 M0F 0x66, Vex, Binary, memory;
    Vpcmpd: P66 M0F3A 0x1f ib, Evex, Compare, memory;
    Vpcmpud: P66 M0F3A 0x1e ib, Evex, Compare, memory;
    Vptestmd: P66 M0F38 0x27, Evex, Commutes, memory;
    Vptestnmd: PF3 M0F38 0x27, Evex, Commutes, memory;

    Vcvttps2dq: PF3 M0F 0x5b, Both, Unary, memory;
    Vcvttps2udq: Np M0F 0x78, Evex, Unary, memory;
    Vcvtdq2ps: Np M0F 0x5b, Both, Unary, memory;
    Vcvtudq2ps: PF2 M0F 0x7a, Evex, Unary, memory;
    Vcvtdq2pd: PF3 M0F 0xe6, Both, Unary, register;
    Vcvttpd2dq: P66 M0F 0xe6, Wide, Unary, register;
    Vdivpd: P66 M0F 0x5e, Wide, Binary, register;

    Vblendvps: P66 M0F3A 0x4a ib, Vex, Blend, memory;
    Vblendmps: P66 M0F38 0x65, Evex, Binary, memory;
    Vpermps: P66 M0F38 0x16, Both, Binary, memory;
    Vpshufb: P66 M0F38 0x00, Vex, Binary, memory;
    Vpshufd: P66 M0F 0x70 ib, Both, Unary, memory;
    Vshufps: Np M0F 0xc6 ib, Both, Binary, memory;
    Vextractf128: P66 M0F3A 0x19 ib, Vex, Extract, register;
    Vextractf32x8: P66 M0F3A 0x1b ib, Evex, Extract, register;
    Vinsertf128: P66 M0F3A 0x18 ib, Vex, Binary, register;
    Vinsertf32x8: P66 M0F3A 0x1a ib, Evex, Binary, register;

    Kandw: Np M0F 0x41, L1, Commutes, register;
    Kandnw: Np M0F 0x42, L1, Binary, register;
    Korw: Np M0F 0x45, L1, Commutes, register;
    Kxorw: Np M0F 0x47, L1, Commutes, register;
    Knotw: Np M0F 0x44, L0, Unary, register;

    // Selection never picks these; the generator uses them itself.
    Vmovaps: Np M0F 0x28, Both, Unary, register;
    Vmovups: Np M0F 0x10, Both, Unary, register;
    VmovupsStore: Np M0F 0x11, Both, Extract, register;
    Vbroadcastss: P66 M0F38 0x18, Both, Unary, register;
    Vgatherdps: P66 M0F38 0x92, Both, Binary, register;
    Vscatterdps: P66 M0F38 0xa2, Evex, Extract, register;
    Vtestps: P66 M0F38 0x0e, Vex, Unary, register;
    Kmovw: Np M0F 0x90, L0, Unary, register;
    KmovwStore: Np M0F 0x91, L0, Extract, register;
    Kxnorw: Np M0F 0x46, L1, Commutes, register;
    Kortestw: Np M0F 0x98, L0, Unary, register;
    Vmovd: P66 M0F 0x7e, L0, Extract, register;
}

/// Predicates of `vcmpps`. Those of `vpcmpd` are the same.
pub(super) mod predicate {
    pub const EQUAL: u8 = 0;
    pub const LESS: u8 = 1;
    pub const LESS_OR_EQUAL: u8 = 2;
    /// Added to a predicate, this negates it.
    pub const NOT: u8 = 4;
    pub const NOT_EQUAL: u8 = NOT | EQUAL;

    /// The predicate that gives the same answer with the sources exchanged.
    pub fn mirrored(predicate: u8, float: bool) -> u8 {
        let mirror = match (predicate & !NOT, float) {
            (LESS, true) => 0x0e,
            (LESS_OR_EQUAL, true) => 0x0d,
            (LESS, false) => NOT | LESS_OR_EQUAL,
            (LESS_OR_EQUAL, false) => NOT | LESS,
            _ => EQUAL,
        };
        mirror ^ predicate & NOT
    }
}
