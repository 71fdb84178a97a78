//! File locks that mark something as in use. The operating system releases a lock when its process ends, so the
//! leftovers of a killed jineng can be distinguished from files that a running one needs.

use std::path::Path;
use std::{fs, io};

use same_file::Handle;

/// A lock on the file at a path, which lasts until it is dropped. Only an exclusive holder may delete or rename the file.
#[derive(Debug)]
pub(crate) struct Lease(Handle);

impl Lease {
    /// Takes a shared lease, waiting until no one holds an exclusive one. Creates the file and its folder if needed.
    pub fn shared(path: &Path) -> io::Result<Self> {
        Self::wait(path, fs::File::lock_shared)
    }

    /// Takes an exclusive lease, waiting until no one else holds a lease. Creates the file and its folder if needed.
    pub fn exclusive(path: &Path) -> io::Result<Self> {
        Self::wait(path, fs::File::lock)
    }

    /// Takes an exclusive lease, or returns `None` if someone else holds a lease. Creates the file if needed.
    pub fn try_exclusive(path: &Path) -> io::Result<Option<Self>> {
        let file = open(path)?;
        match file.try_lock() {
            Ok(()) => Self::if_still_at_path(file, path),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(error),
        }
    }

    /// Turns a file that has just been locked into a lease. Returns `None` if the previous holder deleted or renamed
    /// the file in the meantime.
    pub fn if_still_at_path(locked: fs::File, path: &Path) -> io::Result<Option<Self>> {
        let held = Handle::from_file(locked)?;
        match Handle::from_path(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            found => Ok((found? == held).then_some(Self(held))),
        }
    }

    /// Returns the file, which is open for reading and writing.
    pub fn file(&self) -> &fs::File {
        self.0.as_file()
    }

    fn wait(path: &Path, lock: fn(&fs::File) -> io::Result<()>) -> io::Result<Self> {
        // A retry is needed only when another process has just deleted the file or its folder.
        for _ in 0..100 {
            let file = match fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| open(path)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                opened => opened?,
            };
            lock(&file)?;
            if let Some(lease) = Self::if_still_at_path(file, path)? {
                return Ok(lease);
            }
        }
        Err(io::ErrorKind::NotFound.into())
    }
}

fn open(path: &Path) -> io::Result<fs::File> {
    fs::OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)
}
