//! The report of what a step does to one skill.

use std::path::PathBuf;

use serde::Serialize;

use crate::error::Error;
use crate::lockfile::Locked;

/// The kind of change that a step makes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    /// The skill is already in the desired state.
    #[default]
    None,
    /// The skill is newly installed.
    Install,
    /// The skill is replaced with another version.
    Update,
    /// The files that the lock file lists are restored.
    Restore,
    /// The skill is uninstalled.
    Remove,
}

/// What a step does, or did, to one skill.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Change {
    /// The name of the skill's folder.
    pub name: String,
    /// The kind of change.
    pub action: ChangeKind,
    /// The path of the skill's folder.
    #[serde(serialize_with = "jineng_skill::serialize_path")]
    pub path: PathBuf,
    /// The source of the skill.
    pub source: String,
    /// The version before the change.
    pub from: Option<String>,
    /// The version after the change.
    pub to: Option<String>,
    /// The items of `asks` that the previous version did not have.
    pub new_asks: Vec<String>,
    /// Everything that the skill asks for: permissions, `tool:NAME`, `has:rhai`, `has:scripts`, `has:hooks` and
    /// `unlimited`.
    pub asks: Vec<String>,
    /// Files that only the new version has.
    pub added: Vec<String>,
    /// Files that differ between the two versions.
    pub changed: Vec<String>,
    /// Files that only the old version has.
    pub removed: Vec<String>,
    /// Files with local edits that the change would overwrite.
    pub edits: Vec<String>,
    /// Files that the user or the skill added. They are not deleted.
    pub kept: Vec<String>,
    /// Where the edits were saved.
    pub backup: Option<String>,
    /// Whether the folder's grants are revoked, because it now holds another publisher's skill or no skill.
    pub ends_grants: bool,
    /// Whether the skill's storage and schedules are deleted too, because it is permanently uninstalled.
    pub ends_state: bool,
    /// Extra information for the user, with a line for each note.
    pub note: Option<String>,
    /// The skills for which this one is installed, if the user did not ask for it.
    pub needed_by: Vec<String>,
    /// The reason why the change cannot be made, or was not made.
    pub error: Option<Error>,
}

impl Change {
    /// Adds a line to the note.
    pub fn add_note(&mut self, note: &str) {
        let note = jineng_text::one_line(note);
        self.note = Some(self.note.as_ref().map_or(note.clone(), |earlier| format!("{earlier}\n{note}")));
    }

    pub(super) fn describe(&mut self, old: Option<&Locked>, new: Option<&Locked>) {
        self.source = new.or(old).map(|version| version.source.to_string()).unwrap_or_default();
        self.from = old.map(Locked::label);
        self.to = new.map(Locked::label);
        let Some(new) = new else { return };
        self.needed_by = new.needed_by.iter().map(|name| jineng_text::one_line(name)).collect();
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
