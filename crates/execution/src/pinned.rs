//! Grants that are pinned to one folder, while an install is about to put another skill at its path.
//!
//! A grant's origin is a path, and no transaction covers both the database and the disk. A pinned origin also identifies
//! the folder itself. So the rename that replaces the folder ends the grant, and if the rename never happens, the grant
//! stays in force.

use std::time::UNIX_EPOCH;

const PREFIX: &str = "pinned:";

/// Returns the origin, pinned to the folder that is at its path now.
pub fn pin(origin: &str) -> String {
    format!("{PREFIX}{}:{origin}", folder_id(origin))
}

/// Returns a stored origin without its pin, if it has one.
pub fn unpinned(stored: &str) -> &str {
    stored.strip_prefix(PREFIX).and_then(|rest| rest.split_once(':')).map_or(stored, |(_, origin)| origin)
}

/// Returns the origin to which a stored grant belongs, or `None` if it is pinned to a folder that has left its path.
pub fn current_origin(stored: &str) -> Option<&str> {
    let origin = unpinned(stored);
    (origin == stored || pin(origin) == stored).then_some(origin)
}

/// Returns an id that survives a rename. It includes the time of creation, because a file system reuses the inode
/// number of a deleted folder.
fn folder_id(path: &str) -> String {
    let Ok(folder) = std::fs::metadata(path) else { return "none".into() };
    let created = folder.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&folder);
    #[cfg(not(unix))]
    let inode = 0;
    format!("{inode}-{}", created.as_nanos())
}
