//! The last few versions of each skill that this machine installed in one location, with their files.
//!
//! These versions are needed to distinguish a user's edit from an earlier version that the lock file no longer names.
//! They are also what `rollback` restores. The history also records each change while it is in progress, so that
//! repeating a killed command finishes the change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use jineng_text::ErrorCode;
use serde::{Deserialize, Serialize};

use crate::archive;
use crate::draft::replace_file;
use crate::error::Error;
use crate::listing::FileListing;
use crate::lockfile::Locked;
use crate::tree::Tree;

const MAX_VERSIONS: usize = 3;
const VERSION: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct InstallHistory {
    version: u32,
    /// The versions of each skill, oldest first.
    pub skills: BTreeMap<String, Vec<Locked>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unfinished: BTreeMap<String, UnfinishedChange>,
    /// The skills that `remove` has uninstalled. This distinguishes a repeated command from a misspelled name.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub removed: BTreeSet<String>,
    #[serde(skip)]
    folder: PathBuf,
}

/// The facts about a change in progress that cannot be worked out from the folder and the lock file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct UnfinishedChange {
    /// A different skill is replacing the one in the folder.
    pub ends_grants: bool,
    /// The skill is being uninstalled, with its storage and schedules.
    pub is_removal: bool,
    /// The newest version in the history is the one that a rollback returns to.
    pub is_rollback: bool,
}

impl InstallHistory {
    /// Reads the history. A missing or damaged history counts as empty. That only makes jineng more careful, because
    /// every difference from the lock file then counts as a user's edit.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let bytes = fs::read(folder.join("history.json")).unwrap_or_default();
        let file: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if file["version"].as_u64().is_some_and(|version| version > VERSION.into()) {
            let message = format!("a newer jineng wrote {}", folder.display());
            return Err(Error::new(ErrorCode::LockTooNew, message, "upgrade jineng"));
        }
        Ok(Self { version: VERSION, folder: folder.into(), ..serde_json::from_value(file).unwrap_or_default() })
    }

    pub fn of(&self, name: &str) -> &[Locked] {
        self.skills.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn files(&self, version: &Locked) -> Option<Tree> {
        Some(FileListing::open(&self.archive(version)).ok()?.extract("").ok()?.0)
    }

    pub fn unfinished(&self, name: &str) -> UnfinishedChange {
        self.unfinished.get(name).copied().unwrap_or_default()
    }

    /// Records a change before it is made, together with the version that it installs.
    pub fn begin(&mut self, name: &str, change: UnfinishedChange, new: Option<(&Locked, &Tree)>) -> Result<(), Error> {
        let mut next = self.clone();
        next.set_unfinished(name, change);
        next.removed.remove(name);
        if let Some((version, tree)) = new.filter(|(version, _)| self.of(name).last() != Some(version)) {
            replace_file(&self.archive(version), &archive::pack(tree)?)?;
            let versions = next.skills.entry(name.into()).or_default();
            versions.retain(|known| known.content_id() != version.content_id());
            versions.push(version.clone());
            versions.drain(..versions.len().saturating_sub(MAX_VERSIONS));
        }
        self.replace(next)
    }

    /// Records that a change is complete. If `is_gone` is true, the skill's versions are deleted from the history.
    pub fn finish(&mut self, name: &str, is_gone: bool) -> Result<(), Error> {
        let mut next = self.clone();
        let change = self.unfinished(name);
        next.set_unfinished(name, UnfinishedChange { is_rollback: change.is_rollback, ..UnfinishedChange::default() });
        next.removed.extend(change.is_removal.then(|| name.into()));
        if is_gone {
            next.skills.remove(name);
        }
        // The archives are deleted first, because the command is not repeated once the history says that it is done.
        next.delete_unused_archives();
        self.replace(next)
    }

    /// Records that the whole command is complete, so that the next rollback of these skills counts as a new one.
    pub fn finish_rollbacks<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> Result<(), Error> {
        let mut next = self.clone();
        names.for_each(|name| {
            next.set_unfinished(name, UnfinishedChange { is_rollback: false, ..self.unfinished(name) })
        });
        self.replace(next)
    }

    /// Writes `next` to disk, and replaces `self` with it if that succeeds.
    pub fn replace(&mut self, next: Self) -> Result<(), Error> {
        if *self != next {
            replace_file(&self.folder.join("history.json"), serde_json::json!(next).to_string().as_bytes())?;
            *self = next;
        }
        Ok(())
    }

    fn set_unfinished(&mut self, name: &str, change: UnfinishedChange) {
        match change == UnfinishedChange::default() {
            true => self.unfinished.remove(name),
            false => self.unfinished.insert(name.into(), change),
        };
    }

    fn archive(&self, version: &Locked) -> PathBuf {
        self.folder.join(version.content_id() + ".zip")
    }

    fn delete_unused_archives(&self) {
        let wanted: BTreeSet<PathBuf> = self.skills.values().flatten().map(|version| self.archive(version)).collect();
        let all = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        all.filter(|path| path.extension().is_some_and(|ending| ending == "zip") && !wanted.contains(path))
            .for_each(|old| drop(fs::remove_file(old)));
    }
}
