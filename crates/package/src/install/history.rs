//! The last few versions of each skill that this machine installed in one scope, with their files.
//!
//! They tell a user's edit from a version that the lock has since moved away from, and are what `rollback` restores.
//! The history also notes each change while it is under way, so that repeating a killed command finishes it.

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

const KEPT: usize = 3;
const VERSION: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct InstallHistory {
    version: u32,
    /// Oldest first.
    pub skills: BTreeMap<String, Vec<Locked>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unfinished: BTreeMap<String, UnfinishedChange>,
    /// The skills that `remove` has uninstalled, which tells a repeated command from a misspelt name.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub removed: BTreeSet<String>,
    #[serde(skip)]
    folder: PathBuf,
}

/// What cannot be told from the folder and the lock once a change has begun.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct UnfinishedChange {
    /// Another skill is taking the folder.
    pub ends_grants: bool,
    /// The skill is being uninstalled, with its storage and schedules.
    pub is_removal: bool,
    /// The newest version in the history is the one that a rollback returns to.
    pub is_rollback: bool,
}

impl InstallHistory {
    /// Without one, jineng is only more careful: what differs from the lock counts as an edit.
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

    /// Notes a change before it is made, with the version that it installs.
    pub fn begin(&mut self, name: &str, change: UnfinishedChange, new: Option<(&Locked, &Tree)>) -> Result<(), Error> {
        let mut next = self.clone();
        next.note(name, change);
        next.removed.remove(name);
        if let Some((version, tree)) = new.filter(|(version, _)| self.of(name).last() != Some(version)) {
            replace_file(&self.archive(version), &archive::pack(tree)?)?;
            let versions = next.skills.entry(name.into()).or_default();
            versions.retain(|known| known.content_id() != version.content_id());
            versions.push(version.clone());
            versions.drain(..versions.len().saturating_sub(KEPT));
        }
        self.replace(next)
    }

    /// Notes that a change has been made. A skill that `is_gone` is forgotten.
    pub fn finish(&mut self, name: &str, is_gone: bool) -> Result<(), Error> {
        let mut next = self.clone();
        let change = self.unfinished(name);
        next.note(name, UnfinishedChange { is_rollback: change.is_rollback, ..UnfinishedChange::default() });
        next.removed.extend(change.is_removal.then(|| name.into()));
        if is_gone {
            next.skills.remove(name);
        }
        // This comes first because the command is not repeated once the history says that it is done.
        next.delete_unused_archives();
        self.replace(next)
    }

    /// Notes that a whole command is done, so that the next rollback of these skills is a new one.
    pub fn finish_rollbacks<'a>(&mut self, names: impl Iterator<ListedItem = &'a str>) -> Result<(), Error> {
        let mut next = self.clone();
        names.for_each(|name| next.note(name, UnfinishedChange { is_rollback: false, ..self.unfinished(name) }));
        self.replace(next)
    }

    /// Becomes `next` once that is on disk.
    pub fn replace(&mut self, next: Self) -> Result<(), Error> {
        if *self != next {
            replace_file(&self.folder.join("history.json"), serde_json::json!(next).to_string().as_bytes())?;
            *self = next;
        }
        Ok(())
    }

    fn note(&mut self, name: &str, change: UnfinishedChange) {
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
