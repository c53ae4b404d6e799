use bvm_vm::{CANONICAL_NAN, Op, TILE, Type};

use crate::{module, run};

#[rustfmt::skip]
const MAGNITUDES: [u32; 12] = [
    0, 1, 31, 0x0080_0000, 0x3eff_ffff, 0x3f00_0000, 0x3f80_0001, 0x4020_0000, 0x4aff_ffff, 0x4f00_0000, 0x7f80_0000,
    0x7fff_ffff,
];

/// The reference evaluator rounds in software, and the interpreter with the CPU's own instructions where it can.
#[test]
fn every_evaluator_agrees_on_every_combination_of_edge_values() {
    let edges: Vec<u32> = MAGNITUDES.iter().flat_map(|&word| [word, word | 1 << 31]).collect();
    for &op in Op::ALL {
        let (mut ports, mut body) = (String::new(), String::new());
        for (slot, &ty) in op.operands().iter().enumerate() {
            ports += &format!("input a{slot}: {}\n", if ty == Type::F32 { "float" } else { "int" });
            body += &match ty {
                Type::Bool => format!("%word = input {slot}\n%{slot} = slt %word, 0\n"),
                _ => format!("%{slot} = input {slot}\n"),
            };
        }
        let arity = op.operands().len();
        body += &format!("%y = {} {}\n", op.name(), ["%0", "%1", "%2"][..arity].join(", "));
        body += match op.result() {
            Type::F32 => "%y = tobits %y",
            Type::I32 => "",
            Type::Bool => "%y = iselect %y, 1, 0",
        };
        let module = module(&format!("bvm graph\n{ports}output y: int\nfn @main() -> i32 {{\n{body}\nreturn %y\n}}"));

        let combinations: Vec<usize> = (0..edges.len().pow(arity as u32)).collect();
        for tile in combinations.chunks(TILE) {
            let column = |slot: u32| tile.iter().map(|n| edges[n / edges.len().pow(slot) % edges.len()]).collect();
            let columns: Vec<Vec<u32>> = (0..arity as u32).map(column).collect();
            run(&module, &columns.iter().map(Vec::as_slice).collect::<Vec<_>>());
        }
    }
}

#[test]
fn corner_cases_have_their_documented_values() {
    let (float, int) = (f32::to_bits, i32::cast_unsigned);
    let cases = [
        (Op::FMin, [float(f32::NAN), float(1.0), 0], float(1.0)),
        (Op::FMax, [float(0.0), float(-0.0), 0], float(-0.0)),
        (Op::FRound, [float(2.5), 0, 0], float(2.0)),
        (Op::FCeil, [float(-0.5), 0, 0], float(-0.0)),
        // Rounding the sum to f64 first would make this a tie, and round it down.
        (Op::Fma, [float(24929.0), float(673.0), float(1e-20)], float(16_777_218.0)),
        (Op::SDiv, [int(i32::MIN), int(-1), 0], int(i32::MIN)),
        (Op::SDiv, [int(-7), 2, 0], int(-3)),
        (Op::UDiv, [7, 0, 0], 0),
        (Op::Shl, [1, 33, 0], 2),
        (Op::FToS, [float(3e9), 0, 0], int(i32::MIN)),
        (Op::FToU, [float(5e9), 0, 0], u32::MAX),
        (Op::FToU, [float(f32::NAN), 0, 0], 0),
        (Op::ToBits, [0xffc0_0001, 0, 0], CANONICAL_NAN),
    ];
    for (op, operands, expected) in cases {
        assert_eq!(op.apply(operands), expected, "{op:?} of {operands:x?}");
    }
}
