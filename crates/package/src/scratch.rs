//! Temporary folders for git. If a killed process leaves one behind, a later jineng deletes it.

use std::io::{self, Write};
use std::path::Path;
use std::{env, fs};

use crate::lease::Lease;

const PREFIX: &str = "jineng-git-";
/// The name of the lease file. Its owner writes to it only after locking it, so an empty lease file may belong to a
/// process that is about to lock it.
const LEASE: &str = "in-use";

/// A temporary folder that is deleted when this value is dropped.
pub(crate) struct ScratchFolder {
    _lease: Lease,
    folder: tempfile::TempDir,
}

impl ScratchFolder {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir()?;
        let lease = Lease::exclusive(&folder.path().join(LEASE))?;
        write!(lease.file(), "{}", std::process::id())?;
        Ok(Self { _lease: lease, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Deletes the folders whose process has ended.
    pub fn remove_abandoned() {
        for entry in fs::read_dir(env::temp_dir()).into_iter().flatten().flatten() {
            let lease = entry.path().join(LEASE);
            if entry.file_name().to_string_lossy().starts_with(PREFIX)
                && entry.file_type().is_ok_and(|kind| kind.is_dir())
                && lease.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
                && fs::File::open(&lease).is_ok_and(|file| file.try_lock_shared().is_ok())
            {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}
