//! Doing a job again whenever a file that it read is saved.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use crate::{files, terminal};

/// Polling a handful of paths works on every file system, and sees editors that save by renaming.
const POLL: Duration = Duration::from_millis(50);

type Stamp = Option<(SystemTime, u64)>;

/// The files that a job has read, as they were just before.
#[derive(Clone, Default)]
pub struct Watched(Arc<Mutex<HashMap<PathBuf, Stamp>>>);

impl Watched {
    pub fn add(&self, path: &Path) {
        self.0.lock().expect("no thread panicked").entry(path.into()).or_insert_with(|| stamp(path));
    }

    /// Reads the files that a source names, and watches them.
    pub fn loader(&self) -> bvm::Loader {
        let watched = self.clone();
        Arc::new(move |path| {
            watched.add(path);
            files::read_source(path)
                .map(|source| source.text)
                .map_err(|error| io::Error::other(error.root_cause().to_string()))
        })
    }

    fn has_changed(&self) -> bool {
        self.0.lock().expect("no thread panicked").iter().any(|(path, earlier)| stamp(path) != *earlier)
    }
}

fn stamp(path: &Path) -> Stamp {
    path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok()
}

/// Runs `job` now and after every change, until the user interrupts. Its failures are only reported.
pub fn forever(job: impl Fn(&Watched) -> Result<()>) -> ! {
    loop {
        let (watched, start) = (Watched::default(), Instant::now());
        match job(&watched) {
            Ok(()) => terminal::tell(format_args!("rendered in {:.0?}; watching for changes", start.elapsed())),
            Err(error) => {
                terminal::report(&error);
                terminal::tell("watching for changes");
            }
        }
        while !watched.has_changed() {
            std::thread::sleep(POLL);
        }
        // Let the editor finish writing.
        std::thread::sleep(POLL);
    }
}
