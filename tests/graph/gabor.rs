//! Gabor noise against what its theory predicts.

use std::f64::consts::{PI, TAU};

use bvm::{Input, Options, Output, Outputs, Program};
use serde_json::{Value, json};

use crate::{assert_near, compile, eval, eval_with, graph, try_compile};

struct Random(u64);

impl Random {
    fn uniform(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        ((self.0 >> 41) as f32 + 0.5) / (1 << 23) as f32
    }

    fn points(&mut self, count: usize, reach: f32) -> Vec<[f32; 3]> {
        (0..count).map(|_| [(); 3].map(|()| (2.0 * self.uniform() - 1.0) * reach)).collect()
    }

    /// Offsets within a pixel, which is a Gaussian of deviation one half.
    fn pixel(&mut self, count: usize) -> Vec<[f32; 2]> {
        let offset = |_| {
            let (radius, angle) = (0.5 * (-2.0 * self.uniform().ln()).sqrt(), TAU as f32 * self.uniform());
            [radius * angle.cos(), radius * angle.sin()]
        };
        (0..count).map(offset).collect()
    }
}

fn mean(values: &[f32]) -> f32 {
    (values.iter().map(|&value| f64::from(value)).sum::<f64>() / values.len() as f64) as f32
}

fn rms(a: &[f32], b: impl IntoIterator<Item = f32>) -> f32 {
    mean(&a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).collect::<Vec<_>>()).sqrt()
}

/// The output `y` is the node's `value`, at a scale of 1. The parameter `seed` is there to be linked.
fn noise_graph(ty: &str, options: Value, mut inputs: Value) -> Value {
    inputs["scale"] = 1.into();
    let mut graph = graph(json!({"n": {"type": ty, "options": options, "inputs": inputs}}), "float", "n.value");
    graph["parameters"] = json!({"seed": {"type": "int"}});
    graph
}

fn noise(dimensions: &str, kind: &str, inputs: Value) -> Program {
    compile(&noise_graph("gabor_noise", json!({"gabor_type": dimensions, "kind": kind, "filter": false}), inputs))
}

#[test]
fn the_mean_is_zero_and_the_deviation_a_third() {
    let points = Random(1).points(100_000, 200.0);
    for (dimensions, kind, inputs) in [
        ("2d", "isotropic", json!({})),
        ("2d", "anisotropic", json!({"frequency": 0.3, "bandwidth": 2.5, "impulses": 30})),
        ("2d", "isotropic", json!({"frequency": 5, "bandwidth": 0.4, "impulses": 2, "period": [301, 199, 0]})),
        ("3d", "isotropic", json!({"bandwidth": 1.7, "impulses": 3})),
        ("3d", "hybrid", json!({"frequency": 0.5, "bandwidth": 0.6, "period": [0, 0, 5], "impulses": 4})),
    ] {
        let values = eval(&noise(dimensions, kind, inputs), &points);
        assert_near(&[3.0 * mean(&values)], &[0.0], 0.02);
        assert_near(&[3.0 * rms(&values, std::iter::repeat(0.0))], &[1.0], 0.03);
    }
}

const TILE: f64 = 8.0;
const SIDE: usize = 56;

/// The power at each frequency with x of zero or more, summed over tiles of a periodic noise.
fn spectrum(program: &Program) -> Vec<([f64; 2], f64)> {
    let place = |index: usize| (index as f64 * TILE / SIDE as f64) as f32;
    let points: Vec<_> = (0..SIDE * SIDE).map(|index| [place(index % SIDE), place(index / SIDE), 0.0]).collect();
    let turns: Vec<(f64, f64)> = (0..SIDE).map(|step| (TAU * step as f64 / SIDE as f64).sin_cos()).collect();
    let transform = |values: &[(f64, f64)], bin: usize| {
        values.iter().enumerate().fold((0.0, 0.0), |sum, (index, value)| {
            let (sin, cos) = turns[index * bin % SIDE];
            (sum.0 + value.0 * cos + value.1 * sin, sum.1 + value.1 * cos - value.0 * sin)
        })
    };
    let frequency = |bin: usize| (bin as f64 - if bin > SIDE / 2 { SIDE as f64 } else { 0.0 }) / TILE;
    let mut power: Vec<_> =
        (0..SIDE * SIDE / 2).map(|it| ([frequency(it / SIDE), frequency(it % SIDE)], 0.0)).collect();
    for seed in 0..32 {
        let values = eval_with(program, "y", &points, |call| call.set("seed", seed).unwrap());
        let values: Vec<_> = values.into_iter().map(|value| (f64::from(value), 0.0)).collect();
        for (x, bins) in power.chunks_mut(SIDE).enumerate() {
            let column: Vec<_> = values.chunks(SIDE).map(|row| transform(row, x)).collect();
            for (y, bin) in bins.iter_mut().enumerate() {
                let (real, imaginary) = transform(&column, y);
                bin.1 += real * real + imaginary * imaginary;
            }
        }
    }
    power
}

