//! Cancels a kernel that runs too long.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(10);

#[derive(Default)]
struct Watchdog {
    deadline: Mutex<Option<Instant>>,
    cancel: AtomicBool,
}

thread_local! {
    /// Starting a thread for each run would cost more than most runs do.
    static WATCHDOG: Arc<Watchdog> = {
        let watchdog = Arc::default();
        let watched = Arc::downgrade(&watchdog);
        thread::spawn(move || watch(&watched));
        watchdog
    };
}

/// Calls `run` with a flag that is set once `limit` has passed.
pub(crate) fn with_time_limit<T>(limit: Duration, run: impl FnOnce(&AtomicBool) -> T) -> T {
    WATCHDOG.with(|watchdog| {
        *watchdog.deadline.lock().expect("no holder panics") = Instant::now().checked_add(limit);
        watchdog.cancel.store(false, Ordering::Relaxed);
        run(&watchdog.cancel)
    })
}

fn watch(watched: &Weak<Watchdog>) {
    while let Some(watchdog) = watched.upgrade() {
        let deadline = watchdog.deadline.lock().expect("no holder panics");
        if deadline.is_some_and(|deadline| Instant::now() > deadline) {
            watchdog.cancel.store(true, Ordering::Relaxed);
        }
        drop(deadline);
        thread::sleep(TICK);
    }
}
