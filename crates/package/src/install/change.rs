//! The report of what a step does to one skill.

use std::path::PathBuf;

use serde::Serialize;

use crate::error::Error;
use crate::lockfile::Locked;

/// What a step does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    /// It is as it should be.
    #[default]
    None,
    /// It was not there.
    Install,
    /// It moves to another version.
    Update,
    /// Its locked files are put back.
    Restore,
    /// It is uninstalled.
    Remove,
}

/// What a step does, or did, to one skill.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Change {
    /// Its folder's name.
    pub name: String,
    /// What happens.
    pub action: ChangeKind,
    /// Its folder.
    #[serde(serialize_with = "jineng_skill::serialize_path")]
    pub path: PathBuf,
    /// Where it comes from.
    pub source: String,
    /// The version before.
    pub from: Option<String>,
    /// The version after.
    pub to: Option<String>,
    /// What this version asks for and the one before did not.
    pub new_asks: Vec<String>,
    /// All that it asks for: permissions, `tool:NAME`, `has:rhai`, `has:scripts`, `has:hooks` and `unlimited`.
    pub asks: Vec<String>,
    /// Files that only the new version has.
    pub added: Vec<String>,
    /// Files that differ.
    pub changed: Vec<String>,
    /// Files that only the old version has.
    pub removed: Vec<String>,
    /// The user's edits that stand in the way.
    pub edits: Vec<String>,
    /// Files that the user or the skill added. They stay.
    pub kept: Vec<String>,
    /// Where the edits were saved.
    pub backup: Option<String>,
    /// The folder now holds another publisher's skill, or none, so what was granted to it must go.
    pub ends_grants: bool,
    /// The skill is uninstalled for good, so its storage and its schedules go too.
    pub ends_state: bool,
    /// Something for the user to know.
    pub note: Option<String>,
    /// Why it is not done.
    pub error: Option<Error>,
}

impl Change {
    pub(super) fn describe(&mut self, old: Option<&Locked>, new: Option<&Locked>) {
        self.source = new.or(old).map(|version| version.source.to_string()).unwrap_or_default();
        self.from = old.map(Locked::label);
        self.to = new.map(Locked::label);
        let Some(new) = new else { return };
        self.asks = new.asks.iter().map(|ask| jineng_text::one_line(ask)).collect();
        self.new_asks = self.asks.iter().filter(|ask| old.is_none_or(|old| !old.asks.contains(ask))).cloned().collect();
        let Some(old) = old else { return };
        let only_in =
            |a: &Locked, b: &Locked| a.files.keys().filter(|path| !b.files.contains_key(*path)).cloned().collect();
        self.added = only_in(new, old);
        self.removed = only_in(old, new);
        let differs = |path: &String| {
            old.files.get(path).is_some_and(|hash| {
                *hash != new.files[path] || old.executable.contains(path) != new.executable.contains(path)
            })
        };
        self.changed = new.files.keys().filter(|path| differs(path)).cloned().collect();
    }
}