fn average(spectrum: &[([f64; 2], f64)], of: impl Fn(f64, f64) -> f64) -> f32 {
    let weighted: f64 = spectrum.iter().map(|&([x, y], power)| of(x, y) * power).sum();
    (weighted / spectrum.iter().map(|bin| bin.1).sum::<f64>()) as f32
}

#[test]
fn anisotropic_power_is_a_blob_at_the_wave_vector() {
    let inputs =
        json!({"period": TILE, "seed": "seed", "frequency": 2, "bandwidth": 1.2, "orientation": 0.6f64.asin()});
    let power = spectrum(&noise("2d", "anisotropic", inputs));
    assert_near(&[average(&power, |x, _| x), average(&power, |_, y| y)], &[1.6, 1.2], 0.03);
    let deviation = average(&power, |x, y| 0.5 * ((x - 1.6).powi(2) + (y - 1.2).powi(2))).sqrt();
    assert_near(&[deviation], &[(1.2 / (2.0 * PI.sqrt())) as f32], 0.02);
}

#[test]
fn isotropic_power_is_a_level_ring() {
    let power = spectrum(&noise("2d", "isotropic", json!({"period": TILE, "seed": "seed", "frequency": 2})));
    let ring = |bin: usize| average(&power, |x, y| f64::from((x.hypot(y) * TILE).round() == bin as f64)) / bin as f32;
    let peak = (1..SIDE / 2).max_by(|&a, &b| ring(a).total_cmp(&ring(b))).unwrap();
    assert!(peak.abs_diff(2 * TILE as usize) <= 1, "the peak is in bin {peak}");
    let sectors = [-2.0, -1.0, 0.0, 1.0]
        .map(|sector| average(&power, |x, y| f64::from((y.atan2(x) * 4.0 / PI).floor() == sector)));
    assert_near(&sectors, &[0.25; 4], 0.04);
}

#[test]
fn a_periodic_noise_repeats_exactly() {
    let points: Vec<_> =
        Random(2).points(500, 8.0).iter().map(|it| it.map(|x| (x * 1024.0).round() / 1024.0)).collect();
    let moved: Vec<_> = points.iter().map(|&[x, y, z]| [x + 4.0, y - 16.0, z + 0.5]).collect();
    for dimensions in ["2d", "3d"] {
        let program = noise(dimensions, "isotropic", json!({"period": [4, 8, 0.5]}));
        assert_eq!(eval(&program, &points), eval(&program, &moved));
    }
}

type Footprint = [[f32; 3]; 2];

fn eval_over(program: &Program, output: &str, points: &[[f32; 3]], footprint: &Footprint) -> Vec<f32> {
    let mut values = vec![0.0f32; points.len() * if output == "y" { 1 } else { 3 }];
    let inputs = [Input::new(points), Input::constant(&footprint[0]), Input::constant(&footprint[1])];
    let mut call = program.call(&["position", "d(position)/dx", "d(position)/dy"], &[output]).unwrap();
    call.eval(points.len(), &inputs, &mut [Output::words(bytemuck::cast_slice_mut(&mut values))]).unwrap();
    values
}

/// A step at the border of a cell or of a tile would show as a difference far from the gradient.
#[test]
fn the_gradient_agrees_with_central_differences() {
    const STEP: f32 = 1.0 / 512.0;
    let points = Random(3).points(4000, 4.0);
    for dimensions in ["2d", "3d"] {
        let mut graph = noise_graph("gabor_noise", json!({"gabor_type": dimensions}), json!({"period": [3, 0, 2.5]}));
        graph["outputs"]["gradient"] = json!({"type": "vector", "from": "n.gradient"});
        let program = compile(&graph);
        for footprint in [[[0.0; 3]; 2], [[0.3, 0.1, 0.0], [0.0, 0.1, 0.2]]] {
            let gradients = eval_over(&program, "gradient", &points, &footprint);
            for axis in 0..3 {
                let [ahead, behind] = [STEP, -STEP].map(|step| {
                    let mut moved = points.clone();
                    moved.iter_mut().for_each(|point| point[axis] += step);
                    eval_over(&program, "y", &moved, &footprint)
                });
                for (sample, (ahead, behind)) in ahead.iter().zip(behind).enumerate() {
                    assert_near(&[gradients[3 * sample + axis]], &[(ahead - behind) / (2.0 * STEP)], 0.02);
                }
            }
        }
    }
}

