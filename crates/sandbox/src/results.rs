//! Finding the files that a program wrote, after it has ended.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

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
    for entry in entries(output) {
        if !entry.file_type().is_some_and(|kind| kind.is_dir() || kind.is_file()) {
            let _ = fs::remove_file(entry.path());
        }
    }
    for folder in temporary {
        for file in visible_files(folder) {
            let relative = file.path().strip_prefix(folder).unwrap_or(file.path());
            let mut targets = ["", "tmp", "tmp/home"].map(|prefix| output.join(prefix).join(relative)).into_iter();
            let Some(target) = targets.find(|target| !target.exists()) else { continue };
            let _ = fs::create_dir_all(target.parent().unwrap_or(output))
                .and_then(|()| fs::rename(file.path(), &target).or_else(|_| fs::copy(file.path(), &target).map(drop)));
        }
    }
    let mut files = Vec::from_iter(entries(output).filter(is_file).map(DirEntry::into_path));
    files.sort();
    files
}

/// Returns the files in the workspace that were written after `start`.
pub(crate) fn changed_since(workspace: &Path, start: SystemTime) -> Vec<PathBuf> {
    let is_new =
        |file: &DirEntry| file.metadata().ok().and_then(|data| data.modified().ok()).is_some_and(|at| at > start);
    let mut files = Vec::from_iter(visible_files(workspace).filter(is_new).map(DirEntry::into_path));
    files.sort();
    files
}

fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> {
    WalkBuilder::new(folder).standard_filters(false).build().flatten()
}

/// Returns the regular files, without dot files and generated folders, which hold caches and settings.
fn visible_files(folder: &Path) -> impl Iterator<Item = DirEntry> {
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false)
        .hidden(true)
        .filter_entry(|entry| !GENERATED.iter().any(|name| entry.file_name() == *name));
    walk.build().flatten().take(MAX_SEARCHED).filter(is_file)
}

fn is_file(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_file())
}
