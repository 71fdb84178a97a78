//! Replacing a file atomically, by writing a draft file in the same folder and renaming it.
//!
//! Each folder has one draft file, with a fixed name. Writers use it one at a time, and each writer first deletes any
//! draft that a killed process left behind.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::failpoint;
use crate::lease::Lease;

const NAME: &str = ".jineng-draft";
/// A folder that is being prepared. Only the holder of the draft file beside it may use it.
pub(crate) const DRAFT_FOLDER: &str = ".jineng-draft-folder";

/// Exclusive use of a folder's draft file. The file starts empty, and is deleted on drop unless it has been renamed.
pub(crate) struct DraftFile {
    /// This is `None` once the file has been renamed.
    path: Option<PathBuf>,
    lease: Lease,
}

impl DraftFile {
    pub fn begin(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let path = folder.join(NAME);
        loop {
            // A cloned project may contain a link with this name, so an existing file is never written to.
            let (file, is_new) = match fs::File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => match open_existing(&path) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                    existing => (existing?, false),
                },
                created => (created?, true),
            };
            file.lock()?;
            match Lease::if_still_at_path(file, &path)? {
                Some(lease) if is_new => return Ok(Self { path: Some(path), lease }),
                Some(_abandoned) => fs::remove_file(&path)?,
                None => {}
            }
        }
    }

    fn rename_to(mut self, target: &Path) -> io::Result<()> {
        self.path.iter().try_for_each(|path| fs::rename(path, target))?;
        self.path = None;
        Ok(())
    }
}

impl Drop for DraftFile {
    fn drop(&mut self) {
        let _ = self.path.take().map(fs::remove_file);
    }
}

/// Opens another writer's draft. Anything but a regular file is deleted, and reported as not found.
fn open_existing(path: &Path) -> io::Result<fs::File> {
    if !path.symlink_metadata()?.is_file() {
        fs::remove_file(path)?;
        return Err(io::ErrorKind::NotFound.into());
    }
    // NFS can lock a file only if it is open for writing. But the draft of a read-only file is read-only too, so
    // opening it for reading is the fallback.
    fs::OpenOptions::new().write(true).open(path).or_else(|_| fs::File::open(path))
}

/// Creates or replaces a file atomically. An existing file keeps its permissions. If the path is a link, for example
/// into the user's dotfiles, the link stays and its target is replaced.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let real = dunce::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(Error::io(path))?;
    let write = || {
        let draft = DraftFile::begin(real.parent().unwrap_or(&real))?;
        let mut file = draft.lease.file();
        real.metadata().map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        file.write_all(bytes)?;
        file.sync_all()?;
        failpoint::step("replace a file")?;
        draft.rename_to(&real)
    };
    write().map_err(Error::io(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concurrent_writers_each_leave_a_complete_file_and_no_draft() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join(NAME), "left by a kill")?;
        std::thread::scope(|scope| {
            for writer in 0..4u8 {
                let path = folder.path().join(writer.to_string());
                scope.spawn(move || {
                    for length in 1..20 {
                        assert_eq!(replace_file(&path, &vec![writer; length]), Ok(()));
                        assert_eq!(fs::read(&path).ok(), Some(vec![writer; length]));
                    }
                });
            }
        });
        assert_eq!(folder.path().read_dir()?.count(), 4);
        Ok(())
    }

    #[cfg(unix)]
    #[test]
    fn a_link_in_the_place_of_the_draft_is_not_written_through() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let [diary, target] = ["diary", "target"].map(|name| folder.path().join(name));
        fs::write(&diary, "mine")?;
        std::os::unix::fs::symlink(&diary, folder.path().join(NAME))?;
        assert_eq!(replace_file(&target, b"new"), Ok(()));
        assert_eq!([fs::read_to_string(diary)?, fs::read_to_string(target)?], ["mine", "new"]);
        Ok(())
    }
}
