//! The algebraic rules keep every bit.

use std::fmt::Write;

use bvm_vm::{Literal, Op, Type};
use fastrand::Rng;

use crate::{edge_word, load, optimize_checked, run};

/// A few instructions out of `ops`, mostly on constants and on each other, with every result an output.
fn random_module(rng: &mut Rng, ops: &[Op]) -> String {
    let mut values = vec![Type::F32, Type::F32, Type::I32, Type::I32, Type::Bool];
    let mut body = "%0 = input 0\n%1 = input 1\n%2 = input 2\n%3 = input 3\n%4 = flt %0, %1\n".to_owned();
    let (mut ports, mut types, mut results) = (String::new(), Vec::new(), Vec::new());
    for value in values.len()..40 {
        let op = ops[rng.usize(..ops.len())];
        let operand = |&ty: &Type| {
            let candidates: Vec<usize> = (0..value).rev().filter(|&it| values[it] == ty).collect();
            match rng.u8(..8) {
                0 | 1 => Literal(ty, edge_word(rng, ty)).to_string(),
                2..5 => format!("%{}", candidates[rng.usize(..candidates.len().min(2))]),
                _ => format!("%{}", candidates[candidates.len() - 1 - rng.usize(..candidates.len().min(3))]),
            }
        };
        let operands: Vec<String> = op.operands().iter().map(operand).collect();
        writeln!(body, "%{value} = {} {}", op.name(), operands.join(", ")).unwrap();
        values.push(op.result());
        if op.result() == Type::Bool {
            writeln!(body, "%as_int{value} = iselect %{value}, 1, 0").unwrap();
        }
        let (port, ty) = if op.result() == Type::F32 { ("float", "f32") } else { ("int", "i32") };
        writeln!(ports, "output o{value}: {port}").unwrap();
        types.push(ty);
        results.push(format!("%{}{value}", if op.result() == Type::Bool { "as_int" } else { "" }));
    }
    let (types, results) = (types.join(", "), results.join(", "));
    format!(
        "bvm graph\ninput f: float[2]\ninput i: int[2]\n{ports}fn @main() -> {types} {{\n{body}return {results}\n}}"
    )
}

#[test]
fn random_expressions_keep_their_bits() {
    use Op::*;
    // Rules match two or three instructions at once, which only come together often in a small family.
    let families: [&[Op]; 8] = [
        Op::ALL,
        &[FAdd, FSub, FMul, FDiv, Fma, Fms, Fnma, FNeg, FNeg, FAbs],
        &[SToF, UToF, FMul, FMul, FDiv, FAdd, FSub, Fma, Fms, Fnma, UShr],
        &[FMin, FMax, FAbs, FNeg, FAdd, FFlip, FTrunc, FFloor, FToS, FToU, ToBits, FromBits],
        &[FLt, FLe, FEq, FNe, FNeg, Not, FSelect, FSelect, And, AndNot, Or, Xor],
        &[IEq, INe, SLt, SLe, ULt, ULe, Not, ISelect, ISelect, IAnd, SToF],
        &[IAdd, ISub, IMul, IAnd, IOr, IXor, Shl, UShr, SShr, Rotl],
        &[IAnd, UShr, IAdd, IMul, SDiv, UDiv, SMin, SMax, UMin, UMax, IAbs, UToF],
    ];
    let rng = &mut Rng::with_seed(1);
    for ops in families.iter().cycle().take(1600) {
        optimize_checked(&load(&random_module(rng, ops)), rng, 48);
    }
}

