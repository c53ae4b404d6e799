use bvm_vm::{Expr, FunctionId, InstKind, Module, SiteId, Type, Value, parse, verify};

use crate::integer_module;

fn refusal(module: Module) -> String {
    verify(module).unwrap_err().violation.to_string()
}

fn with_body(body: &str) -> Module {
    let declarations = "array $table: i32[1] = 7\narray $own: f32[2]\nfn @f(%0: f32) -> f32 { return %0 }";
    parse(&integer_module(&format!("{declarations}\nfn @main() -> i32 {{\n{body}\n}}"))).unwrap()
}

#[test]
fn refuses_bad_code() {
    let cases = [
        ("return %0", "%0 is not defined here"),
        ("if true { %0 = 1 }\nreturn %0", "%0 is not defined here"),
        ("%0 = iadd %0, 1\nreturn %0", "%0 is not defined here"),
        ("%0: i32 = loop 'a { break 'a %0 }\nreturn %0", "%0 is not defined here"),
        ("loop 'a (%0 = 1) { break 'a }\nreturn %0", "%0 is not defined here"),
        ("%0 = 1\n%0 = 2\nreturn %0", "%0 is defined twice"),
        ("%0 = 1.0\nreturn %0", "%0 is f32, but i32 is needed"),
        ("%0 = 1\nif %0 {}\nreturn 0", "%0 is i32, but bool is needed"),
        ("%0: i32 = 1.0\nreturn %0", "%0 is i32, but f32 is needed"),
        ("%0 = 1\nstore $own[0], %0\nreturn 0", "%0 is i32, but f32 is needed"),
        ("%0: i32 = call @f(1.0)\nreturn %0", "%0 is i32, but f32 is needed"),
        ("return 1, 2", "expected 1 operands of `return`, found 2"),
        ("%0: i32 = if true { yield 1 }\nreturn %0", "expected 1 operands of `yield`, found 0"),
        ("loop 'a (%0 = 1) { continue 'a }\nreturn 0", "expected 1 operands of `continue`, found 0"),
        ("%0: f32 = call @f()\nreturn 0", "expected 1 arguments, found 0"),
        ("yield 1", "only a side of an `if` can yield"),
        ("if true { loop 'a { yield } }\nreturn 0", "only a side of an `if` can yield"),
        ("loop '0 { break '0 }\nbreak '0", "no enclosing loop has the label '0"),
        ("loop '0 { break '0 }\nloop '0 { break '0 }\nreturn 0", "two loops have the label '0"),
        ("%0: i32 = call @main()\nreturn %0", "function 1 does not come before its caller"),
        ("store $table[0], 1\nreturn 0", "array 0 cannot be stored to"),
        ("%0 = fetch i32 0, 0\nreturn %0", "there is no texture to fetch from"),
    ];
    for (body, message) in cases {
        assert_eq!(refusal(with_body(body)), message, "{body}");
    }
}

#[test]
fn refuses_indices_that_text_cannot_spell() {
    let defining = |expr| InstKind::Define(Value(0), expr);
    let call = bvm_vm::Call { function: FunctionId(9), args: Vec::new(), results: Vec::new() };
    let cases = [
        (defining(Expr::Input(1)), "there is no input slot 1"),
        (defining(Expr::Parameter(0)), "there is no parameter slot 0"),
        (defining(Expr::Const(Type::Bool, 1)), "a bool constant is neither true nor false"),
        (InstKind::Define(Value(9), Expr::Input(0)), "there is no value 9"),
        (InstKind::Store { array: bvm_vm::ArrayId(2), index: Value(0), value: Value(0) }, "there is no array 2"),
        (InstKind::Call(Box::new(call)), "function 9 does not come before its caller"),
    ];
    for (kind, message) in cases {
        let mut module = with_body("%0 = 1\nreturn %0");
        module.functions[1].body.insts[0].kind = kind;
        assert_eq!(refusal(module), message);
    }
    let mut module = with_body("return 0");
    module.functions[1].body.insts[0].site = SiteId(0);
    assert_eq!(refusal(module), "there is no site 0");
}

#[test]
fn refuses_bad_declarations() {
    let cases = [
        ("input x: float", "another has the same name"),
        ("input z: float[0]", "it has no components"),
        ("input z: float[2] = 1.0", "expected 2 default components, found 1"),
        ("output z: int", "expected 2 results, one for each output slot, found 1"),
        ("input z: float[255][255]", "more than the limit of 16384 input slots"),
        ("array $a: f32[0]", "it has no elements"),
        ("array $a: bool[1]", "an array cannot hold bool"),
        ("array $a: i32[2] = 1", "expected 2 elements, found 1"),
        ("array $a: f32[1000000000]", "more than the limit of 65536 elements in per-sample arrays"),
        ("parameter p: float[3]\narray $a: f32[2] = parameter 1 stride 2", "there is no parameter slot 3"),
        ("parameter p: int\narray $a: f32[1] = parameter 0 stride 1", "it covers a parameter of another type"),
        (&"texture t: flat\n".repeat(65), "more than the limit of 64 textures"),
    ];
    for (declaration, message) in cases {
        let text = integer_module(&format!("{declaration}\nfn @main() -> i32 {{ return 0 }}"));
        assert_eq!(refusal(parse(&text).unwrap()), message, "{declaration}");
    }
    assert_eq!(refusal(Module::default()), "the module has no functions");
}

#[test]
fn refuses_a_chain_of_calls_past_the_limit() {
    let chain: String = (1..=256).map(|n| format!("fn @f{n}() {{\ncall @f{}()\nreturn }}\n", n - 1)).collect();
    let module = parse(&format!("bvm graph\nfn @f0() {{ return }}\n{chain}")).unwrap();
    assert_eq!(refusal(module), "more than the limit of 256 nested calls");
}

#[test]
fn names_the_source_line() {
    let error = verify(with_body("at a.glsl:3 \"-x\"\n%0 = 1\n%1 = fneg %0\nreturn 0")).unwrap_err();
    assert_eq!(error.to_string(), "in function \"main\", at a.glsl:3: %0 is i32, but f32 is needed");
}
