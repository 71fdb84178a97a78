//! Locked files that say "this is in use". The system ends a lease with its process, so what a killed jineng left
//! behind can be told from what a running one needs.

use std::path::Path;
use std::{fs, io};

use same_file::Handle;

/// A lock on the file at a path, which lasts until it is dropped. Only an exclusive holder may delete or rename the file.
#[derive(Debug)]
pub(crate) struct Lease(Handle);

impl Lease {
    /// Waits until no one holds it exclusively. The file and its folder are created if need be.
    pub fn shared(path: &Path) -> io::Result<Self> {
        Self::wait(path, fs::File::lock_shared)
    }

    /// Waits until no one else holds it. The file and its folder are created if need be.
    pub fn exclusive(path: &Path) -> io::Result<Self> {
        Self::wait(path, fs::File::lock)
    }

    /// An exclusive lease, or `None` if someone else holds it. The file is created if need be.
    pub fn if_unused(path: &Path) -> io::Result<Option<Self>> {
        let file = open(path)?;
        match file.try_lock() {
            Ok(()) => Self::if_in_place(file, path),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(error),
        }
    }

    /// The lease on a file that has just been locked, unless its last holder deleted or renamed it in the meantime.
    pub fn if_in_place(locked: fs::File, path: &Path) -> io::Result<Option<Self>> {
        let held = Handle::from_file(locked)?;
        match Handle::from_path(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            found => Ok((found? == held).then_some(Self(held))),
        }
    }

    /// The file, open for reading and writing.
    pub fn file(&self) -> &fs::File {
        self.0.as_file()
    }

    fn wait(path: &Path, lock: fn(&fs::File) -> io::Result<()>) -> io::Result<Self> {
        // Each retry follows another process's deletion of the file or its folder.
        for _ in 0..100 {
            let file = match fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| open(path)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                opened => opened?,
            };
            lock(&file)?;
            if let Some(lease) = Self::if_in_place(file, path)? {
                return Ok(lease);
            }
        }
        Err(io::ErrorKind::NotFound.into())
    }
}

fn open(path: &Path) -> io::Result<fs::File> {
    fs::OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)
}
