//! What a gradient costs beside the value alone. Forward differences would cost four times as much.

use bvm::{Input, Options, Output, Outputs, Program, Source, Tier};

use crate::timing::race;

const SIDE: usize = 128;
const SAMPLES: usize = SIDE * SIDE;

pub fn run() {
    let coordinate = |index: usize| index as f32 / SIDE as f32;
    let axes = [|at| at % SIDE, |at| at / SIDE, |_| 0];
    let points: Vec<f32> = axes.into_iter().flat_map(|axis| (0..SAMPLES).map(axis).map(coordinate)).collect();
    let [mut alone, mut both] = [&[][..], &["position".to_owned()]].map(|wrt| {
        let options =
            Options { outputs: Outputs::Named(vec!["height".into()]), wrt: wrt.to_vec(), ..Options::default() };
        let program = Program::compile(&[Source::new("terrain.json", include_str!("terrain.json"))], &options).unwrap();
        let outputs = &["height", "d(height)/d(position)"][..=wrt.len()];
        let mut call = program.with_tier(Tier::Jit).unwrap().call(&["position"], outputs).unwrap();
        call.set_threads(1);
        let (points, count) = (&points, outputs.len());
        let (mut heights, mut slopes) = (vec![0.0f32; SAMPLES], vec![0.0f32; 3 * SAMPLES]);
        move || {
            let outputs = &mut [Output::new(&mut heights), Output::planar(&mut slopes)][..count];
            call.eval(SAMPLES, &[Input::planar(points)], outputs).unwrap();
        }
    });
    let [alone, both] = race([&mut alone, &mut both]).map(|time| time * 1e9 / SAMPLES as f64);
    println!("  terrain height {alone:.1} ns per sample, with its gradient {both:.1} ns ({:.2}×)", both / alone);
}
