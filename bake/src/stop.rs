//! Ends a bake early, also in the middle of a graph's loop.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bvm::{Call, Canceller};

/// What all the calls of one bake obey.
pub struct Stop {
    pub deadline: Option<Instant>,
    /// Those of the calls so far, until they are cancelled.
    cancellers: Mutex<Option<Vec<Canceller>>>,
}

impl Stop {
    pub fn new() -> Stop {
        Stop { deadline: None, cancellers: Mutex::new(Some(Vec::new())) }
    }

    /// Cancels the calls that it watches, and refuses any more.
    pub fn cancel(&self) {
        self.cancellers().take().iter().flatten().for_each(Canceller::cancel);
    }

    pub fn watch(&self, call: &Call) -> bvm::Result<()> {
        self.cancellers().as_mut().ok_or(bvm::Error::Cancelled)?.push(call.canceller());
        Ok(())
    }

    /// Gives the call's next evaluation the time that is left.
    pub fn limit(&self, call: &mut Call) -> bvm::Result<()> {
        if let Some(deadline) = self.deadline {
            let left = deadline.checked_duration_since(Instant::now());
            call.set_timeout(Some(left.ok_or(bvm::Error::TimedOut(Duration::ZERO))?));
        }
        Ok(())
    }

    fn cancellers(&self) -> MutexGuard<'_, Option<Vec<Canceller>>> {
        self.cancellers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
