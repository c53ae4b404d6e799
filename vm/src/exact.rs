//! Exactly rounded operations that never reach libm, whose `fmaf` is wrong on some platforms.
//!
//! With `NATIVE`, the caller is compiled for a CPU on which each is one instruction.

/// From this magnitude on, every `f32` is whole.
const ALL_WHOLE: f32 = 8_388_608.0;
const TWO_TO_THE_31: f32 = 2_147_483_648.0;

#[inline(always)]
pub(crate) fn fma<const NATIVE: bool>(a: f32, b: f32, c: f32) -> f32 {
    if NATIVE {
        return a.mul_add(b, c);
    }
    // The product is exact in f64. Rounding the sum to odd makes the second rounding, to f32, harmless.
    let (product, addend) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = product + addend;
    let addend_part = sum - product;
    let error = (product - (sum - addend_part)) + (addend - addend_part);
    let inexact = error.abs() > 0.0;
    let rounded_away_from_zero = inexact && (error < 0.0) != (sum < 0.0);
    f64::from_bits((sum.to_bits() - u64::from(rounded_away_from_zero)) | u64::from(inexact)) as f32
}

#[inline(always)]
pub(crate) fn round<const NATIVE: bool>(a: f32) -> f32 {
    if NATIVE {
        a.round_ties_even()
    } else if a.abs() < ALL_WHOLE {
        (a.abs() + ALL_WHOLE - ALL_WHOLE).copysign(a)
    } else {
        a
    }
}

#[inline(always)]
pub(crate) fn floor<const NATIVE: bool>(a: f32) -> f32 {
    if NATIVE {
        return a.floor();
    }
    let nearest = round::<false>(a);
    if nearest > a { nearest - 1.0 } else { nearest }
}

#[inline(always)]
pub(crate) fn ceil<const NATIVE: bool>(a: f32) -> f32 {
    if NATIVE { a.ceil() } else { -floor::<false>(-a) }
}

#[inline(always)]
pub(crate) fn trunc<const NATIVE: bool>(a: f32) -> f32 {
    if NATIVE { a.trunc() } else { floor::<false>(a.abs()).copysign(a) }
}

#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn to_signed(a: f32) -> i32 {
    let in_range = if a.abs() < TWO_TO_THE_31 { a } else { -TWO_TO_THE_31 };
    // SAFETY: the value was just put in range. A saturating `as` would keep the interpreter's loop from vectorising.
    unsafe { in_range.to_int_unchecked() }
}

#[inline(always)]
pub(crate) fn to_unsigned(a: f32) -> u32 {
    // `a as u32`, in a form that vectorises. Its choices are between integers: LLVM turns a choice between a float and
    // zero into ARM's `fmaxnm`, which lets a signalling NaN through.
    let high = if a >= TWO_TO_THE_31 { to_signed(a - TWO_TO_THE_31) } else { 0 };
    let in_range = if a > 0.0 { (to_signed(a) | high).cast_unsigned() } else { 0 };
    if a >= 2.0 * TWO_TO_THE_31 { u32::MAX } else { in_range }
}
