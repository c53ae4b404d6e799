//! The ports that a shader's declarations become.

use bvm::{Dialect, Options, Port, Role, TextureKind};

use crate::{compile, eval, program};

fn names(ports: &[Port]) -> Vec<&str> {
    ports.iter().map(|port| port.name.as_str()).collect()
}

#[test]
fn members_are_named_as_opengl_names_them() {
    let program = program(
        "struct Light { vec3 color; float range[2]; }; uniform Light light;
        uniform Camera { mat4 view; } camera; uniform Plain { float gain; }; uniform Many { int n; } many[2];
        void main() {}",
    );
    let wanted = ["light.color", "light.range[0]", "light.range[1]", "Camera.view", "gain", "Many[0].n", "Many[1].n"];
    assert_eq!(names(program.parameters()), wanted);
}

#[test]
fn a_uniform_defaults_to_its_initialiser() {
    let source = "uniform vec2 scale = vec2(2, sqrt(9.)); uniform bool on = true; uniform float unset;
        in float x; out float y; void main() { y = on ? x * scale.y + unset : 0.; }";
    assert_eq!(eval::<_, f32>(&program(source), &[2.0f32]), [6.0]);
}

#[test]
fn an_input_that_is_never_read_may_be_left_out() {
    let program = program("in vec3 unread; in float x; out float y; void main() { y = x; }");
    assert_eq!(names(program.inputs()), ["unread", "x"]);
    assert_eq!(eval::<_, f32>(&program, &[2.0f32]), [2.0]);
}

#[test]
fn outputs_are_ordered_by_location() {
    let source =
        "layout(location = 1) out float b; layout(location = 0) out vec4 a; void main() { gl_FragDepth = 1.; }";
    assert_eq!(names(program(source).outputs()), ["a", "b", "gl_FragDepth"]);
    assert_eq!(
        names(program("void main() { gl_FragData[1] = vec4(1); }").outputs()),
        ["gl_FragData[0]", "gl_FragData[1]"]
    );
    assert_eq!(names(program("void main() {}").outputs()), ["gl_FragColor"]);
}

#[test]
fn a_vertex_shader_outputs_its_position_and_varyings() {
    let source =
        "attribute float x; varying float y; void main() { y = x + float(gl_VertexID); gl_Position = vec4(x); }";
    let program = compile(&[("mesh.vert", source)], &Options::default()).unwrap();
    assert_eq!((program.dialect(), names(program.outputs())), (Dialect::Vertex, vec!["gl_Position", "y"]));
    assert_eq!(program.inputs()[1].role, Role::SampleIndex);
    assert_eq!(eval::<_, f32>(&program, &[0.5f32; 3]), [0.5, 1.5, 2.5]);
}

#[test]
fn shadertoy_uniforms_exist_whether_or_not_they_are_used_or_declared() {
    let program = program("uniform float iTime; void mainImage(out vec4 c, vec2 p) { c = vec4(iTime); }");
    assert_eq!((program.dialect(), names(program.outputs())), (Dialect::Shadertoy, vec!["fragColor"]));
    for name in ["iTime", "iResolution", "iMouse", "iChannelResolution[3]"] {
        assert_eq!(names(program.parameters()).iter().filter(|&&it| it == name).count(), 1, "{name}");
    }
    assert!(program.textures().is_empty());
}

#[test]
fn main_image_may_be_a_macro() {
    let function = program("void mainImage(out vec4 O, vec2 u) { O += sin(u.xyxy); }");
    assert_eq!(crate::render(&program("#define mainImage(O, u) O += sin(u.xyxy) //")), crate::render(&function));
}

#[test]
fn main_wins_over_main_image() {
    let source = "void mainImage(out vec4 c, vec2 p) { c = p.xyxy; } void main() { mainImage(gl_FragColor, vec2(1)); }";
    assert_eq!(program(source).dialect(), Dialect::Fragment);
}

#[test]
fn a_channel_is_the_kind_of_sampler_that_its_first_use_needs() {
    let program = program(
        "vec4 volume(vec3 p, sampler3D s) { return textureLod(s, p, 0.); }
        void mainImage(out vec4 c, vec2 p) {
            c = texture(iChannel0, p) + texture(iChannel1, p.xyx) + volume(p.xyx, iChannel3); }",
    );
    let textures: Vec<_> = program.textures().iter().map(|texture| (texture.name.as_str(), texture.kind)).collect();
    let wanted =
        [("iChannel0", TextureKind::Flat), ("iChannel1", TextureKind::Cube), ("iChannel3", TextureKind::Volume)];
    assert_eq!(textures, wanted);
}

#[test]
fn a_desktop_vertex_shader_has_clip_distances_and_the_fixed_function_transform() {
    let source = "#version 130
        out float gl_ClipDistance[2];
        void main() {
            gl_Position = ftransform();
            gl_ClipDistance[1] = (gl_TextureMatrix[0] * gl_MultiTexCoord2).x;
        }";
    let program = compile(&[("mesh.vert", source)], &Options::default()).unwrap();
    assert_eq!(names(program.inputs()), ["gl_Vertex", "gl_MultiTexCoord2"]);
    assert_eq!(names(program.parameters())[..2], ["gl_ModelViewProjectionMatrix", "gl_TextureMatrix[0]"]);
    assert_eq!(names(program.outputs())[..3], ["gl_Position", "gl_ClipDistance[0]", "gl_ClipDistance[1]"]);
}
