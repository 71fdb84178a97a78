//! The earlier versions of a skill that `write_skill` has changed, so that a change can be undone.

use std::fs;
use std::path::{Path, PathBuf};

use jineng_action::Fault;
use jineng_core::Error;
use jineng_core::paths::{Paths, short_digest};
use jineng_package::{FileListing, Tree, archive, replace_file};
use jineng_skill::name;

/// How many versions of each skill are kept.
const MAX_VERSIONS: usize = 20;

/// A folder in `$JINENG_HOME` with one ZIP for each version, named after the time when it was replaced.
pub(super) struct SavedVersions(PathBuf);

impl SavedVersions {
    pub fn of(paths: &Paths, skill: &str, folder: &Path) -> Self {
        let digest = short_digest([folder.as_os_str().as_encoded_bytes()]);
        Self(paths.home.join("versions").join(format!("{}-{digest}", name::folder(skill))))
    }

    pub fn latest(&self) -> Result<Tree, Fault> {
        let path = self.oldest_first().pop();
        let path = path.ok_or_else(|| Fault::failed("no earlier version of this skill was kept", ""))?;
        Ok(FileListing::open(&path).and_then(|listing| listing.extract("")).map_err(Error::from)?.0)
    }

    /// Saves a version, deletes the oldest if there are too many, and returns the path of the new file.
    pub fn save(&self, files: &Tree) -> Result<PathBuf, Error> {
        let path = self.0.join(jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.6fZ.zip").to_string());
        replace_file(&path, &archive::pack(files)?)?;
        let _ = self.oldest_first().iter().rev().skip(MAX_VERSIONS).try_for_each(fs::remove_file);
        Ok(path)
    }

    fn oldest_first(&self) -> Vec<PathBuf> {
        let mut all = Vec::from_iter(fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path()));
        all.retain(|path| path.extension().is_some_and(|extension| extension == "zip"));
        all.sort();
        all
    }
}
