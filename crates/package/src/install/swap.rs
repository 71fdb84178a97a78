//! The steps on disk that must be safe against a kill, and against another jineng.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Scope;
use crate::Error;

/// Sole use of a scope, with a folder to work in on the same file system as its skills and outside their root.
pub(super) struct Workshop {
    pub folder: PathBuf,
    _held: fs::File,
}

impl Workshop {
    pub fn enter(scope: &Scope) -> Result<Self, Error> {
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
        let workshop = Self { folder: root.with_file_name(".jineng-work"), _held: held };
        // Where folders cannot be exchanged, a kill may have come between the two renames.
        let aside = workshop.folder.join("aside");
        // A project may hold a link here, to have someone's other files moved into it.
        let is_own = !workshop.folder.is_symlink() && !aside.is_symlink();
        for aside in fs::read_dir(aside).into_iter().flatten().flatten().filter(|_| is_own) {
            let place = root.join(aside.file_name());
            if place.symlink_metadata().is_err() {
                fs::rename(aside.path(), &place).map_err(Error::io(&place))?;
            }
        }
        workshop.clear();
        Ok(workshop)
    }

    pub fn clear(&self) {
        let _ = fs::remove_dir_all(&self.folder);
    }

    /// Puts `new` in the place of `place`, or with none takes that away. What was there is left in the workshop.
    pub fn exchange(&self, new: Option<&Path>, place: &Path) -> io::Result<()> {
        fs::create_dir_all(place.parent().unwrap_or(place))?;
        let (exists, aside) = (place.symlink_metadata().is_ok(), self.folder.join("aside"));
        fs::create_dir_all(&aside)?;
        let Some(new) = new else {
            return if exists { fs::rename(place, self.folder.join("removed")) } else { Ok(()) };
        };
        if !exists {
            return fs::rename(new, place);
        }
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        if rustix::fs::renameat_with(rustix::fs::CWD, new, rustix::fs::CWD, place, rustix::fs::RenameFlags::EXCHANGE)
            .is_ok()
        {
            return Ok(());
        }
        let aside = aside.join(place.file_name().unwrap_or_default());
        fs::rename(place, &aside)?;
        fs::rename(new, place).inspect_err(|_| drop(fs::rename(&aside, place)))
    }
}

/// Gives `to` the same file, link or empty folder, leaving `from` as it is.
pub(super) fn duplicate(from: &Path, to: &Path, share: bool) -> io::Result<()> {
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
    let folder = place.parent().unwrap_or(place);
    fs::create_dir_all(folder)?;
    let (folder, skill) = (dunce::canonicalize(folder)?, dunce::canonicalize(skill)?);
    #[cfg(unix)]
    {
        let shared = folder.iter().zip(&skill).take_while(|(a, b)| a == b).count();
        let up = folder.iter().skip(shared).map(|_| "..".as_ref());
        std::os::unix::fs::symlink(PathBuf::from_iter(up.chain(skill.iter().skip(shared))), place)
    }
    #[cfg(windows)]
    junction::create(skill, folder.join(place.file_name().unwrap_or_default()))
}
