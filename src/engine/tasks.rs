//! Runs a job's tiles, on as many threads as are worth waking.

use std::ops::Range;

use bvm_vm::Cancelled;

use super::tiles::Tile;
use super::worker::Pace;
use super::{Job, Tiling, Worker};

/// Evaluates every tile of `job` on at most `threads` threads, where 0 is all of them. There is at least one worker.
#[inline(always)]
#[cfg_attr(not(feature = "threads"), allow(unused_variables, clippy::ptr_arg))]
pub(crate) fn run(job: &Job, workers: &mut Vec<Worker>, threads: usize) -> Result<(), Cancelled> {
    let _float_state = bvm_vm::DefaultFloatState::enter();
    if let Tiling::List(1) = job.tiling {
        // For a constant tile, the compiler makes a copy of `evaluate` that has no loops over samples.
        return job.evaluate(&Tile::ONE, 1, &mut workers[0], &mut Pace::default());
    }
    let tiles = job.tiling.len();
    #[cfg(feature = "threads")]
    if tiles > 2 && threads != 1 {
        return shared::run(job, workers, threads);
    }
    run_tiles(job, 0..tiles, &mut workers[0], &mut Pace::default())
}

fn run_tiles(job: &Job, tiles: Range<usize>, worker: &mut Worker, pace: &mut Pace) -> Result<(), Cancelled> {
    for index in tiles {
        job.evaluate(&job.tiling.tile(index), job.tiling.len() - index, worker, pace)?;
    }
    Ok(())
}

#[cfg(feature = "threads")]
mod shared {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::Relaxed;
    use std::time::Instant;

    use rayon::prelude::*;

    use super::*;

    /// Work that takes fewer seconds than this is done before other threads would have woken up.
    const WORTH_SHARING: f64 = 150e-6;
    /// The most tiles that a thread takes at once. Cheap tiles need this many to hide the contention for the next.
    const LARGEST_SHARE: usize = 32;

    /// Starts on the caller's thread, and calls in others once the clock says that enough work is left.
    pub fn run(job: &Job, workers: &mut Vec<Worker>, threads: usize) -> Result<(), Cancelled> {
        let (tiles, start) = (job.tiling.len(), Instant::now());
        let (mut done, mut pace) = (0, Pace::default());
        while done < tiles {
            let end = (2 * done + 1).min(tiles);
            run_tiles(job, done..end, &mut workers[0], &mut pace)?;
            done = end;
            let (elapsed, left) = (start.elapsed().as_secs_f64(), tiles - done);
            // The first microseconds are spent on cold caches, and predict nothing.
            if elapsed > WORTH_SHARING / 16.0 && left > 1 && elapsed * left as f64 > WORTH_SHARING * done as f64 {
                return share(job, done..tiles, workers, threads);
            }
        }
        Ok(())
    }

    /// No task waits for another, so this cannot deadlock when the caller is itself a task of the same pool.
    fn share(job: &Job, tiles: Range<usize>, workers: &mut Vec<Worker>, threads: usize) -> Result<(), Cancelled> {
        let available = rayon::current_num_threads();
        let threads = if threads == 0 { available } else { threads.min(available) }.min(tiles.len());
        while workers.len() < threads {
            let mut worker = Worker::new(job.program);
            worker.ranges.clone_from(&workers[0].ranges);
            workers.push(worker);
        }
        let next = AtomicUsize::new(tiles.start);
        workers[..threads].par_iter_mut().with_max_len(1).try_for_each(|worker| {
            let _float_state = bvm_vm::DefaultFloatState::enter();
            let mut pace = Pace::default();
            loop {
                // Shares shrink toward the end, so that all threads finish together.
                let share = (tiles.end.saturating_sub(next.load(Relaxed)) / (8 * threads)).clamp(1, LARGEST_SHARE);
                let first = next.fetch_add(share, Relaxed);
                if first >= tiles.end {
                    return Ok(());
                }
                run_tiles(job, first..tiles.end.min(first + share), worker, &mut pace)?;
            }
        })
    }
}
