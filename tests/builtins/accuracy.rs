//! Sweeps of the transcendental functions against `f64`. With `--nocapture`, each prints its largest error.
//!
//! `BVM_SWEEP_STRIDE` is the step between the bit patterns that are tried; 1 tries every float.

use std::cmp::max_by;
use std::f64::consts::{FRAC_PI_2, LN_2};

use crate::{call, eval, run, scrambled};

type Exact = fn(f64) -> f64;

const INFINITY: f32 = f32::INFINITY;
const NAN: f32 = f32::NAN;

/// Floats of every size and sign up to `limit`, and all those next to the places where the methods change or cancel.
fn floats(limit: f32) -> impl Iterator<Item = f32> {
    let stride = std::env::var("BVM_SWEEP_STRIDE").map_or(30_011, |text| text.parse().unwrap());
    let quadrants = (1..64).map(|n| f64::from(n) * FRAC_PI_2);
    let places = [0.5, 0.5f64.sqrt(), 1.0, 2f64.sqrt(), 9.1, 126.0, 128.0, 126.0 * LN_2, 128.0 * LN_2, 1e9];
    let near = quadrants.chain(places).flat_map(|place| (place as f32).to_bits() - 40..(place as f32).to_bits() + 40);
    let magnitudes = (0..limit.to_bits()).step_by(stride).chain(near).chain([1, limit.to_bits()]).map(f32::from_bits);
    magnitudes.filter(move |&x| x <= limit).flat_map(|x| [x, -x])
}

/// The error in units of the last place. Only results in the normal range are judged by their size.
fn ulps(got: f32, exact: f64) -> f64 {
    let nearest = exact as f32;
    let agrees = match nearest {
        _ if nearest.is_normal() => {
            let ulp = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits()) * f64::from(f32::EPSILON);
            return if got.is_nan() { f64::INFINITY } else { (f64::from(got) - exact).abs() / ulp };
        }
        _ if nearest.is_nan() => got.is_nan(),
        _ if nearest.is_infinite() => got == nearest,
        _ => got.abs() <= f32::MIN_POSITIVE,
    };
    if agrees { 0.0 } else { f64::INFINITY }
}

fn sweep(name: &str, limit: f32, bound: f64, error: impl Fn(f32, f64) -> f64) {
    let mut call = call("", ["float"; 2], &format!("y = {name}(x)"));
    let (mut inputs, mut worst) = (floats(limit).peekable(), (0.0_f64, 0.0));
    while inputs.peek().is_some() {
        let batch: Vec<f32> = inputs.by_ref().take(1 << 16).collect();
        let errors = run(&mut call, &batch).into_iter().zip(batch).map(|(y, x)| (error(y, x.into()), x));
        // In this order a NaN is the largest error.
        worst = errors.fold(worst, |worst, next| max_by(worst, next, |a, b| a.0.total_cmp(&b.0)));
        assert!(worst.0 <= bound, "{name}({:e}) is off by {}", worst.1, worst.0);
    }
    println!("{name} up to {limit:e}: {:.3e} at {:e}", worst.0, worst.1);
}

fn within_ulps(name: &str, limit: f32, bound: f64, exact: Exact) {
    sweep(name, limit, bound, |y, x| ulps(y, exact(x)));
}

#[test]
fn circular_functions() {
    for (name, exact) in [("sin", f64::sin as Exact), ("cos", f64::cos)] {
        within_ulps(name, 100.0, 4.0, exact);
        sweep(name, 1e5, 2e-7, |y, x| (f64::from(y) - exact(x)).abs());
        sweep(name, 1e6, 1e-6, |y, x| (f64::from(y) - exact(x)).abs());
        sweep(name, 1e38, 1.0, |y, _| y.abs().into());
    }
    within_ulps("tan", 100.0, 4.0, f64::tan);
}

#[test]
fn inverse_circular_functions() {
    within_ulps("asin", INFINITY, 4.0, f64::asin);
    within_ulps("acos", INFINITY, 4.0, f64::acos);
    within_ulps("atan", INFINITY, 4.0, f64::atan);
}

#[test]
fn exponentials_and_logarithms() {
    within_ulps("exp", INFINITY, 4.0, f64::exp);
    within_ulps("exp2", INFINITY, 4.0, f64::exp2);
    within_ulps("log", INFINITY, 4.0, f64::ln);
    within_ulps("log2", INFINITY, 4.0, f64::log2);
    within_ulps("inversesqrt", INFINITY, 1.5, |x| x.sqrt().recip());
}

#[test]
fn hyperbolic_functions() {
    within_ulps("sinh", 88.0, 4.0, f64::sinh);
    within_ulps("cosh", 88.0, 4.0, f64::cosh);
    within_ulps("tanh", INFINITY, 7.0, f64::tanh);
    within_ulps("asinh", INFINITY, 5.0, f64::asinh);
    within_ulps("acosh", INFINITY, 5.0, f64::acosh);
    within_ulps("atanh", INFINITY, 5.0, f64::atanh);
}

