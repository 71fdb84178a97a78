//! The library at one moment. It is never changed, only replaced.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use jineng_skill::{Diagnostic, name};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::router::Router;
use crate::{Caller, Entry, Namespace, Scan, Selection};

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
    /// In order of precedence. A shadowed skill of a namespace is here under its qualified name.
    active: Vec<Arc<Entry>>,
    /// The position in `all` of the first skill with each name.
    by_key: FxHashMap<String, usize>,
    /// The skills of the namespaces, by the key of `PREFIX:NAME`.
    qualified: FxHashMap<String, (Arc<Entry>, Status)>,
    namespaces: Vec<Namespace>,
    diagnostics: Vec<Diagnostic>,
    router: OnceLock<Router>,
    /// The position of each active skill, by its address.
    positions: OnceLock<FxHashMap<usize, usize>>,
    /// The folders of skills that are not in this snapshot, and must not be read through one that is.
    withheld: Vec<PathBuf>,
    /// Where parts of the index are kept between processes.
    cache: Option<PathBuf>,
}

impl Snapshot {
    /// Of skills that share a name the first wins; those named in `disabled` are switched off.
    pub fn new(scan: Scan, disabled: &[String]) -> Self {
        Self::with_namespaces(scan, disabled, Vec::new())
    }

    /// The library that a scan of the selection's roots gave.
    pub fn of(mut scan: Scan, selection: &Selection) -> Self {
        let built_in = selection.namespaces.iter().find(|namespace| namespace.is_built_in);
        let at = built_in.and_then(|namespace| scan.entries.iter().position(|entry| namespace.holds(entry)));
        let at = at.unwrap_or(scan.entries.len());
        scan.entries.splice(at..at, selection.fixed.entries.iter().cloned());
        scan.diagnostics.extend(selection.fixed.diagnostics.iter().cloned());
        let snapshot = Self::with_namespaces(scan, &selection.disabled, selection.namespaces.clone());
        Self { cache: selection.cache.clone(), ..snapshot }
    }

