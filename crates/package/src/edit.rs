//! Changes several files of a folder in one step.

use std::path::Path;
use std::{fs, io};

use crate::draft::{DRAFT_FOLDER, DraftFile};
use crate::failpoint;
use crate::install::swap::{duplicate, exchange};

/// Lets `change` edit a twin of the folder, and then exchanges the two. So neither a failure nor a kill leaves only part of
/// the change. The twin shares its files with the folder, so `change` must replace a file, and never write into one.
///
/// Where folders cannot be exchanged, as on Windows and NFS, `change` is given the folder itself.
pub fn edit_atomically(folder: &Path, change: impl Fn(&Path) -> io::Result<()>) -> io::Result<()> {
    let parent = folder.parent().unwrap_or(folder);
    let Ok(_exclusive) = DraftFile::begin(parent) else { return change(folder) };
    let twin = parent.join(DRAFT_FOLDER);
    // A killed process may have left this folder behind.
    let _ = fs::remove_dir_all(&twin);
    let edit = || {
        link_all(folder, &twin)?;
        change(&twin)?;
        failpoint::step("swap the folder")?;
        if exchange(&twin, folder).is_err() {
            return change(folder);
        }
        // The change is made. The first folder is now brought up to date and put back, since a shell may stand in it.
        let _ = change(&twin).and_then(|()| exchange(&twin, folder));
        Ok(())
    };
    let result = edit();
    let _ = fs::remove_dir_all(&twin);
    result
}

fn link_all(from: &Path, to: &Path) -> io::Result<()> {
    duplicate(from, to, true)?;
    let found = from.symlink_metadata()?;
    if found.is_dir() {
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            link_all(&from.join(&name), &to.join(&name))?;
        }
        fs::set_permissions(to, found.permissions())?;
    }
    Ok(())
}
