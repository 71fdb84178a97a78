//! Skills that come with the program. They are unpacked to a cache, so that every skill is a folder.

use std::fs;
use std::path::{Path, PathBuf};

use crate::places::digest;

/// The files of the built-in skills, each with its path from their root.
#[derive(Debug, Clone, Default)]
pub struct BuiltIn(pub Vec<(&'static Path, &'static [u8])>);

/// The built-in skills in their place in the cache.
#[derive(Debug)]
pub(crate) struct Unpacked {
    /// It is named for their content.
    pub root: PathBuf,
    files: BuiltIn,
}

impl BuiltIn {
    /// If they cannot be written, jineng goes on without them.
    pub(crate) fn unpack(self, cache: &Path) -> Option<Unpacked> {
        let name = digest(self.0.iter().flat_map(|(path, bytes)| [path.as_os_str().as_encoded_bytes(), bytes]));
        let unpacked = Unpacked { root: cache.join("built-in").join(name), files: self };
        unpacked.mend(&unpacked.root).then_some(unpacked)
    }
}

impl Unpacked {
    /// Writes again the files below `folder` that are missing or damaged. Returns whether they are all right now.
    pub fn mend(&self, folder: &Path) -> bool {
        let Ok(below) = folder.strip_prefix(&self.root) else { return true };
        let files = self.files.0.iter().filter(|(path, _)| path.starts_with(below));
        let mut wrong = (files.map(|(path, bytes)| (self.root.join(path), *bytes)))
            .filter(|(path, bytes)| !fs::read(path).is_ok_and(|found| found == *bytes));
        let written = wrong.try_for_each(|(path, bytes)| jineng_package::replace_file(&path, bytes));
        let warn =
            |error: &_| tracing::warn!("the built-in skills cannot be unpacked to {}: {error}", self.root.display());
        written.inspect_err(warn).is_ok()
    }
}
