//! An unpacked copy of an archive. It is a cache, so it is checked before each use and repaired if it differs.
//!
//! A mirror's folder contains three things: a subfolder with the files, a lease that every user of the files holds, and
//! a record of the files' metadata at the time when they were last compared with the archive.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::Error;
use crate::failpoint;
use crate::lease::Lease;
use crate::tree::{Tree, TreeFile, is_executable};

const LEASE: &str = ".in-use";
const RECORD: &str = ".files";
/// Filling a mirror is retried, because someone who is clearing the cache may delete the folder at the same time.
const ATTEMPTS: usize = 5;

/// A file's size, modification time and executable bit.
type FileStamp = (u64, Option<SystemTime>, Option<bool>);

/// An open mirror. Its files are not deleted while this value exists. Any number of processes may share a mirror.
#[derive(Debug)]
pub struct Mirror {
    files: PathBuf,
    _lease: Lease,
}

impl Mirror {
    /// Makes sure that the folder `files` contains the files that `source` returns. `source` is called only if the
    /// folder does not match its record. The parent folder of `files` must belong to this mirror alone.
    pub fn open<E: From<Error>>(files: &Path, source: impl Fn() -> Result<Tree, E>) -> Result<Self, E> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            let lease = Lease::shared(&files.with_file_name(LEASE)).map_err(Error::io(files))?;
            let mirror = Self { files: files.into(), _lease: lease };
            if mirror.is_intact() {
                return Ok(mirror);
            }
            match mirror.repair(&source()?) {
                Ok(()) if mirror.is_intact() || attempts == ATTEMPTS => return Ok(mirror),
                Ok(()) => {}
                Err(error) if error.kind() == io::ErrorKind::NotFound && attempts < ATTEMPTS => {}
                Err(error) if error.kind() == io::ErrorKind::InvalidFilename => {
                    return Err(Error::package("one of its paths is too long for this system").into());
                }
                Err(error) => return Err(Error::io(files)(error).into()),
            }
        }
    }

    /// Returns whether the files have the same metadata as when they were last compared with the archive.
    pub fn is_intact(&self) -> bool {
        let record = fs::File::open(self.files.with_file_name(RECORD));
        record.is_ok_and(|record| record.lock_shared().is_ok() && self.matches(&record))
    }

    /// Deletes the mirror in `folder`, which is the parent of its `files` folder. Returns `false` if it is in use.
    pub fn delete(folder: &Path) -> io::Result<bool> {
        let Some(lease) = Lease::try_exclusive(&folder.join(LEASE))? else { return Ok(false) };
        for entry in fs::read_dir(folder)? {
            failpoint::step("delete from the cache")?;
            Some(entry?.path()).filter(|path| !path.ends_with(LEASE)).map_or(Ok(()), |path| remove(&path))?;
        }
        // The lease file is deleted last, because another process may start to use the folder as soon as it is gone.
        fs::remove_file(folder.join(LEASE))?;
        drop(lease);
        Ok(fs::remove_dir(folder).is_ok())
    }

    fn matches(&self, mut record: &fs::File) -> bool {
        let mut bytes = Vec::new();
        let stamps = record.read_to_end(&mut bytes).ok().and_then(|_| serde_json::from_slice(&bytes).ok());
        stamps.is_some_and(|stamps: BTreeMap<String, FileStamp>| {
            stamps.iter().all(|(path, known)| stamp(&self.files.join(path)).is_ok_and(|found| found == *known))
        })
    }

    /// Writes only the files that differ, because a run may be using the others.
    fn repair(&self, tree: &Tree) -> io::Result<()> {
        let record_lease = Lease::exclusive(&self.files.with_file_name(RECORD))?;
        let mut stamps = BTreeMap::new();
        for (name, file) in &tree.0 {
            let path = self.files.join(name);
            let is_right = |found: TreeFile| found.bytes == file.bytes && (found.executable || !file.executable);
            if !TreeFile::read(&path).is_ok_and(is_right) {
                let above = path.ancestors().skip(1).take_while(|above| above.starts_with(&self.files));
                let obstructions = above.filter(|above| !above.is_dir()).chain([path.as_path()]);
                obstructions.filter(|path| path.symlink_metadata().is_ok()).try_for_each(remove)?;
                file.write(&path)?;
            }
            stamps.insert(name, stamp(&path)?);
        }
        let mut record = record_lease.file();
        record.set_len(0)?;
        failpoint::step("record the files")?;
        record.write_all(&serde_json::to_vec(&stamps)?)
    }
}

fn stamp(path: &Path) -> io::Result<FileStamp> {
    let file = path.symlink_metadata()?;
    Ok((file.len(), file.modified().ok(), is_executable(&file)))
}

fn remove(path: &Path) -> io::Result<()> {
    if path.symlink_metadata()?.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}
