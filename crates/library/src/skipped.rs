//! The folders that are left out when skills are discovered and when a skill's files are listed.

use std::ffi::OsStr;

/// Returns whether folders of this name are skipped. They hold version control data, dependencies, or leftovers from
/// archives, so a skill inside one is not the user's.
pub(crate) fn is_skipped(name: &OsStr) -> bool {
    [".git", "node_modules", "__MACOSX", "__pycache__", ".venv", ".jineng-draft-folder"]
        .iter()
        .any(|skipped| name == *skipped)
}
