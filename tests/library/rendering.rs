use bvm::{Call, Frame, Graph, Node, Options, Output, Program, Rect};

use crate::{glsl, message, tiers};

fn draw(call: &mut Call, frame: &Frame) -> Vec<[f32; 4]> {
    let mut pixels = vec![[-1.0; 4]; frame.pixels()];
    call.render(frame, &mut [&mut pixels]).unwrap();
    pixels
}

fn render(program: &Program, frame: &Frame) -> Vec<[f32; 4]> {
    draw(&mut program.call(&[], &[&program.outputs()[0].name]).unwrap(), frame)
}

fn compile(graph: &Graph) -> Program {
    Program::compile(&[graph.source("test")], &Options::default()).unwrap_or_else(|error| panic!("{error}"))
}

fn passing(input: &str) -> Program {
    compile(&Graph::new().input(input, "vector").output("value", "vector", input))
}

#[test]
fn shaders_see_pixel_centres_from_the_bottom_left() {
    let expected: Vec<_> = (0..43 * 19).map(|i| [(i % 43) as f32 + 0.5, 18.5 - (i / 43) as f32, 0.5, 1.0]).collect();
    for program in tiers(&glsl("void main() { gl_FragColor = gl_FragCoord; }")) {
        assert_eq!(render(&program, &Frame::new(43, 19)), expected);
    }
}

#[test]
fn graphs_see_the_unit_square_or_any_region() {
    for input in ["position", "generated", "uv"] {
        assert_eq!(render(&passing(input), &Frame::new(1, 2)), [[0.5, 0.75, 0.0, 1.0], [0.5, 0.25, 0.0, 1.0]]);
    }
    assert_eq!(render(&passing("normal"), &Frame::new(1, 1)), [[0.0, 0.0, 1.0, 1.0]]);
    let mut frame = Frame::new(2, 1);
    frame.region = [-4.0, 10.0, 4.0, 12.0];
    assert_eq!(render(&passing("position"), &frame), [[-2.0, 11.0, 0.0, 1.0], [2.0, 11.0, 0.0, 1.0]]);
}

#[test]
fn size_and_time_are_filled_unless_set() {
    let program = glsl(
        "uniform ivec2 u_resolution; uniform float time; out vec3 c; void main() { c = vec3(u_resolution, time); }",
    );
    let (mut call, mut frame) = (program.call(&[], &["c"]).unwrap(), Frame::new(3, 2));
    frame.time = 1.5;
    assert_eq!(draw(&mut call, &frame)[0], [3.0, 2.0, 1.5, 1.0]);
    call.set("time", 7.0).unwrap();
    assert_eq!(draw(&mut call, &Frame::new(1, 4))[0], [1.0, 4.0, 7.0, 1.0]);
}

#[test]
fn a_window_has_the_bits_of_the_whole() {
    let program = glsl("void mainImage(out vec4 c, vec2 p) { c = vec4(sin(p * p / iResolution.xy), fwidth(p * p)); }");
    let mut frame = Frame::new(75, 37);
    (frame.supersample, frame.region) = (3, [0.1, -0.3, 0.8, 1.9]);
    let whole = render(&program, &frame);
    for [x, y, width, height] in [[0, 0, 75, 1], [74, 0, 1, 37], [5, 11, 41, 20], [9, 9, 0, 0]] {
        let rows = whole.chunks(75).skip(y as usize).take(height as usize);
        let expected: Vec<_> = rows.flat_map(|row| &row[x as usize..][..width as usize]).copied().collect();
        assert_eq!(render(&program, &frame.with_window(Rect { x, y, width, height })), expected);
    }
}

#[test]
fn supersampling_averages_smaller_samples() {
    let program =
        glsl("out vec3 c; void main() { vec2 p = gl_FragCoord.xy; c = vec3(p.x < 0.25, p.x * p.y, dFdx(p.x)); }");
    let mut frame = Frame::new(2, 1);
    frame.supersample = 4;
    assert_eq!(render(&program, &frame), [[0.25, 0.25, 0.25, 1.0], [0.0, 0.75, 0.25, 1.0]]);
}

#[test]
fn samples_are_numbered_from_the_bottom_left_of_the_whole() {
    let program = compile(&Graph::new().node("random", Node::new("random_value")).output("n", "float", "random.value"));
    let mut in_order = [[0.0; 4]; 50];
    program.call(&[], &["n"]).unwrap().eval(50, &[], &mut [Output::rgba(&mut in_order)]).unwrap();
    assert_ne!(in_order[23], in_order[24]);
    let window = Frame::new(10, 5).with_window(Rect { x: 3, y: 1, width: 2, height: 2 });
    assert_eq!(render(&program, &window), [33, 34, 23, 24].map(|index| in_order[index]));
    let (inputs, _) = program.call(&[], &[]).unwrap().pixel_slots(&window, 4, 2).unwrap();
    assert_eq!(inputs, [24]);
}

#[test]
fn every_type_becomes_a_pixel_and_a_discarded_one_is_clear() {
    let program = glsl(
        "out float a; out ivec2 b; out uvec4 c;
         void main() { a = 0.5; b = ivec2(-1, 2); c = uvec4(1, 2, 3, 4); if (gl_FragCoord.x > 1.0) discard; }",
    );
    let mut images = [[[9.0; 4]; 2]; 3];
    let [a, b, c] = &mut images;
    program.call(&[], &["a", "b", "c"]).unwrap().render(&Frame::new(2, 1), &mut [a, b, c]).unwrap();
    let kept = [[0.5, 0.5, 0.5, 1.0], [-1.0, 2.0, 0.0, 1.0], [1.0, 2.0, 3.0, 4.0]];
    assert_eq!(images, kept.map(|pixel| [pixel, [0.0; 4]]));
}

#[test]
fn impossible_frames_are_refused() {
    let mut call = passing("uv").call(&[], &["value"]).unwrap();
    let mut refuse = |frame: Frame| message(call.render(&frame, &mut [&mut [[0.0; 4]]]));
    assert_eq!(refuse(Frame::new(2, 2)), "output `value` needs 4 samples, but its column has 1");
    assert!(refuse(Frame::new(2, 2).with_window(Rect { x: u32::MAX, y: 0, width: 1, height: 1 })).contains("outside"));
    let mut frame = Frame::new(1, 1);
    frame.supersample = 0;
    assert_eq!(refuse(frame), "supersampling is from 1 to 64, not 0");
}
