//! Finding the files that a program wrote, after it has ended.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use ignore::{DirEntry, WalkBuilder};

/// These folders are not searched, because they are large and tools generate them.
pub(crate) const GENERATED: [&str; 6] =
    ["node_modules", "target", ".venv", "venv", "__pycache__", "node-compile-cache"];
/// The search for changed files stops after this many entries of the workspace.
const MAX_SEARCHED: usize = 100_000;

/// Moves the files in the `temporary` folders into `output`, and returns every file that is then in `output`.
///
/// Anything there that is not a regular file or a folder is deleted. A link could otherwise make whoever opens the output
/// read one of the user's own files.
pub(crate) fn keep(output: &Path, temporary: &[&Path]) -> Vec<PathBuf> {
    let mut files = tidy(output);
    // `target` is generated in a workspace, but an ordinary name in a temporary folder.
    let caches = Vec::from_iter(GENERATED.into_iter().filter(|name| *name != "target"));
    for folder in temporary {
        for file in visible_files(folder, caches.clone()) {
            let relative = file.path().strip_prefix(folder).unwrap_or(file.path());
            let mut targets =
                ["", "tmp", "temporary-files"].map(|prefix| output.join(prefix).join(relative)).into_iter();
            files.extend(targets.find(|target| move_file(file.path(), target, output).is_ok()));
        }
    }
    files.sort();
    files
}

/// Deletes everything in `output` that is not a regular file or a folder, and returns the regular files.
fn tidy(output: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = vec![output.to_owned()];
    while let Some(folder) = folders.pop() {
        // The program may have made the folder read-only, which would protect a link in it.
        #[cfg(unix)]
        let _ = fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => folders.push(entry.path()),
                Ok(kind) if kind.is_file() => files.push(entry.path()),
                _ => drop(fs::remove_file(entry.path())),
            }
        }
    }
    files
}

/// Moves a file to a free path in `output`. It never follows a link there, even if one could not be deleted.
fn move_file(file: &Path, target: &Path, output: &Path) -> io::Result<()> {
    if target.exists() || target.ancestors().take_while(|above| *above != output).any(Path::is_symlink) {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    fs::create_dir_all(target.parent().unwrap_or(output))?;
    fs::rename(file, target).or_else(|_| fs::copy(file, target).map(drop))
}

/// Returns the files in the workspace that were written after `start`.
pub(crate) fn changed_since(workspace: &Path, start: SystemTime) -> Vec<PathBuf> {
    let is_new =
        |file: &DirEntry| file.metadata().ok().and_then(|data| change_time(&data)).is_some_and(|at| at > start);
    let mut files = Vec::from_iter(visible_files(workspace, GENERATED.into()).filter(is_new).map(DirEntry::into_path));
    files.sort();
    files
}

/// Returns when a file was last changed. On Unix that includes being moved, or copied with its old times.
fn change_time(data: &fs::Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let since_epoch = std::time::Duration::new(data.ctime().try_into().ok()?, data.ctime_nsec().try_into().ok()?);
        Some(SystemTime::UNIX_EPOCH + since_epoch)
    }
    #[cfg(not(unix))]
    data.modified().ok()
}

/// Returns the regular files, without the `skipped` folders and without dot files, which hold caches and settings.
fn visible_files(folder: &Path, skipped: Vec<&'static str>) -> impl Iterator<Item = DirEntry> {
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false)
        .hidden(true)
        .filter_entry(move |entry| !skipped.iter().any(|name| entry.file_name() == *name));
    walk.build().flatten().take(MAX_SEARCHED).filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_temporary_file_is_never_moved_through_a_link_or_lost_to_a_clash() {
        let root = tempfile::tempdir().unwrap();
        let [output, temporary, outside] = ["output", "temporary", "outside"].map(|name| root.path().join(name));
        [&output, &temporary.join("target"), &outside].into_iter().try_for_each(fs::create_dir_all).unwrap();
        let file = temporary.join("target/a");
        [&file, &output.join("target")].into_iter().try_for_each(|path| fs::write(path, "")).unwrap();
        std::os::unix::fs::symlink(&outside, output.join("link")).unwrap();
        assert!(move_file(&file, &output.join("link/a"), &output).is_err());
        assert_eq!(keep(&output, &[&temporary]), [output.join("target"), output.join("tmp/target/a")]);
        assert_eq!(outside.read_dir().unwrap().count(), 0);
    }
}
