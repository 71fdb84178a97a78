//! The state of the library at one moment. A snapshot never changes: a reload replaces it with a new one.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use jineng_skill::{Diagnostic, name};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::entry::{Caller, SkillEntry};
use crate::namespace::Namespace;
use crate::router::Router;
use crate::scan::ScanResult;
use crate::selection::Selection;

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

/// All the skills under a list of roots, with name conflicts resolved.
#[derive(Debug, Default)]
pub struct Snapshot {
    /// Every skill that loaded, in order of precedence.
    all: Vec<(Arc<SkillEntry>, Status)>,
    /// The skills in use, in order of precedence. A shadowed skill from a namespace appears under its qualified name.
    active: Vec<Arc<SkillEntry>>,
    /// The position in `all` of the first skill with each name.
    by_key: FxHashMap<String, usize>,
    /// The skills of the namespaces, by the key of `PREFIX:NAME`.
    qualified: FxHashMap<String, (Arc<SkillEntry>, Status)>,
    namespaces: Vec<Namespace>,
    diagnostics: Vec<Diagnostic>,
    router: OnceLock<Router>,
    /// The position of each active skill, keyed by the memory address of its entry.
    positions: OnceLock<FxHashMap<usize, usize>>,
    /// Folders that must not be readable through the skill that contains them, such as those of nested skills that
    /// were left out of this snapshot.
    withheld: Vec<PathBuf>,
    /// The folder in which index segments are cached between runs.
    cache: Option<PathBuf>,
}

impl Snapshot {
    /// Builds a snapshot from a scan. If skills share a name, the first is used. Skills named in `disabled` are
    /// switched off.
    pub fn new(scan: ScanResult, disabled: &[String]) -> Self {
        Self::with_namespaces(scan, disabled, Vec::new())
    }

    /// Builds a snapshot from a selection and a scan of its roots.
    pub fn of(mut scan: ScanResult, selection: &Selection) -> Self {
        let built_in = selection.namespaces.iter().find(|namespace| namespace.is_built_in);
        let at = built_in.and_then(|namespace| scan.entries.iter().position(|entry| namespace.contains(entry)));
        let at = at.unwrap_or(scan.entries.len());
        scan.entries.splice(at..at, selection.fixed.entries.iter().cloned());
        scan.diagnostics.extend(selection.fixed.diagnostics.iter().cloned());
        let snapshot = Self::with_namespaces(scan, &selection.disabled, selection.namespaces.clone());
        Self { cache: selection.cache.clone(), ..snapshot }
    }

    fn with_namespaces(scan: ScanResult, disabled: &[String], namespaces: Vec<Namespace>) -> Self {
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
            let advice = match &renamed {
                Some(renamed) => format!("this one is available as `{}`", renamed.skill.name),
                None => "rename or remove one of them".into(),
            };
            let message = format!("`{}` is shadowed by {}; {advice}", entry.skill.name, winner.path.display());
            snapshot.diagnostics.push(Diagnostic::warning(&entry.path, 1, "shadowed", message));
            // A skill that is only a copy of the one that shadows it is not offered a second time.
            let is_offered = !is_disabled && winner.fingerprint != entry.fingerprint;
            snapshot.active.extend(renamed.clone().filter(|_| is_offered));
            snapshot.qualified.extend(qualified_key.zip(renamed.map(|renamed| (renamed, own_status))));
            snapshot.all.push((entry, Status::Shadowed));
        }
        snapshot.diagnostics.sort();
        snapshot
    }

    /// Every skill that loaded, in order of precedence.
    pub fn all(&self) -> &[(Arc<SkillEntry>, Status)] {
        &self.all
    }

    /// The skills in use, in order of precedence.
    pub fn active(&self) -> &[Arc<SkillEntry>] {
        &self.active
    }

    /// Reports of what was repaired, skipped or shadowed, sorted by path.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Looks up a skill by `NAME` or `PREFIX:NAME`. The skill may be disabled.
    pub fn get(&self, name: &str) -> Option<&(Arc<SkillEntry>, Status)> {
        let key = name::key(name);
        // Qualified names are tried first, so that another skill cannot take one over by using it as its own name.
        self.qualified.get(&key).or_else(|| self.by_key.get(&key).map(|&at| &self.all[at]))
    }

    /// Returns the namespace of a skill that belongs to a plugin or is built in.
    pub fn namespace_of(&self, entry: &SkillEntry) -> Option<&Namespace> {
        self.namespaces.iter().find(|namespace| namespace.contains(entry))
    }

    /// Returns whether the skill is built in and not adopted by the user. Such a skill must not displace the user's
    /// own.
    pub fn yields_to_user_skills(&self, entry: &SkillEntry) -> bool {
        let built_in = self.namespaces.iter().find(|namespace| namespace.is_built_in && namespace.contains(entry));
        built_in.is_some_and(|namespace| !namespace.adopted.contains(&entry.key))
    }

    /// Returns the position of the named skill among the active skills.
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        let positions = self.positions.get_or_init(|| {
            self.active.iter().enumerate().map(|(at, entry)| (Arc::as_ptr(entry) as usize, at)).collect()
        });
        positions.get(&(Arc::as_ptr(&self.get(name)?.0) as usize)).copied()
    }

    /// Returns the subfolders of the folder `skill` that `caller` must not read, as relative paths. They hold nested
    /// skills that were left out of this snapshot or, if the caller is a model, that models may not use.
    pub fn closed_within(&self, skill: &Path, caller: Caller) -> Vec<PathBuf> {
        let is_closed = |nested: &SkillEntry, status: Status| status == Status::Disabled || !nested.is_open_to(caller);
        let folders = (self.all.iter())
            .filter(|(nested, status)| caller == Caller::Model && is_closed(nested, *status))
            .map(|(nested, _)| &nested.folder)
            .chain(&self.withheld)
            .filter_map(|folder| folder.strip_prefix(skill).ok())
            .filter(|relative| !relative.as_os_str().is_empty())
            .map(PathBuf::from);
        folders.collect()
    }

    /// Returns a snapshot that has only the named active skills, and reveals nothing about the others.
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
        let scan = ScanResult { entries, diagnostics: Vec::new() };
        Self { withheld, ..Self::with_namespaces(scan, &[], self.namespaces.clone()) }
    }

    /// Hides these real paths from every reader and script of the skills that contain them.
    #[must_use]
    pub fn withholding(mut self, folders: impl IntoIterator<Item = PathBuf>) -> Self {
        self.withheld.extend(folders);
        self
    }

    /// Builds the search index now, so that no request has to wait for it. Unchanged segments are shared with
    /// `previous`.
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
