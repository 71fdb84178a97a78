//! The steps on disk that must be safe against a kill, and against another jineng.

use std::path::{Path, PathBuf};
use std::{fs, io};

use jineng_text::ErrorCode;

use super::location::InstallLocation;
use crate::error::Error;
use crate::failpoint;

/// The folder in the workshop that holds a skill between two renames.
const ASIDE: &str = "aside";

/// Sole use of a scope, with a folder to work in on the same file system as its skills and outside their root.
pub(super) struct StagingArea {
    folder: PathBuf,
    root: PathBuf,
    _held: fs::File,
}

impl StagingArea {
    pub fn enter(scope: &InstallLocation) -> Result<Self, Error> {
        let base = scope.lock.parent().unwrap_or(&scope.lock);
        let hold = || {
            fs::create_dir_all(base)?;
            // The folder itself is locked where it can be, which leaves no file in the project.
            let held = if cfg!(unix) {
                fs::File::open(base)
            } else {
                fs::create_dir_all(&scope.history).and_then(|()| fs::File::create(scope.history.join("lock")))
            }?;
            held.lock().map(|()| held)
        };
        let held = hold().map_err(Error::io(base))?;
        let root = dunce::canonicalize(&scope.root).unwrap_or_else(|_| scope.root.clone());
        let workshop = Self { folder: root.with_file_name(".jineng-work"), root, _held: held };
        workshop.put_back().map_err(Error::io(&workshop.root))?;
        workshop.clear();
        if workshop.folder.is_symlink() {
            let message = format!("{} is a link, which jineng did not put there", workshop.folder.display());
            return Err(Error::new(ErrorCode::Conflict, message, "remove it"));
        }
        Ok(workshop)
    }

    /// Deletes what is in the workshop, unless it has the only copy of a skill.
    pub fn clear(&self) {
        if exists(&self.folder) && self.put_back().is_ok() {
            let _ = failpoint::step("clear up").and_then(|()| fs::remove_dir_all(&self.folder));
        }
    }

    /// A path in the workshop at which there is nothing, even if the workshop could not be cleared.
    pub fn unused_path(&self) -> PathBuf {
        let mut paths = (0..u32::MAX).map(|number| self.folder.join(number.to_string()));
        paths.find(|path| !exists(path)).unwrap_or_default()
    }

    /// Exchanges what is at a path in the workshop with what is at `place`. There may be nothing at either. Doing it
    /// again takes it back.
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
        swapped.inspect_err(|_| drop(self.put_back()))
    }

    /// Where folders cannot be exchanged, a kill or a failure may have come between the renames.
    fn put_back(&self) -> io::Result<()> {
        let aside = self.folder.join(ASIDE);
        // A project may hold a link here, to have someone's other files moved into it.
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
fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Gives `to` the same file, link or empty folder, leaving `from` as it is.
pub(super) fn duplicate(from: &Path, to: &Path, share: bool) -> io::Result<()> {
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

/// Links a client's folder to a skill. It is relative where it can be, so that it holds in every clone.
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
