//! The library at one moment. It is never changed, only replaced.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use jineng_skill::{Diagnostic, name};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::router::Router;
use crate::{Caller, Entry, Hidden, Scan};

/// Whether a skill that was found is in use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// In use.
    Active,
    /// A skill of the same name takes precedence.
    Shadowed,
    /// The user switched it off.
    Disabled,
}

/// Every skill under some roots, with precedence settled.
#[derive(Debug, Default)]
pub struct Snapshot {
    /// In order of precedence.
    all: Vec<(Arc<Entry>, Status)>,
    /// In order of precedence.
    active: Vec<Arc<Entry>>,
    /// The position in `all` of the first skill with each name.
    by_key: FxHashMap<String, usize>,
    diagnostics: Vec<Diagnostic>,
    router: OnceLock<Router>,
    /// The folders of skills that are not in this snapshot, and must not be read through one that is.
    withheld: Vec<PathBuf>,
    /// Where parts of the index are kept between processes.
    cache: Option<PathBuf>,
}

impl Snapshot {
    /// Of skills that share a name the first wins; those named in `disabled` are switched off.
    pub fn new(scan: Scan, disabled: &[String]) -> Self {
        let disabled: FxHashSet<String> = disabled.iter().map(|written| name::key(written)).collect();
        let mut snapshot = Self { diagnostics: scan.diagnostics, ..Self::default() };
        snapshot.by_key.reserve(scan.entries.len());
        for entry in scan.entries {
            let first = *snapshot.by_key.entry(entry.key.clone()).or_insert(snapshot.all.len());
            let status = if let Some((winner, _)) = snapshot.all.get(first) {
                let message =
                    format!("`{}` is shadowed by {}; rename or remove one", entry.skill.name, winner.path.display());
                snapshot.diagnostics.push(Diagnostic::warning(&entry.path, 1, "shadowed", message));
                Status::Shadowed
            } else if disabled.contains(&entry.key) {
                Status::Disabled
            } else {
                snapshot.active.push(entry.clone());
                Status::Active
            };
            snapshot.all.push((entry, status));
        }
        snapshot.diagnostics.sort();
        snapshot
    }

    /// Every skill that loaded, in order of precedence.
    pub fn all(&self) -> &[(Arc<Entry>, Status)] {
        &self.all
    }

    /// The skills in use, in order of precedence.
    pub fn active(&self) -> &[Arc<Entry>] {
        &self.active
    }

    /// What was repaired, skipped or shadowed, by path.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The skill that answers to this name, which may be disabled.
    pub fn get(&self, name: &str) -> Option<&(Arc<Entry>, Status)> {
        self.by_key.get(&name::key(name)).map(|&at| &self.all[at])
    }

    /// The folders inside `entry` that `caller` must not read through it: nested skills that models may not use.
    pub fn closed_within(&self, entry: &Entry, caller: Caller) -> Hidden {
        let is_closed = |nested: &Entry, status: Status| status == Status::Disabled || !nested.is_open_to(caller);
        let folders = (self.all.iter())
            .filter(|(nested, status)| caller == Caller::Model && is_closed(nested, *status))
            .map(|(nested, _)| &nested.folder)
            .chain(&self.withheld)
            .filter_map(|folder| folder.strip_prefix(&entry.folder).ok())
            .filter(|relative| !relative.as_os_str().is_empty())
            .map(PathBuf::from);
        Hidden::folders(folders.collect())
    }

    /// Only the active skills of these names, with no trace of the others.
    pub fn only(&self, names: &[String]) -> Self {
        let keys: FxHashSet<String> = names.iter().map(|written| name::key(written)).collect();
        let is_kept = |(entry, status): &&(Arc<Entry>, Status)| *status == Status::Active && keys.contains(&entry.key);
        let entries: Vec<Arc<Entry>> = self.all.iter().filter(is_kept).map(|(entry, _)| entry.clone()).collect();
        let folders: FxHashSet<&std::path::Path> = entries.iter().map(|entry| &*entry.folder).collect();
        let others = self.all.iter().filter(|listed| !is_kept(listed)).map(|(entry, _)| &entry.folder);
        let withheld =
            others.filter(|folder| folder.ancestors().skip(1).any(|above| folders.contains(above))).cloned().collect();
        Self { withheld, ..Self::new(Scan { entries, diagnostics: Vec::new() }, &[]) }
    }

    /// The same, keeping its index in this folder, which can always be deleted.
    pub fn cached_in(self, cache: Option<PathBuf>) -> Self {
        Self { cache, ..self }
    }

    /// Builds the search index now, so that no request has to wait for it. What has not changed is shared with `previous`.
    pub fn warm(&self, previous: Option<&Self>) {
        let previous = previous.and_then(|previous| previous.router.get());
        self.router.get_or_init(|| Router::new(&self.active, previous, self.cache.as_deref()));
    }

    pub(crate) fn router(&self) -> &Router {
        self.router.get_or_init(|| Router::new(&self.active, None, self.cache.as_deref()))
    }
}
