//! Operators, constructors, swizzles, calls and constant expressions.

use crate::check;

#[test]
fn integers_wrap_shift_and_divide_by_their_type() {
    check("int f(int k) { return (k * 0x7FFFFFF1 >> 3) + int(uint(k) >> 29) + (k << 2u); }", |k| {
        (k.wrapping_mul(0x7FFF_FFF1) >> 3) + (k as u32 >> 29) as i32 + (k << 2)
    });
    check("int f(int k) { return k / 3 * 100 + k % 5 + int(uint(k) % 7u) * 10000; }", |k| {
        k / 3 * 100 + k % 5 + (k as u32 % 7) as i32 * 10000
    });
    check("int f(int k) { return int(uint(k) > 5u) + 2 * int(k > 5) + 4 * (~k & 1); }", |k| {
        i32::from(k as u32 > 5) + 2 * i32::from(k > 5) + 4 * (!k & 1)
    });
}

#[test]
fn division_by_zero_is_zero_and_leaves_the_dividend() {
    check("int f(int k) { return 70 / k * 1000 + 70 % k; }", |k| if k == 0 { 70 } else { 70 / k * 1000 + 70 % k });
}

#[test]
fn operands_are_evaluated_from_the_left() {
    check("int f(int k) { return k + (k = 3) * k++ + k; }", |k| k + 9 + 4);
    check("int g(int a, int b) { return a * 100 + b; } int f(int k) { return g(k++, ++k); }", |k| k * 100 + k + 2);
}

#[test]
fn a_compound_assignment_finds_its_target_once() {
    check("int f(int k) { ivec3 v = ivec3(1, 2, 3); int i = k & 1; v[i++] *= 10; return v.x + v.y + 100 * i; }", |k| {
        if k & 1 == 0 { 112 } else { 221 }
    });
}

#[test]
fn only_the_side_that_is_needed_has_its_effects() {
    let source = "int n; bool note(int digit, bool result) { n = n * 10 + digit; return result; }
        int f(int k) {
            bool b = note(1, k > 4) && note(2, k > 8) || note(3, k < 0);
            k < 2 ? n += 1000 : n--;
            return b ? n : -n;
        }";
    check(source, |k| {
        let n = if k > 8 {
            12
        } else if k > 4 {
            123
        } else {
            13
        } + if k < 2 { 1000 } else { -1 };
        if (0..=8).contains(&k) { -n } else { n }
    });
}

#[test]
fn swizzles_compose_on_either_side() {
    check(
        "int f(int k) { ivec4 v = ivec4(1, 2, 3, 4); v.wzy.zx = v.xz; v.zxw[k] = 9;
            return v.x * 1000 + v.y * 100 + v.z * 10 + v.w; }",
        |k| [1193, 9133, 1139][k.clamp(0, 2) as usize],
    );
    check("int f(int k) { return ivec3(5, 6, 7).zzxy[k] + k.xx.y; }", |k| [7, 7, 5, 6][k.clamp(0, 3) as usize] + k);
}

#[test]
fn constructors_fill_cut_and_resize() {
    check("int f(int k) { mat3 m = mat3(mat2(k)); return int(m[1][1] * 100. + m[2][2] * 10. + m[0][1]); }", |k| {
        k * 100 + 10
    });
    check("int f(int k) { ivec3 v = ivec3(true, mat2(k, 7.9, 8, 9)); return v.x * 1000 + v.y * 10 + v.z; }", |k| {
        1007 + k * 10
    });
    check("int f(int k) { mat2x3 m = mat2x3(mat3x2(1, 2, 3, k, 5, 6)); return int(m[1].y + m[1].z + m[0].y); }", |k| {
        k + 2
    });
}

#[test]
fn matrices_multiply_by_column() {
    let source = "int f(int k) {
        mat2x3 a = mat2x3(1, 2, 3, 4, 5, k);
        mat3 m = a * mat3x2(1, 0, 0, 1, 2, 3);
        vec2 row = vec3(1, 10, 100) * a;
        return int(m[2].z * 10000. + row.y + (a * vec2(1, -1)).z);
    }";
    check(source, |k| (6 + 3 * k) * 10000 + 54 + 100 * k + 3 - k);
}

#[test]
fn structs_and_arrays_compare_whole() {
    let source = "struct S { bool b; vec2 v[2]; };
        int f(int k) {
            S a = S(true, vec2[](vec2(0), vec2(1, 4))), b = S(k != 7, vec2[](vec2(-0.0), vec2(1, k & 7 | 4)));
            return int(a == b) + 2 * int(a.v != b.v);
        }";
    check(source, |k| if k & 3 == 0 { 1 } else { 2 });
}

#[test]
fn arguments_are_copied_in_and_back() {
    let source = "int g;
        void bump(inout int a, out int unset, out float converted[2], int copy) { a += g; g = 50; copy = 0;
            converted[1] = 2.; }
        void narrow(out int i) { i = 3; }
        int f(int k) {
            int unset = 9; float list[2], wide;
            g = k;
            bump(g, unset, list, k);
            narrow(wide);
            return g * 1000 + unset * 100 + int(list[1] * 10. + wide);
        }";
    check(source, |k| 2000 * k + 23);
}

#[test]
fn built_ins_with_out_parameters_take_vectors() {
    let source = "int f(int k) { vec3 whole; vec2 part = modf(vec2(k, 10) / 4., whole.zx);
        return int(whole.z * 100. + part.x * 4. + whole.x * 10.); }";
    check(source, |k| k / 4 * 100 + k % 4 + 20);
}

#[test]
fn the_overload_with_fewest_conversions_wins() {
    let source =
        "int g(float a, float b) { return 1; } int g(int a, float b) { return 2; } int g(uint a, uint b) { return 3; }
        int f(int k) { return g(1., k) * 100 + g(k, k) * 10 + g(1u, k); }";
    check(source, |_| 123);
}

#[test]
fn a_shader_may_replace_or_hide_a_built_in() {
    check("float round(float x) { return 7.; } int f(int k) { return int(round(1.) + round(vec2(k)).x); }", |k| 7 + k);
    check("int f(int k) { int abs = abs(k), max = 2; return abs * max; }", |k| k.abs() * 2);
}

#[test]
fn constant_expressions_size_arrays_and_label_cases() {
    let source = "const vec2 SIDES = vec2(3, 4); const int N = int(length(SIDES) + cos(0.)), M[] = int[](N, N * 2);
        int f(int k) { float a[M[1]]; switch (k) { case a.length() - 1: return 1;
            case max(N, 2): return 2; } return 0; }";
    check(source, |k| i32::from(k == 11) + 2 * i32::from(k == 6));
}

#[test]
fn lists_in_braces_initialise() {
    let source = "struct S { int a[2]; mat2 m; };
        int f(int k) { const S s[] = { {{1, 2}, {{3, 4}, {5, 6}}}, {{7, k}, mat2(8)} };
            return s[1].a[1] * 100 + int(s[0].m[1].x) + s.length(); }";
    check(source, |k| k * 100 + 7);
}
