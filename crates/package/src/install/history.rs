//! The last few versions of each skill that this machine installed in one scope, with their files.
//!
//! They tell a user's edit from a version that the lock has since moved away from, and are what `rollback` restores.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::lockfile::Locked;
use crate::{Error, Listing, Tree, archive, replace_file};

const KEPT: usize = 3;
const VERSION: u32 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct History {
    version: u32,
    /// Oldest first.
    pub skills: BTreeMap<String, Vec<Locked>>,
    #[serde(skip)]
    folder: PathBuf,
}

impl History {
    /// Without one, jineng is only more careful: what differs from the lock counts as an edit.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let bytes = fs::read(folder.join("history.json")).unwrap_or_default();
        let file: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if file["version"].as_u64().is_some_and(|version| version > VERSION.into()) {
            let message = format!("a newer jineng wrote {}", folder.display());
            return Err(Error::new("lock_too_new", message, "upgrade jineng"));
        }
        Ok(Self { version: VERSION, folder: folder.into(), ..serde_json::from_value(file).unwrap_or_default() })
    }

    pub fn of(&self, name: &str) -> &[Locked] {
        self.skills.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn files(&self, version: &Locked) -> Option<Tree> {
        Some(Listing::open(&self.archive(version)).ok()?.extract("").ok()?.0)
    }

    pub fn remember(&mut self, name: &str, version: &Locked, tree: &Tree) -> Result<(), Error> {
        if self.of(name).last() == Some(version) {
            return Ok(());
        }
        replace_file(&self.archive(version), &archive::pack(tree)?)?;
        let versions = self.skills.entry(name.into()).or_default();
        versions.retain(|known| known.content_id() != version.content_id());
        versions.push(version.clone());
        versions.drain(..versions.len().saturating_sub(KEPT));
        self.write()
    }

    pub fn forget(&mut self, name: &str) -> Result<(), Error> {
        self.skills.remove(name).map_or(Ok(()), |_| self.write())
    }

    fn archive(&self, version: &Locked) -> PathBuf {
        self.folder.join(version.content_id() + ".zip")
    }

    fn write(&self) -> Result<(), Error> {
        replace_file(&self.folder.join("history.json"), serde_json::json!(self).to_string().as_bytes())?;
        let wanted: Vec<PathBuf> = self.skills.values().flatten().map(|version| self.archive(version)).collect();
        let all = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        all.filter(|path| path.extension().is_some_and(|ending| ending == "zip") && !wanted.contains(path))
            .for_each(|old| drop(fs::remove_file(old)));
        Ok(())
    }
}
