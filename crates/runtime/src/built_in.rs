//! Skills that come with the program. They are unpacked to a cache, so that every skill is a folder.

use std::fs;
use std::path::{Path, PathBuf};

use crate::places::digest;

/// The files of the built-in skills, each with its path from their root.
#[derive(Debug, Clone, Default)]
pub struct BuiltIn(pub Vec<(&'static Path, &'static [u8])>);

impl BuiltIn {
    /// The root that holds them, named for their content. If it cannot be written, jineng goes on without them.
    pub(crate) fn unpack(&self, cache: &Path) -> Option<PathBuf> {
        let name = digest(self.0.iter().flat_map(|(path, bytes)| [path.as_os_str().as_encoded_bytes(), bytes]));
        let root = cache.join("built-in").join(name);
        let missing = self
            .0
            .iter()
            .filter(|(path, bytes)| !fs::metadata(root.join(path)).is_ok_and(|file| file.len() == bytes.len() as u64));
        let written =
            missing.into_iter().try_for_each(|(path, bytes)| jineng_package::replace_file(&root.join(path), bytes));
        written
            .inspect_err(|error| {
                tracing::warn!("the built-in skills cannot be unpacked to {}: {error}", root.display())
            })
            .ok()?;
        Some(root)
    }
}