#[test]
fn division_by_a_constant_is_exact_and_needs_no_division() {
    let rng = &mut Rng::with_seed(2);
    let large: Vec<u32> = (0..200).map(|_| rng.u32(..) >> rng.u32(..24)).collect();
    let near_powers = (1..32).flat_map(|log| [(1u32 << log) - 1, 1 << log, (1 << log) + 1]);
    for divisor in (0..40).chain(near_powers).chain(large).flat_map(|divisor| [divisor, divisor.wrapping_neg()]) {
        let (divisor_text, mask) = (Literal(Type::I32, divisor), u32::MAX >> rng.u32(1..24));
        let module = load(&format!(
            "bvm graph\ninput n: int\noutput q: int[3]\nfn @main() -> i32, i32, i32 {{
                %n = input 0\n%small = iand %n, {mask}
                %a = sdiv %n, {divisor_text}\n%b = udiv %n, {divisor_text}\n%c = sdiv %small, {divisor_text}
                return %a, %b, %c\n}}"
        ));
        let optimized = bvm_compiler::optimize(&module).unwrap();
        assert!(!optimized.to_string().contains("div"), "{optimized}");
        // A wrong factor shows first at the multiples of the divisor that are nearest to the ends of the range.
        let size = divisor.min(divisor.wrapping_neg()).max(1);
        let multiples = [0, size, mask, 1 << 31, u32::MAX]
            .into_iter()
            .flat_map(|end| [end, end - end % size, end - end % divisor.max(1)]);
        let around = multiples.flat_map(|n| [n.wrapping_sub(1), n, n.wrapping_add(1)]);
        let dividends = [around.flat_map(|n| [n, n.wrapping_neg()]).collect()];
        assert_eq!(run(&module, &dividends, &[]), run(&optimized, &dividends, &[]), "{optimized}");
    }
}

#[test]
fn a_float_that_cannot_be_tiny_is_divided_by_a_constant_exactly() {
    /// Enough work for an `if` to stay one.
    const COSTLY: &str = "%r1 = fsqrt %x\n%r2 = fsqrt %r1\n%r3 = fsqrt %r2\n%r4 = fsqrt %r3\n%r5 = fsqrt %r4
        %r6 = fsqrt %r5\n%r7 = fsqrt %r6\n%r8 = fsqrt %r7\n%rounded = ffloor %r8";
    let rng = &mut Rng::with_seed(6);
    let mut divides = |dividend: &str, divisor: f32| {
        let module = load(&format!(
            "bvm graph\ninput n: int\ninput x: float\noutput q: float\nfn @main() -> f32 {{
                %n = input 0\n%x = input 1\n{dividend}\n%q = fdiv %a, {divisor:?}\nreturn %q\n}}"
        ));
        optimize_checked(&module, rng, 256).to_string().contains("div")
    };
    for divisor in [3.0, -7.0, 10.0, 255.0, 289.0, 1023.0, 65535.0, 0.4, std::f32::consts::PI] {
        assert!(!divides("%a = stof %n", divisor));
        assert!(!divides("%d = fsub 0.4, %x\n%h = fmax %d, -0.0\n%a = fmul %h, %h", divisor));
        assert!(divides("%a = fabs %x", divisor));
        assert!(divides("%a = fadd %x, 1e-30", divisor));
        for (other, may_be_tiny) in [("%x", true), ("0.5", false)] {
            let start = "%whole = stof %n\n%c = slt %n, 4";
            let choices = [
                format!("{start}\n%a = fmax %whole, {other}"),
                format!("{start}\n%a = fselect %c, %whole, {other}"),
                format!("{start}\n%a: f32 = if %c {{\n{COSTLY}\nyield %rounded }} else {{ yield {other} }}"),
            ];
            choices.iter().for_each(|choice| assert_eq!(divides(choice, divisor), may_be_tiny, "{choice}"));
        }
    }
}

#[test]
fn a_divisor_that_two_products_would_misround_keeps_its_division() {
    for (dividend, divisor) in [(13_977_998, 14_757_495), (14_259_683, 15_649_235), (14_027_721, 10_103_695)] {
        let module = load(&format!(
            "bvm graph\ninput n: int\noutput q: float\nfn @main() -> f32 {{
                %n = input 0\n%a = stof %n\n%q = fdiv %a, {divisor}.0\nreturn %q\n}}"
        ));
        let quotient = run(&bvm_compiler::optimize(&module).unwrap(), &[vec![dividend]], &[]);
        assert_eq!(quotient, [[(dividend as f32 / divisor as f32).to_bits()]]);
    }
}

#[test]
fn every_field_of_bits_is_converted_exactly() {
    let rng = &mut Rng::with_seed(7);
    for (count, width) in (1..32).flat_map(|count| [1, 8, 31 - count, 32 - count].map(|width| (count, width))) {
        let mask = (1u32 << width) - 1;
        let module = load(&format!(
            "bvm graph\ninput n: int\noutput y: float[2]\nfn @main() -> f32, f32 {{
                %n = input 0\n%high = ushr %n, {count}\n%all = iand %high, {mask}\n%some = iand %high, {}
                %a = stof %all\n%b = stof %some\nreturn %a, %b\n}}",
            mask & !1
        ));
        optimize_checked(&module, rng, 32);
    }
}
