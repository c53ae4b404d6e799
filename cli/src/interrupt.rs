//! Removing unfinished files when the user interrupts.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Marks a file as unfinished for as long as it lives.
pub struct Unfinished(PathBuf);

impl Unfinished {
    pub fn new(path: &Path) -> Unfinished {
        unfinished().push(path.into());
        Unfinished(path.into())
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        unfinished().retain(|path| *path != self.0);
    }
}

/// From now on, SIGINT and SIGTERM remove the unfinished files before they end the process. It costs a thread, so
/// only jobs that write for long ask for it.
pub fn clean_up_on_signals() {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGINT, SIGTERM};

        static INSTALLED: std::sync::Once = std::sync::Once::new();
        INSTALLED.call_once(|| {
            let (installing, installed) = std::sync::mpsc::channel::<()>();
            // The thread installs the handlers, so that if there is no thread, signals do as they always did.
            let _ = std::thread::Builder::new().spawn(move || {
                let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]).ok()?;
                drop(installing);
                let (signal, paths) = (signals.forever().next()?, unfinished());
                paths.iter().for_each(|path| drop(std::fs::remove_file(path)));
                signal_hook::low_level::emulate_default_handler(signal).ok()
            });
            let _ = installed.recv();
        });
    }
}
