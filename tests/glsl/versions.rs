//! What each version allows.

use bvm::Program;

const VERSIONS: [&str; 9] = ["100", "300 es", "310 es", "110", "120", "130", "330", "400", "460"];

/// Declarations, statements of `main`, and the versions that accept them. A file without a version accepts them all.
const FEATURES: &[(&str, &str, &[&str])] = &[
    ("", "float a = 1;", &["120", "130", "330", "400", "460"]),
    ("", "uint a = 1;", &["400", "460"]),
    ("", "float a[2], b[2]; a = b;", &["300 es", "310 es", "120", "130", "330", "400", "460"]),
    ("", "float a[2][2];", &["310 es", "460"]),
    ("", "float a = 1.0; vec2 b = a.xx;", &["460"]),
    ("", "float a; const float b = a;", &["460"]),
    ("", "mat2 m = mat2(mat3(1.0));", &["100", "300 es", "310 es", "120", "130", "330", "400", "460"]),
    ("", "int n = vec3(0).length();", &["310 es", "460"]),
    ("", "float a = round(1.5);", &["300 es", "310 es", "130", "330", "400", "460"]),
    ("", "int a = bitCount(1);", &["310 es", "400", "460"]),
    ("", "gl_FragColor = vec4(1);", &["100", "110", "120", "130", "330", "400", "460"]),
    ("", "for (int i = 0; i < 1; i++) { int i; }", &["110", "120"]),
    ("", "void inner();", &["110"]),
    ("void f(int a) { int a; }", "", &["100", "110", "120"]),
    ("uniform float u = 1.0;", "", &["120", "130", "330", "400", "460"]),
    ("uniform float u; float g = u;", "", &["110", "120", "130", "330", "400", "460"]),
    ("float sin(int a) { return 0.0; }", "", &["100", "110", "120", "130", "330", "400", "460"]),
    ("float sin(float a) { return a; }", "", &["110", "120", "130", "330", "400", "460"]),
    ("float fma(float a) { return a; }", "", &["100", "300 es", "110", "120", "130", "330", "400", "460"]),
    ("", "int[];", &["120", "130", "330", "400", "460"]),
    ("", "int a[]; a[1] = 2;", &["110", "120", "130", "330", "400", "460"]),
    ("in vec4 gl_FragCoord;", "", &["130", "330", "400", "460"]),
    ("", "float z = gl_DepthRange.far;", &VERSIONS),
    ("in int k;", "", &[]),
    ("flat in int k;", "", &["300 es", "310 es", "130", "330", "400", "460"]),
    ("out mat2 m;", "", &[]),
    ("in Data { vec2 uv; } data;", "", &["310 es", "330", "400", "460"]),
];

fn accepts(version: &str, declarations: &str, statements: &str) -> bool {
    let precision = if version == "100" || version.ends_with("es") { "precision highp float;" } else { "" };
    Program::glsl(&format!("#version {version}\n{precision}{declarations} void main() {{ {statements} }}")).is_ok()
}

#[test]
fn each_feature_belongs_to_its_versions() {
    for &(declarations, statements, wanted) in FEATURES {
        let accepting: Vec<_> = VERSIONS.into_iter().filter(|it| accepts(it, declarations, statements)).collect();
        assert_eq!(accepting, wanted, "{declarations}{statements}");
        crate::program(&format!("{declarations} void main() {{ {statements} }}"));
    }
}

#[test]
fn blocks_follow_their_rules() {
    let accepts = |declarations| accepts("300 es", declarations, "");
    assert!(accepts("layout(std140) uniform Same { layout(row_major) uniform mat2 m; } Same;"));
    assert!(!accepts("uniform B { in float a; };"));
    assert!(!accepts("uniform B { layout(std140) float a; };"));
    assert!(!accepts("uniform B { sampler2D s; };"));
    assert!(!accepts("uniform gl_B { float a; };"));
    assert!(!accepts("uniform B { float a; } one; uniform B { float a; } two;"));
    assert!(!accepts("uniform float B; uniform B { float a; } b;"));
}

#[test]
fn an_extension_brings_its_functions() {
    assert!(!accepts("330", "", "float a = fma(1., 2., 3.);"));
    assert!(accepts("330\n#extension GL_ARB_gpu_shader5 : enable", "", "float a = fma(1., 2., 3.);"));
}
