//! Reading text, and writing files so that a failure leaves the earlier ones as they were.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::{NamedTempFile, TempPath};

use crate::interrupt::Unfinished;

/// The largest data file that is read, before or after it is unpacked.
pub const MAX_FILE_BYTES: u64 = 1 << 32;

/// Reads a whole file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let file = fs::File::open(path)?;
        let size = file.metadata()?.len();
        read_limited(file, size)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Refuses a pipe or a terminal. A program picks some of the paths that are read, and must not be able to block on one.
pub fn check_is_ordinary(path: &Path) -> io::Result<()> {
    if path.metadata()?.is_file() { Ok(()) } else { Err(io::Error::other("it is not an ordinary file")) }
}

/// Reads to the end of a source that claims to be `size` bytes long.
pub fn read_limited(source: impl io::Read, size: u64) -> Result<Vec<u8>> {
    let refusal = || format!("it is larger than the limit of {} GiB", MAX_FILE_BYTES >> 30);
    ensure!(size <= MAX_FILE_BYTES, refusal());
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize)?;
    io::Read::read_to_end(&mut source.take(MAX_FILE_BYTES + 1), &mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, refusal());
    Ok(bytes)
}

/// Decodes UTF-8, or what a byte order mark announces.
pub fn text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Reads a file of GLSL.
pub fn read_source(path: &Path) -> Result<bvm::Source> {
    Ok(bvm::Source::new(path.to_string_lossy(), text(&read(path)?)))
}

/// A path's extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A file under construction. It takes its name when it is committed, and vanishes if it is dropped.
pub struct Draft {
    file: BufWriter<fs::File>,
    temporary: TempPath,
    path: PathBuf,
    _unfinished: Unfinished,
}

impl Draft {
    /// Starts a file beside `path`, making its folder if need be.
    pub fn create(path: &Path) -> Result<Draft> {
        // Writing through a symbolic link replaces its target, not the link.
        let path = if path.is_symlink() { path.canonicalize().unwrap_or(path.into()) } else { path.into() };
        let (file, temporary) = Draft::temporary_file(&path).with_context(|| cannot_write(&path))?.into_parts();
        Ok(Draft {
            _unfinished: Unfinished::new(&temporary),
            temporary,
            file: BufWriter::with_capacity(1 << 16, file),
            path,
        })
    }

    fn temporary_file(path: &Path) -> Result<NamedTempFile> {
        let earlier = fs::metadata(path).ok();
        ensure!(earlier.as_ref().is_none_or(fs::Metadata::is_file), "it exists, and is not an ordinary file");
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        // Opened here because `tempfile`'s own files are private, and this one must get the usual permissions.
        let file = tempfile::Builder::new().prefix(".bvm-").make_in(folder, |path| fs::File::create_new(path))?;
        if let Some(earlier) = earlier {
            file.as_file().set_permissions(earlier.permissions())?;
        }
        Ok(file)
    }

    /// Runs `write` on the file and flushes it.
    pub fn fill(mut self, write: impl FnOnce(&mut BufWriter<fs::File>) -> Result<()>) -> Result<Draft> {
        write(&mut self.file).and_then(|()| Ok(self.file.flush()?)).with_context(|| cannot_write(&self.path))?;
        Ok(self)
    }

    /// Gives the filled file its name.
    pub fn commit(self) -> Result<()> {
        drop(self.file);
        self.temporary.persist(&self.path).map_err(|error| error.error).with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Writes a whole file, or nothing.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    Draft::create(path)?.fill(|file| Ok(file.write_all(bytes)?))?.commit()
}
