//! Stops calls from outside, or when their time is up.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bvm_vm::Cancelled;

use crate::{Error, Result};

/// Stops a [`Call`](crate::Call) from another thread.
#[derive(Clone, Debug)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// Ends the evaluation that is in progress, or else the next one, with [`Error::Cancelled`]. Later ones run as
    /// usual. This only sets a flag, so a signal handler may call it.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }
}

/// A call's cancellation flag, and its time limit.
#[derive(Default)]
pub(crate) struct Stop {
    flag: Arc<AtomicBool>,
    pub timeout: Option<Duration>,
    watchdog: Option<Watchdog>,
}

impl Stop {
    pub fn canceller(&self) -> Canceller {
        Canceller(self.flag.clone())
    }

    /// Runs `work`, which watches the flag, within the time limit.
    #[inline(always)]
    pub fn guard(&mut self, work: impl FnOnce(&AtomicBool) -> Result<(), Cancelled>) -> Result<()> {
        if let Some(timeout) = self.timeout {
            self.arm(timeout)?;
        }
        let result = work(&self.flag);
        let expired = self.timeout.filter(|_| self.watchdog.as_ref().is_some_and(Watchdog::disarm));
        if result.is_ok() && expired.is_none() {
            return Ok(());
        }
        self.flag.store(false, Relaxed);
        Err(expired.map_or(Error::Cancelled, Error::TimedOut))
    }

    fn arm(&mut self, timeout: Duration) -> Result<()> {
        let watchdog = match &self.watchdog {
            Some(watchdog) => watchdog,
            None => self.watchdog.insert(Watchdog::start(self.canceller())?),
        };
        // A deadline that the clock cannot express never comes.
        watchdog.alarm.set(Instant::now().checked_add(timeout).map_or(State::Idle, State::Armed));
        Ok(())
    }
}

/// A thread that sets the flag at a deadline. Kernels cannot afford to read the clock themselves.
struct Watchdog {
    alarm: Arc<Alarm>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Alarm {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Idle,
    Armed(Instant),
    Expired,
    Dropped,
}

impl Watchdog {
    fn start(canceller: Canceller) -> Result<Watchdog> {
        let alarm = Arc::new(Alarm::default());
        let watched = alarm.clone();
        let thread = thread::Builder::new().name("bvm-timeout".into()).spawn(move || watched.watch(&canceller));
        let thread = thread.map_err(|cause| Error::Invalid(format!("a timeout needs a thread: {cause}")))?;
        Ok(Watchdog { alarm, thread: Some(thread) })
    }

    /// Returns whether the deadline had passed.
    fn disarm(&self) -> bool {
        std::mem::take(&mut *self.alarm.lock()) == State::Expired
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.alarm.set(State::Dropped);
        self.thread.take().map(JoinHandle::join);
    }
}

impl Alarm {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set(&self, state: State) {
        *self.lock() = state;
        self.changed.notify_one();
    }

    fn watch(&self, canceller: &Canceller) {
        let mut state = self.lock();
        loop {
            match *state {
                State::Dropped => return,
                State::Idle | State::Expired => {
                    state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner)
                }
                State::Armed(deadline) => match deadline.checked_duration_since(Instant::now()) {
                    Some(left) => {
                        state = self.changed.wait_timeout(state, left).unwrap_or_else(PoisonError::into_inner).0
                    }
                    None => {
                        canceller.cancel();
                        *state = State::Expired;
                    }
                },
            }
        }
    }
}
