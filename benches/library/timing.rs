//! Times rivals side by side.

use std::time::{Duration, Instant};

/// The fewest seconds that each task takes. They take turns, so that a busy machine slows all alike.
pub fn race<const N: usize>(mut tasks: [&mut dyn FnMut(); N]) -> [f64; N] {
    const BUDGET: Duration = Duration::from_millis(300);
    const FEWEST_ROUNDS: usize = 3;

    let (mut best, start, mut rounds) = ([f64::INFINITY; N], Instant::now(), 0);
    while rounds < FEWEST_ROUNDS || start.elapsed() < BUDGET {
        for (best, task) in best.iter_mut().zip(&mut tasks) {
            let start = Instant::now();
            task();
            *best = best.min(start.elapsed().as_secs_f64());
        }
        rounds += 1;
    }
    best
}
