//! The file operations of an install. They must be safe if the process is killed, or if another jineng is running.

use std::path::{Path, PathBuf};
use std::{fs, io};

use jineng_text::ErrorCode;

use super::location::InstallLocation;
use crate::error::Error;
use crate::failpoint;

/// The folder in the staging area that holds a skill between two renames.
const ASIDE: &str = "aside";

/// An exclusive lock on an install location, with a working folder. That folder is on the same file system as the
/// skills, but outside their root.
pub(super) struct StagingArea {
    folder: PathBuf,
    root: PathBuf,
    _lock: fs::File,
}

impl StagingArea {
    pub fn enter(location: &InstallLocation) -> Result<Self, Error> {
        let base = location.lock.parent().unwrap_or(&location.lock);
        let hold = || {
            fs::create_dir_all(base)?;
            // Where the system allows it, the folder itself is locked, so that no extra file is left in the project.
            let held = if cfg!(unix) {
                fs::File::open(base)
            } else {
                fs::create_dir_all(&location.history).and_then(|()| fs::File::create(location.history.join("lock")))
            }?;
            held.lock().map(|()| held)
        };
        let held = hold().map_err(Error::io(base))?;
        let root = dunce::canonicalize(&location.root).unwrap_or_else(|_| location.root.clone());
        let staging = Self { folder: root.with_file_name(".jineng-work"), root, _lock: held };
        staging.recover_interrupted_swap().map_err(Error::io(&staging.root))?;
        staging.clear();
        if staging.folder.is_symlink() {
            let message = format!("{} is a link, which jineng did not put there", staging.folder.display());
            return Err(Error::new(ErrorCode::Conflict, message, "remove it"));
        }
        Ok(staging)
    }

    /// Deletes the contents of the staging area, unless it holds the only copy of a skill.
    pub fn clear(&self) {
        if exists(&self.folder) && self.recover_interrupted_swap().is_ok() {
            let _ = failpoint::step("clear up").and_then(|()| fs::remove_dir_all(&self.folder));
        }
    }

    /// Returns an unused path in the staging area, even if the area could not be cleared.
    pub fn unused_path(&self) -> PathBuf {
        let mut paths = (0..u32::MAX).map(|number| self.folder.join(number.to_string()));
        paths.find(|path| !exists(path)).unwrap_or_default()
    }

    /// Exchanges `draft`, which is a path in the staging area, with `place`. Either path may be absent. Calling it
    /// again undoes the exchange.
    pub fn swap(&self, draft: &Path, place: &Path) -> io::Result<()> {
        failpoint::step("swap the folder")?;
        fs::create_dir_all(&self.root)?;
        fs::create_dir_all(self.folder.join(ASIDE))?;
        match (exists(draft), exists(place)) {
            (false, false) => Ok(()),
            (false, true) => fs::rename(place, draft),
            (true, false) => fs::rename(draft, place),
            (true, true) => exchange(draft, place).or_else(|_| self.swap_by_renaming(draft, place)),
        }
    }

    fn swap_by_renaming(&self, draft: &Path, place: &Path) -> io::Result<()> {
        let aside = self.folder.join(ASIDE).join(place.file_name().unwrap_or_default());
        fs::rename(place, &aside)?;
        let swapped = fs::rename(draft, place)
            .and_then(|()| fs::rename(&aside, draft).inspect_err(|_| drop(fs::rename(place, draft))));
        swapped.inspect_err(|_| drop(self.recover_interrupted_swap()))
    }

    /// Moves skills that were set aside back to their places. On systems that cannot exchange two folders atomically, a
    /// swap takes several renames, and a kill or a failure can interrupt it.
    fn recover_interrupted_swap(&self) -> io::Result<()> {
        let aside = self.folder.join(ASIDE);
        // A malicious project could put a link here, so that the user's other files would be moved into the project.
        let is_own = !self.folder.is_symlink() && !aside.is_symlink();
        for aside in fs::read_dir(aside).into_iter().flatten().flatten().filter(|_| is_own) {
            let place = self.root.join(aside.file_name());
            if !exists(&place) {
                fs::rename(aside.path(), &place)?;
            }
        }
        Ok(())
    }
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
pub(crate) fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub(crate) fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Copies a file, a link or an empty folder. If `share` is true, a file is hard-linked where that is possible.
pub(crate) fn duplicate(from: &Path, to: &Path, share: bool) -> io::Result<()> {
    failpoint::step("copy a file")?;
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    match from.symlink_metadata()? {
        found if found.is_dir() => {
            fs::create_dir_all(to).or_else(|error| if to.exists() { Ok(()) } else { Err(error) })
        }
        #[cfg(unix)]
        found if found.is_symlink() => std::os::unix::fs::symlink(fs::read_link(from)?, to),
        _ if share && fs::hard_link(from, to).is_ok() => Ok(()),
        _ => fs::copy(from, to).map(drop),
    }
}

/// Creates a link to a skill in a client's folder. The link is relative where possible, so that it works in every
/// clone.
pub(super) fn link(place: &Path, skill: &Path) -> io::Result<()> {
    failpoint::step("link")?;
    let folder = place.parent().unwrap_or(place);
    fs::create_dir_all(folder)?;
    let folder = dunce::canonicalize(folder)?;
    let skill = dunce::canonicalize(skill)?;
    #[cfg(unix)]
    {
        let shared = folder.iter().zip(&skill).take_while(|(a, b)| a == b).count();
        let up = folder.iter().skip(shared).map(|_| "..".as_ref());
        std::os::unix::fs::symlink(PathBuf::from_iter(up.chain(skill.iter().skip(shared))), place)
    }
    #[cfg(windows)]
    junction::create(skill, folder.join(place.file_name().unwrap_or_default()))
}

/// Removes a client's link, which on Windows is a folder.
pub(super) fn unlink(place: &Path) -> io::Result<()> {
    failpoint::step("unlink")?;
    fs::remove_file(place).or_else(|_| fs::remove_dir(place))
}