/// The mean of unfiltered samples at these offsets, in pixels, around each point.
fn supersampled(
    program: &Program,
    output: &str,
    points: &[[f32; 3]],
    [dx, dy]: Footprint,
    offsets: &[[f32; 2]],
) -> Vec<f32> {
    let around =
        |&point: &[f32; 3]| offsets.iter().map(move |[u, v]| [0, 1, 2].map(|it| point[it] + u * dx[it] + v * dy[it]));
    let samples: Vec<_> = points.iter().flat_map(around).collect();
    eval_with(program, output, &samples, |_| {}).chunks(offsets.len()).map(mean).collect()
}

#[test]
fn filtering_agrees_with_supersampling() {
    let mut random = Random(4);
    let (points, offsets) = (random.points(40, 50.0), random.pixel(600));
    let round = [[0.2, 0.0, 0.0], [0.0, 0.2, 0.0]];
    let stretched_and_turned = [[0.3, 0.3, 0.0], [-0.03, 0.03, 0.0]];
    let flat = [[0.1, 0.3, 0.0], [0.0; 3]];
    let tilted = [[0.2, 0.0, 0.15], [0.0, 0.15, -0.2]];
    for (ty, inputs, middle) in [("gabor_noise", json!({}), 0.0), ("gabor_texture", json!({"anisotropy": 0}), 0.5)] {
        for (dimensions, footprints) in [("2d", &[round, stretched_and_turned, flat][..]), ("3d", &[tilted])] {
            let [plain, filtered] = [false, true].map(|filter| {
                compile(&noise_graph(ty, json!({"gabor_type": dimensions, "filter": filter}), inputs.clone()))
            });
            let unfiltered = eval(&plain, &points);
            for footprint in footprints {
                let truth = supersampled(&plain, "y", &points, *footprint, &offsets);
                let error = rms(&truth, eval_over(&filtered, "y", &points, footprint));
                assert!(error < 0.2 * rms(&truth, unfiltered.clone()), "{ty} {dimensions} {footprint:?}: {error}");
            }
            assert_near(&eval_over(&filtered, "y", &points, &[[0.0; 3]; 2]), &unfiltered, 1e-6);
            for huge in [1e4, 1e30, f32::INFINITY] {
                let faded = eval_over(&filtered, "y", &points, &[[huge, 0.0, 0.0], [0.0, huge, 0.0]]);
                assert_near(&faded, &vec![middle; points.len()], 1e-4);
            }
        }
    }
}

#[test]
fn on_a_receding_plane_one_filtered_sample_beats_sixteen_unfiltered_ones() {
    let outputs = Outputs::Named(vec!["filtered.value".into(), "unfiltered.value".into()]);
    let program =
        try_compile(include_str!("../../examples/gabor_plane.json"), &Options { outputs, ..Options::default() })
            .unwrap();
    const PIXEL: f32 = 1.0 / 512.0;
    let footprint = [[PIXEL, 0.0, 0.0], [0.0, PIXEL, 0.0]];
    let mut random = Random(5);
    let pixels: Vec<_> = (0..400).map(|_| [random.uniform(), random.uniform(), 0.0]).collect();
    let truth = supersampled(&program, "unfiltered.value", &pixels, footprint, &random.pixel(1024));
    // A regular grid of the Gaussian's quantiles, which does better than random samples.
    let quantiles = [-0.6356, -0.1623, 0.1623, 0.6356];
    let grid: Vec<_> = quantiles.into_iter().flat_map(|u| quantiles.map(|v| [u, v])).collect();
    let sixteen = rms(&truth, supersampled(&program, "unfiltered.value", &pixels, footprint, &grid));
    let filtered = rms(&truth, eval_with(&program, "filtered.value", &pixels, |call| call.set_footprint(PIXEL)));
    println!("RMS error: {filtered} filtered, {sixteen} with 16 samples");
    assert!(filtered < sixteen, "{filtered} against {sixteen}");
}

#[test]
fn the_glsl_function_is_the_node() {
    let source = "in vec3 position; out float y;
        void main() { y = gabor_noise(position.xy, GABOR_ISOTROPIC, vec2(2.0, 0.0), 1.0); }";
    let points = Random(6).points(100, 10.0);
    let programs = [Program::glsl(source).unwrap(), compile(&noise_graph("gabor_noise", json!({}), json!({})))];
    let [function, node] = programs.map(|program| eval_with(&program, "y", &points, |call| call.set_footprint(0.1)));
    assert_eq!(function, node);
}