    fn with_namespaces(scan: Scan, disabled: &[String], namespaces: Vec<Namespace>) -> Self {
        let disabled: FxHashSet<String> = disabled.iter().map(|written| name::key(written)).collect();
        let mut snapshot = Self { diagnostics: scan.diagnostics, namespaces, ..Self::default() };
        snapshot.by_key.reserve(scan.entries.len());
        for entry in scan.entries {
            let first = *snapshot.by_key.entry(entry.key.clone()).or_insert(snapshot.all.len());
            let prefix = snapshot.namespace_of(&entry).map(|namespace| namespace.prefix.clone());
            let qualified_key = prefix.as_ref().map(|prefix| name::key(&format!("{prefix}:{}", entry.key)));
            let is_disabled = [&entry.key].into_iter().chain(&qualified_key).any(|key| disabled.contains(key));
            let own_status = if is_disabled { Status::Disabled } else { Status::Active };
            let qualified_key = qualified_key.filter(|key| !snapshot.qualified.contains_key(key));
            let Some((winner, _)) = snapshot.all.get(first) else {
                snapshot.active.extend((!is_disabled).then(|| entry.clone()));
                snapshot.qualified.extend(qualified_key.map(|key| (key, (entry.clone(), own_status))));
                snapshot.all.push((entry, own_status));
                continue;
            };
            let renamed = prefix.filter(|_| qualified_key.is_some()).map(|prefix| Arc::new(entry.qualified(&prefix)));
            let way_out = match &renamed {
                Some(renamed) => format!("this one goes by `{}`", renamed.skill.name),
                None => "rename or remove one".into(),
            };
            let message = format!("`{}` is shadowed by {}; {way_out}", entry.skill.name, winner.path.display());
            snapshot.diagnostics.push(Diagnostic::warning(&entry.path, 1, "shadowed", message));
            // A mere copy of the winner is not worth offering a second time.
            let is_offered = !is_disabled && winner.fingerprint != entry.fingerprint;
            snapshot.active.extend(renamed.clone().filter(|_| is_offered));
            snapshot.qualified.extend(qualified_key.zip(renamed.map(|renamed| (renamed, own_status))));
            snapshot.all.push((entry, Status::Shadowed));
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

    /// The skill that answers to this name or `PREFIX:NAME`, which may be disabled.
    pub fn get(&self, name: &str) -> Option<&(Arc<Entry>, Status)> {
        let key = name::key(name);
        // A qualified name comes first, so that no other skill can take it by calling itself that.
        self.qualified.get(&key).or_else(|| self.by_key.get(&key).map(|&at| &self.all[at]))
    }

    /// The plugin that the skill came with, or the built-in skills.
    pub fn namespace_of(&self, entry: &Entry) -> Option<&Namespace> {
        self.namespaces.iter().find(|namespace| namespace.holds(entry))
    }

    /// Whether it is a built-in skill, which must not take the place of one of the user's own.
    pub(crate) fn gives_way(&self, entry: &Entry) -> bool {
        let built_in = self.namespaces.iter().find(|namespace| namespace.is_built_in && namespace.holds(entry));
        built_in.is_some_and(|namespace| !namespace.adopted.contains(&entry.key))
    }

    /// Where the skill of this name is among the active ones.
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        let positions = self.positions.get_or_init(|| {
            self.active.iter().enumerate().map(|(at, entry)| (Arc::as_ptr(entry) as usize, at)).collect()
        });
        positions.get(&(Arc::as_ptr(&self.get(name)?.0) as usize)).copied()
    }

    /// The folders inside `entry` that `caller` must not read through it: nested skills that models may not use.
    pub fn closed_within(&self, skill: &Path, caller: Caller) -> Vec<PathBuf> {
        let is_closed = |nested: &Entry, status: Status| status == Status::Disabled || !nested.is_open_to(caller);
        let folders = (self.all.iter())
            .filter(|(nested, status)| caller == Caller::Model && is_closed(nested, *status))
            .map(|(nested, _)| &nested.folder)
            .chain(&self.withheld)
            .filter_map(|folder| folder.strip_prefix(skill).ok())
            .filter(|relative| !relative.as_os_str().is_empty())
            .map(PathBuf::from);
        folders.collect()
    }

    /// Only the active skills of these names, with no trace of the others.
    pub fn only(&self, names: &[String]) -> Self {
        let named = names.iter().filter_map(|name| self.get(name)).filter(|(_, status)| *status == Status::Active);
        let mut entries = Vec::from_iter(named.map(|(entry, _)| entry.clone()));
        entries.sort_by_cached_key(|entry| (self.position(&entry.key), entry.key.clone()));
        entries.dedup();
        let paths: FxHashSet<&Path> = entries.iter().map(|entry| &*entry.path).collect();
        let folders: FxHashSet<&Path> = entries.iter().map(|entry| &*entry.folder).collect();
        let others = self.all.iter().filter(|(entry, _)| !paths.contains(&*entry.path)).map(|(entry, _)| &entry.folder);
        let withheld =
            others.filter(|folder| folder.ancestors().skip(1).any(|above| folders.contains(above))).cloned().collect();
        let scan = Scan { entries, diagnostics: Vec::new() };
        Self { withheld, ..Self::with_namespaces(scan, &[], self.namespaces.clone()) }
    }

    /// Builds the search index now, so that no request has to wait for it. What has not changed is shared with `previous`.
    pub fn warm(&self, previous: Option<&Self>) {
        let previous = previous.and_then(|previous| previous.router.get());
        self.router.get_or_init(|| Router::new(&self.active, previous, self.cache.as_deref()));
    }

    /// Whether a search can be answered without building the index first.
    pub fn is_warm(&self) -> bool {
        self.router.get().is_some()
    }

    pub(crate) fn router(&self) -> &Router {
        self.router.get_or_init(|| Router::new(&self.active, None, self.cache.as_deref()))
    }
}
