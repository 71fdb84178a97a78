//! Grants that are pinned to one folder, while another skill is about to take its path.
//!
//! A grant's origin is a path, and no transaction covers both the database and the disk. A pinned origin also names the
//! folder itself, so the rename that swaps the folder out ends the grant, and a swap that never happens loses nothing.

use std::time::UNIX_EPOCH;

const PREFIX: &str = "pinned:";

/// The origin, pinned to the folder that is at its path now.
pub(crate) fn pin(origin: &str) -> String {
    format!("{PREFIX}{}:{origin}", identity(origin))
}

/// The origin without its pin, if it has one.
pub(crate) fn unpinned(stored: &str) -> &str {
    stored.strip_prefix(PREFIX).and_then(|rest| rest.split_once(':')).map_or(stored, |(_, origin)| origin)
}

/// The origin to which a stored grant belongs, or `None` if it is pinned to a folder that has left its path.
pub(crate) fn holder(stored: &str) -> Option<&str> {
    let origin = unpinned(stored);
    (origin == stored || pin(origin) == stored).then_some(origin)
}

/// It survives a rename. A file system reuses the number of a deleted folder, so the time of creation is part of it.
fn identity(path: &str) -> String {
    let Ok(folder) = std::fs::metadata(path) else { return "none".into() };
    let created = folder.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    #[cfg(unix)]
    let number = std::os::unix::fs::MetadataExt::ino(&folder);
    #[cfg(not(unix))]
    let number = 0;
    format!("{number}-{}", created.as_nanos())
}
