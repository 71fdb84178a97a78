//! The skills that come with the program. They are unpacked to the cache, so that every skill is a folder.

use std::fs;
use std::path::{Path, PathBuf};

use crate::paths::short_digest;

/// The files of the built-in skills, each with its path relative to the folder that holds all of them.
#[derive(Debug, Clone, Default)]
pub struct BuiltIn(pub Vec<(&'static Path, &'static [u8])>);

/// The copy of the built-in skills in the cache.
#[derive(Debug)]
pub(crate) struct BuiltInCache {
    /// The folder that holds the skills. Its name is a hash of their content, so versions do not collide.
    pub root: PathBuf,
    files: BuiltIn,
}

impl BuiltInCache {
    /// Returns `None` if the files cannot be written. jineng then works without the built-in skills.
    pub fn unpack(files: BuiltIn, cache: &Path) -> Option<Self> {
        let name = short_digest(files.0.iter().flat_map(|(path, bytes)| [path.as_os_str().as_encoded_bytes(), bytes]));
        let unpacked = Self { root: cache.join("built-in").join(name), files };
        unpacked.repair(&unpacked.root).then_some(unpacked)
    }

    /// Rewrites the files below `folder` that are missing or damaged. Returns `false` if that failed.
    pub fn repair(&self, folder: &Path) -> bool {
        let Ok(below) = folder.strip_prefix(&self.root) else { return true };
        for (path, bytes) in self.files.0.iter().filter(|(path, _)| path.starts_with(below)) {
            let path = self.root.join(path);
            if !fs::read(&path).is_ok_and(|found| found == *bytes)
                && let Err(error) = jineng_package::replace_file(&path, bytes)
            {
                tracing::warn!("the built-in skills cannot be unpacked to {}: {error}", self.root.display());
                return false;
            }
        }
        true
    }
}
