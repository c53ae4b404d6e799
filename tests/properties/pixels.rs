//! Supersampling, against its definition.

use bvm::{Frame, Options, Program, Source};

/// Every sum here is exact, so the order of the samples does not matter.
#[test]
fn each_pixel_of_each_output_is_the_mean_of_its_samples() {
    const WIDTH: usize = 75;
    const HEIGHT: usize = 19;
    let text = "out vec2 product; out ivec2 cell;
        void main() {
            vec2 p = gl_FragCoord.xy;
            product = vec2(p.x * p.y, p.y);
            cell = ivec2(3.0 * p);
            if (p.x < p.y) discard;
        }";
    let samples = |x: f32, y: f32| match x < y {
        true => [[0.0; 4]; 2],
        false => [[x * y, y, 0.0, 1.0], [(3.0 * x).floor(), (3.0 * y).floor(), 0.0, 1.0]],
    };
    let program = Program::compile(&[Source::new("test.glsl", text)], &Options::default()).unwrap();
    let mut call = program.call(&[], &["product", "cell"]).unwrap();
    for side in [2, 1, 4] {
        let mut frame = Frame::new(WIDTH as u32, HEIGHT as u32);
        frame.supersample = side;
        let (mut product, mut cell) = (vec![[9.0; 4]; WIDTH * HEIGHT], vec![[9.0; 4]; WIDTH * HEIGHT]);
        call.render(&frame, &mut [&mut product, &mut cell]).unwrap();
        let within = |pixel: usize| (0..side).map(move |part| pixel as f32 + (part as f32 + 0.5) / side as f32);
        for (x, y) in (0..WIDTH).flat_map(|x| (0..HEIGHT).map(move |y| (x, y))) {
            let mut means = [[0.0; 4]; 2];
            for sample in within(x).flat_map(|x| within(y).map(move |y| samples(x, y))) {
                let channels = means.as_flattened_mut().iter_mut().zip(sample.as_flattened());
                channels.for_each(|(mean, value)| *mean += value / (side * side) as f32);
            }
            let index = (HEIGHT - 1 - y) * WIDTH + x;
            assert_eq!([product[index], cell[index]], means, "{side} × {side} samples at {x}, {y}");
        }
    }
}
