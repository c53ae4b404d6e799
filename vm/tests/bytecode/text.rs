use bvm_vm::{Literal, Type, is_text_bytecode, parse};

use crate::{EVERYTHING, integer_module, module, run};

#[test]
fn prints_what_it_parsed() {
    assert_eq!(module(EVERYTHING).to_string(), EVERYTHING);
}

#[test]
fn reads_files_as_editors_save_them() {
    let saved = format!("\u{feff}// café\n\n{}", EVERYTHING.trim_end()).replace('\n', "\r\n").replace("    ", "\t");
    assert!(is_text_bytecode(&saved));
    assert_eq!(module(&saved).to_string(), EVERYTHING);
    assert!(!is_text_bytecode("void main() {}"));
}

#[test]
fn names_and_literals_can_stand_for_numbered_values() {
    let triangle = module(&integer_module(
        "fn @main() -> i32 {
            %x = input 0
            %total: i32 = loop 'count (%i = 0, %sum = 0) {
                %done = slt %x, %i
                if %done { break 'count %sum }
                %0 = iadd %sum, %i
                %next = iadd %i, 1
                continue 'count %next, %0
            }
            return %total
        }",
    ));
    assert_eq!(run(&triangle, &[&[0, 1, 4, 100]]), [0, 1, 10, 5050]);
}

#[test]
fn literals_keep_every_bit() {
    for word in (0..=u32::MAX).step_by(9_999_991).chain([1 << 31, 0x7f80_0000, 0xff80_0000, 0x7fc0_0000, !0]) {
        let (float, integer) = (Literal(Type::F32, word), Literal(Type::I32, word));
        let parsed = parse(&format!("bvm graph\ninput a: float = {float}\ninput b: int = {integer}")).unwrap();
        assert!(parsed.inputs.iter().all(|port| port.default == Some(vec![word])), "{float} and {integer}");
    }
}

#[test]
fn errors_name_the_place() {
    let in_main = |body: &str| integer_module(&format!("fn @main() -> i32 {{\n{body}\nreturn 0\n}}"));
    let cases = [
        (String::new(), "1:1: expected `bvm`, found the end of the file"),
        (integer_module("input z: double"), "4:10: expected a port's type, found `double`"),
        (integer_module("input z: float = 1"), "4:18: expected a float, such as `1.0`, found `1`"),
        (in_main("%a = fadd 1.0"), "5:6: `fadd` takes 2 operands, not 1"),
        (in_main("%a = fneg %b"), "5:11: expected a value defined above, found `%b`"),
        (in_main("%a = input 1"), "5:12: expected the number of a slot declared above, found `1`"),
        (in_main("%a = if true { yield 1 }"), "5:1: this needs a type, as in `%a: f32`"),
        (in_main("call @missing()"), "5:6: `@missing` is not declared above"),
        (in_main("%4000000000 = 1"), "4:9: more than the limit of 16777216 values"),
        (in_main(&"if true {\n".repeat(100_000)), "261:9: more than the limit of 256 nested blocks"),
    ];
    for (text, message) in cases {
        assert_eq!(parse(&text).unwrap_err().to_string(), message);
    }
}
