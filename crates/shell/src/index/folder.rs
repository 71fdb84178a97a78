//! Prepares the cache folder of one set of mounts, and removes the folders that are no longer used.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::xxh3_64;

/// A folder that has not been used for this long is removed when another one is created beside it.
const MAX_IDLE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// The file whose time says when the folder was last used.
const LAST_USE: &str = "last-use";

/// Returns the subfolder of `index_folder` for one kind of data, and creates it if necessary. `version` must change
/// whenever the code that writes the data does. The folders of other versions are removed.
pub(crate) fn prepare(index_folder: &Path, kind: &str, version: &[&str]) -> io::Result<PathBuf> {
    let version = version.iter().fold(0, |hash: u64, part| hash.rotate_left(1) ^ xxh3_64(part.as_bytes()));
    let folder = index_folder.join(format!("{kind}-{version:016x}"));
    if !folder.is_dir() {
        let is_other_version = |path: &Path| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(kind)) && path != folder
        };
        remove_folders(index_folder, is_other_version);
        index_folder.parent().inspect(|parent| remove_folders(parent, |path| path != index_folder && is_idle(path)));
        create_private(&folder)?;
    }
    fs::File::create(index_folder.join(LAST_USE))?.set_modified(SystemTime::now())?;
    Ok(folder)
}

/// Creates a folder that only its owner can read, because it will hold the text of their documents.
fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

fn is_idle(folder: &Path) -> bool {
    let last_use = folder.join(LAST_USE).metadata().and_then(|metadata| metadata.modified());
    last_use.is_ok_and(|time| time.elapsed().is_ok_and(|idle| idle > MAX_IDLE))
}

/// Removes some folders inside `parent`. A failure is ignored, because it only leaves a cache behind.
fn remove_folders(parent: &Path, is_unwanted: impl Fn(&Path) -> bool) {
    for path in
        fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path()).filter(|path| is_unwanted(path))
    {
        let _ = fs::remove_dir_all(path);
    }
}
