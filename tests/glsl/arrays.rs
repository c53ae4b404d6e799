//! Indices that are known only at run time, into each kind of storage.

use bvm::{Input, Output};

use crate::{check, program};

/// Lengths that are selected from, and that are kept in memory.
const LENGTHS: [i32; 3] = [2, 5, 40];

#[test]
fn an_index_is_clamped_on_reads_and_writes() {
    for len in LENGTHS {
        let source = format!(
            "int f(int k) {{ int a[{len}]; for (int i = 0; i < {len}; i++) a[i] = i; a[k] += 100;
                return a[0] * 1000 + a[k - 1]; }}"
        );
        check(&source, |k| {
            let element = |i: i32| i + if i == k.clamp(0, len - 1) { 100 } else { 0 };
            element(0) * 1000 + element((k - 1).clamp(0, len - 1))
        });
    }
}

#[test]
fn constant_tables_hold_any_type() {
    for len in LENGTHS {
        let rows: Vec<_> = (0..len).map(|i| format!("Row({}, vec2({i}, {}))", i % 3 == 0, i * 2)).collect();
        for declaration in ["const Row", "Row"] {
            let source = format!(
                "struct Row {{ bool flag; vec2 v; }}; {declaration} rows[] = Row[]({});
                int f(int k) {{ return int(rows[k].v[k & 1]) * (rows[k].flag ? -1 : 1); }}",
                rows.join(",")
            );
            check(&source, |k| {
                let i = k.clamp(0, len - 1);
                i * (1 + (k & 1)) * if i % 3 == 0 { -1 } else { 1 }
            });
        }
    }
}

#[test]
fn each_index_of_a_nested_array_is_clamped_apart() {
    for len in LENGTHS {
        let source = format!(
            "struct Cell {{ bool seen; ivec3 marks[3]; float weight; }};
            Cell cells[{len}];
            void mark(int k) {{ cells[k].marks[k - 1][k % 3] = 7; cells[k].seen = true; }}
            int f(int k) {{
                mark(k);
                for (int i = 0; i < {len}; i++) {{
                    Cell cell = cells[i];
                    for (int j = 0; j < 9; j++)
                        if (cell.marks[j / 3][j % 3] == 7 && cell.seen && cell.weight == 0.) return i * 10 + j;
                }}
                return -1;
            }}"
        );
        check(&source, |k| k.clamp(0, len - 1) * 10 + (k - 1).clamp(0, 2) * 3 + (k % 3).max(0));
    }
}

#[test]
fn a_local_array_is_zero_on_every_call() {
    for len in LENGTHS.into_iter().chain([20]) {
        let source =
            format!("int g(int k) {{ int a[{len}]; return ++a[k]; }} int f(int k) {{ return g(k) + g(k) * 10; }}");
        check(&source, |_| 11);
    }
}

#[test]
fn an_array_in_a_loop_of_main_is_zero_in_every_round() {
    let source = "in int x; out int y; void main() { for (int i = 0; i < x; i++) { int a[50]; y += ++a[x]; } }";
    assert_eq!(crate::eval::<_, i32>(&program(source), &[0, 1, 5]), [0, 1, 5]);
}

#[test]
fn arrays_are_values() {
    for len in LENGTHS {
        let source = format!(
            "int[{len}] with(int a[{len}], int i) {{ a[i] = 5; return a; }}
            void twice(inout int a[{len}], int i) {{ a[i] *= 2; }}
            int f(int k) {{ int a[{len}], b[{len}] = with(a, k); twice(b, k);
                return a[k] + b[k] + with(b, 0)[k] * 100 + int(a == b); }}"
        );
        check(&source, |k| if k <= 0 { 510 } else { 1010 });
    }
}

#[test]
fn an_array_without_a_size_grows_to_its_indices() {
    let source = "int late[]; void early() { late[1] = 5; } int late[20];
        int f(int k) { int a[]; a[0] = 1; if (k > 0) a[3] = k; early(); return a[0] + a[3] * 10 + late[k] * 1000; }";
    check(source, |k| 1 + k.max(0) * 10 + if k == 1 { 5000 } else { 0 });
    assert!(crate::refusal("uniform int a[]; void main() { a[a[0]]; }").contains("must be a constant expression"));
    assert!(crate::refusal("void main() { int a[]; a[5] = 1; int a[3]; }").contains("does not hold the elements"));
}

#[test]
fn matrices_take_two_indices() {
    check(
        "int f(int k) { mat3 m; m[k / 3][k % 3] = 1.; m[k & 1] += 2.;
            return int(dot(m * vec3(1, 10, 100), vec3(1, 2, 3))); }",
        |k| 10i32.pow((k / 3).clamp(0, 2) as u32) * ((k % 3).max(0) + 1) + 12 * 10i32.pow(k as u32 & 1),
    );
}

#[test]
fn uniform_arrays_are_indexed_in_place() {
    let source = "struct Light { int kind; sampler2D unused; vec2 power; bool on; }; uniform Light lights[4];
        in int x; out float y; void main() { y = lights[x].on ? lights[x].power.y + float(lights[x].kind) : -1.; }";
    let mut call = program(source).call(&["x"], &["y"]).unwrap();
    for i in 0..4 {
        call.set(&format!("lights[{i}].kind"), i * 10).unwrap();
        call.set(&format!("lights[{i}].power"), [0.0, 0.5]).unwrap();
        call.set(&format!("lights[{i}].on"), i != 1).unwrap();
    }
    let mut ys = [0.0f32; 5];
    call.eval(5, &[Input::new(&[-1, 1, 2, 3, 99])], &mut [Output::new(&mut ys)]).unwrap();
    assert_eq!(ys, [0.5, -1.0, 20.5, 30.5, 30.5]);
}
