//! Each operation where a back end may fold it into the select or the logic that reads it.

use std::fmt::Write;

use bvm_fuzz::check_tiers;
use bvm_vm::{Op, Type, parse, verify};

/// Appends `%result = op ...` on fresh reads of the inputs. The bits of `in_registers` say which operands are computed
/// from theirs; the others can stay in memory.
fn apply(body: &mut String, result: &str, op: Op, in_registers: usize) {
    let mut operands = Vec::new();
    for (position, &ty) in op.operands().iter().enumerate() {
        let (slot, change) = if ty == Type::F32 { (position, "fneg") } else { (3 + position, "iabs") };
        let name = format!("{result}_{position}");
        match in_registers >> position & 1 {
            0 => writeln!(body, "{name} = input {slot}").unwrap(),
            _ => writeln!(body, "{name}_read = input {slot}\n{name} = {change} {name}_read").unwrap(),
        }
        operands.push(name);
    }
    writeln!(body, "{result} = {} {}", op.name(), operands.join(", ")).unwrap();
}

/// The instructions that may absorb `op`. `@` stands for its result, and `@_0` for its first operand.
fn readers(op: Op) -> Vec<String> {
    let (select, zero, unrelated) = match op.result() {
        Type::Bool => return ["and %on, @", "and @, %on", "andnot %on, @"].map(String::from).into(),
        Type::F32 => ("fselect", "0.0", "%x"),
        Type::I32 => ("iselect", "0", "%n"),
    };
    let operands = op.operands().iter().enumerate().filter(|(_, ty)| **ty == op.result());
    let others = operands.map(|(position, _)| format!("@_{position}")).chain([zero, unrelated].map(String::from));
    others.map(|other| format!("{select} %on, @, {other}")).collect()
}

fn module(op: Op) -> String {
    let (mut body, mut results) = (String::new(), Vec::new());
    for reader in readers(op) {
        for in_registers in 0..1 << op.operands().len() {
            let name = format!("%v{}", results.len());
            apply(&mut body, &name, op, in_registers);
            writeln!(body, "{name}_masked = {}", reader.replace('@', &name)).unwrap();
            let word = match op.result() {
                Type::F32 => "tobits @",
                Type::I32 => "iadd @, 1",
                Type::Bool => "iselect @, 1, 0",
            };
            writeln!(body, "{name}_word = {}", word.replace('@', &format!("{name}_masked"))).unwrap();
            results.push(format!("{name}_word"));
        }
    }
    let (count, types, results) = (results.len(), vec!["i32"; results.len()].join(", "), results.join(", "));
    format!(
        "bvm graph\ninput f: float[3]\ninput i: int[4]\noutput y: int[{count}]\nfn @main() -> {types} {{
            %x = input 2\n%n = input 6\n%on = slt %n, 4\n{body}return {results}\n}}"
    )
}

#[test]
fn every_operation_gives_the_same_bits_under_a_mask() {
    for &op in Op::ALL.iter().filter(|op| !op.operands().contains(&Type::Bool)) {
        let module = verify(parse(&module(op)).unwrap()).unwrap();
        let compared = check_tiers(&module, None, &crate::patient_samples(400));
        assert!(compared.unwrap_or_else(|fault| panic!("{}: {fault}", op.name())) > 0);
    }
}