/// Pairs with random digits and signs, and with exponents up to `spread` either side of 0.
fn pairs(spread: u32) -> Vec<[f32; 2]> {
    let float =
        |n| f32::from_bits(scrambled(n) & 0x807f_ffff | (127 - spread + scrambled(!n >> 1) % (2 * spread + 1)) << 23);
    (0..100_000).map(|n| [float(2 * n), float(2 * n + 1)]).collect()
}

#[test]
fn atan_of_two_arguments() {
    let points = [pairs(1), pairs(127)].concat();
    for ([y, x], angle) in points.iter().zip(eval(["vec2", "float"], "y = atan(x.x, x.y)", &points)) {
        assert!(ulps(angle, f64::from(*y).atan2(f64::from(*x))) <= 4.0, "atan({y:e}, {x:e}) = {angle}");
    }
}

#[test]
fn pow_loses_accuracy_only_with_the_size_of_its_result() {
    let points = pairs(4);
    for ([x, y], power) in points.iter().zip(eval(["vec2", "float"], "y = pow(abs(x.x), x.y)", &points)) {
        let exact = f64::from(x.abs()).powf(f64::from(*y));
        assert!(ulps(power, exact) <= 3.0 + 3.0 * exact.log2().abs(), "pow({x:e}, {y:e}) = {power}");
    }
}

#[test]
fn exact_and_undefined_cases() {
    use std::f32::consts::{FRAC_PI_2, PI};
    let cases: &[(&str, &[(f32, f32)])] = &[
        ("sin(x)", &[(0.0, 0.0), (FRAC_PI_2, 1.0), (INFINITY, NAN)]),
        ("cos(x)", &[(0.0, 1.0), (PI, -1.0), (NAN, NAN)]),
        ("acos(x)", &[(1.0, 0.0), (-1.0, PI)]),
        ("atan(0.0, x)", &[(0.0, 0.0), (-1.0, PI), (NAN, NAN)]),
        ("atan(x, 0.0)", &[(-2.0, -FRAC_PI_2), (NAN, NAN)]),
        ("exp(x)", &[(0.0, 1.0), (-90.0, 0.0), (NAN, NAN)]),
        ("exp2(x)", &[(10.0, 1024.0), (-126.5, 0.0), (NAN, NAN)]),
        ("log2(x)", &[(1.0, 0.0), (0.125, -3.0), (NAN, NAN)]),
        ("tanh(x)", &[(10.0, 1.0), (-INFINITY, -1.0), (NAN, NAN)]),
        ("pow(x, 2.5)", &[(0.0, 0.0), (1.0, 1.0), (4.0, 32.0), (-1.0, NAN), (INFINITY, INFINITY)]),
        ("pow(0.0, x)", &[(0.0, 1.0), (0.01, 0.0), (-0.01, INFINITY)]),
        ("clamp(x, 0.25, 1.0)", &[(NAN, 0.25)]),
        ("max(x, 0.0) + max(0.0, x)", &[(NAN, 0.0)]),
        ("mix(1e10, 0.1, x)", &[(0.0, 1e10), (1.0, 0.1)]),
        ("smoothstep(0.0, x, x)", &[(41.0, 1.0), (0.0, 0.0)]),
        ("round(x)", &[(0.5, 0.0), (1.5, 2.0)]),
    ];
    for (expression, points) in cases {
        let (inputs, expected): (Vec<f32>, Vec<f32>) = points.iter().copied().unzip();
        let outputs: Vec<f32> = eval(["float"; 2], &format!("y = {expression}"), &inputs);
        assert_eq!(format!("{outputs:?}"), format!("{expected:?}"), "{expression} at {inputs:?}");
    }
}

#[test]
fn derivative_rules_match_differences_and_are_finite_at_poles() {
    let functions: &[(&str, Exact)] = &[
        ("sin(x)", f64::sin),
        ("cos(x)", f64::cos),
        ("tan(x)", f64::tan),
        ("asin(x)", f64::asin),
        ("acos(x)", f64::acos),
        ("atan(x)", f64::atan),
        ("atan(x, 2.0 * x * x)", |x| x.atan2(2.0 * x * x)),
        ("exp(x)", f64::exp),
        ("exp2(x)", f64::exp2),
        ("log(x)", f64::ln),
        ("pow(x, 0.5 + x)", |x| x.powf(0.5 + x)),
        ("sinh(x)", f64::sinh),
        ("cosh(x)", f64::cosh),
        ("tanh(x)", f64::tanh),
        ("asinh(x)", f64::asinh),
        ("acosh(x + 1.0)", |x| (x + 1.0).acosh()),
        ("atanh(x)", f64::atanh),
    ];
    for (expression, exact) in functions {
        let mut call = call("", ["float"; 2], &format!("y = dFdx({expression})"));
        call.set_footprint(1.0);
        let slopes: Vec<f32> = run(&mut call, &[0.3f32, 0.8, 0.0, 1.0]);
        assert!(slopes.iter().all(|slope| slope.is_finite()), "{expression}: {slopes:?}");
        for (x, &slope) in [0.3, 0.8].into_iter().zip(&slopes) {
            let difference = (exact(x + 1e-6) - exact(x - 1e-6)) / 2e-6;
            assert!((f64::from(slope) / difference - 1.0).abs() < 1e-5, "{expression} at {x}: {slope}");
        }
    }
}
