//! Discovery: walking roots for skills, and walking them again without re-reading what has not changed.

mod folder;
mod source;

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jineng_skill::Diagnostic;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::folder::is_skipped;
use self::folder::{Folder, Place};
use crate::Entry;

/// Real repositories go ten folders deep.
const MAX_DEPTH: usize = 32;
/// Of the folders inside one skill, the shallowest first. More than that is a build or a data set, which would use up
/// the system's watches. They are still searched, and a skill among them is watched.
const MAX_WATCHED: usize = 256;

/// Everything found under some roots.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Scan {
    /// The skills, in order of precedence: by root, then the shallowest, then by path.
    pub entries: Vec<Arc<Entry>>,
    /// What was repaired or skipped.
    pub diagnostics: Vec<Diagnostic>,
}

/// Walks roots, remembering each folder until it is told that the folder changed.
#[derive(Debug, Default)]
pub struct Scanner {
    /// By real path.
    folders: FxHashMap<OsString, Remembered>,
}

#[derive(Debug)]
struct Remembered {
    folder: Arc<Folder>,
    is_stale: bool,
    is_watched: bool,
}

impl Scanner {
    /// Finds the skills under absolute `roots`. A root that does not exist holds none.
    pub fn scan(&mut self, roots: &[PathBuf]) -> Scan {
        self.scan_observed(roots, &mut |_| {})
    }

    /// Calls `before_reading` with real paths before their content is read, so a watch on them misses nothing.
    pub(crate) fn scan_observed(&mut self, roots: &[PathBuf], before_reading: &mut dyn FnMut(&[&Path])) -> Scan {
        let previous = std::mem::take(&mut self.folders);
        let mut walk = Walk {
            previous,
            current: &mut self.folders,
            before_reading,
            inside: FxHashMap::default(),
            scan: Scan::default(),
        };
        for root in roots {
            walk.root(root);
        }
        walk.scan
    }

    /// Forgets whatever the creation, edit or removal of these real paths may have changed.
    pub(crate) fn invalidate(&mut self, changed: &FxHashSet<&OsStr>) {
        // Two levels up, because `agents/openai.yaml` belongs to the folder above its own.
        let holders = changed.iter().map(Path::new).flat_map(|path| {
            let levels = if path.parent().is_some_and(|parent| parent.ends_with("agents")) { 2 } else { 1 };
            upwards(path).skip(1).take(levels)
        });
        let holders: FxHashSet<_> = holders.collect();
        let is_touched =
            |real: &Path| holders.contains(real.as_os_str()) || upwards(real).any(|above| changed.contains(above));
        for Remembered { folder, is_stale, .. } in self.folders.values_mut() {
            *is_stale |= is_touched(&folder.place.real)
                || folder.linked_folder.as_deref().is_some_and(is_touched)
                || folder.waypoints.iter().any(|passed| changed.contains(passed.as_os_str()));
        }
    }

    /// Forgets where links lead.
    pub(crate) fn invalidate_links(&mut self) {
        self.folders.values_mut().for_each(|known| known.is_stale |= !known.folder.waypoints.is_empty());
    }

    /// The real path of every folder of the last scan that is to be watched.
    pub(crate) fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.folders
            .values()
            .filter(|known| known.is_watched)
            .flat_map(|known| [&known.folder.place.real].into_iter().chain(&known.folder.linked_folder))
    }

    /// What decides where the links of the last scan lead.
    pub(crate) fn waypoints(&self) -> impl Iterator<Item = &PathBuf> {
        self.folders.values().flat_map(|known| &known.folder.waypoints)
    }
}

/// A real path and each folder above it, as the plain text that sets of folders are keyed by.
pub(crate) fn upwards(path: &Path) -> impl Iterator<Item = &OsStr> {
    path.ancestors().map(Path::as_os_str)
}

struct Walk<'a> {
    previous: FxHashMap<OsString, Remembered>,
    current: &'a mut FxHashMap<OsString, Remembered>,
    before_reading: &'a mut dyn FnMut(&[&Path]),
    /// How many folders have been met inside each skill.
    inside: FxHashMap<Arc<Path>, usize>,
    scan: Scan,
}

impl Walk<'_> {
    fn root(&mut self, root: &Path) {
        let real = match dunce::canonicalize(root) {
            Ok(real) => real,
            Err(_) if !root.is_symlink() => return,
            Err(error) => return self.scan.diagnostics.push(folder::broken_link(root, &error)),
        };
        // Links wait until real folders are done, so a skill reachable both ways is listed at its real place.
        let mut trees = VecDeque::from([Place { shown: root.to_owned(), real, depth: 0, skill: None }]);
        let mut found = Vec::new();
        while let Some(top) = trees.pop_front() {
            let mut level = vec![top];
            while !level.is_empty() {
                let folders = self.level(level);
                level = folders.iter().flat_map(|folder| folder.subfolders.iter().cloned()).collect();
                trees.extend(folders.iter().flat_map(|folder| folder.links.iter().cloned()));
                self.scan.diagnostics.extend(folders.iter().flat_map(|folder| folder.diagnostics.iter().cloned()));
                found.extend(folders.into_iter().filter(|folder| folder.entry.is_some()));
            }
        }
        // A stable sort: levels are already in order of path.
        found.sort_by_key(|folder| (folder.linked_folder.is_some(), folder.place.depth));
        self.scan.entries.extend(found.iter().filter_map(|folder| folder.entry.clone()));
    }

    fn level(&mut self, mut places: Vec<Place>) -> Vec<Arc<Folder>> {
        places.retain(|place| !self.current.contains_key(place.real.as_os_str()));
        for place in places.extract_if(.., |place| place.depth > MAX_DEPTH) {
            let message = format!("folders deeper than {MAX_DEPTH} are not searched; name this one as a root");
            self.scan.diagnostics.push(Diagnostic::warning(&place.shown, 1, "too-deep", message));
        }
        let mut has_room = |skill: &Arc<Path>| {
            let met = self.inside.entry(skill.clone()).or_default();
            *met += 1;
            *met <= MAX_WATCHED
        };
        let watched: Vec<bool> = places.iter().map(|place| place.skill.as_ref().is_none_or(&mut has_room)).collect();
        let previous = &self.previous;
        let fresh = |place: &Place| {
            previous.get(place.real.as_os_str()).filter(|known| !known.is_stale && known.folder.place == *place)
        };
        let unread: Vec<&Path> = (places.iter().zip(&watched))
            .filter(|(place, is_watched)| **is_watched && fresh(place).is_none())
            .map(|(place, _)| &*place.real)
            .collect();
        (self.before_reading)(&unread);
        let folders: Vec<Arc<Folder>> = (places.into_par_iter())
            .map(|place| match fresh(&place) {
                Some(known) => known.folder.clone(),
                None => {
                    let before = previous.get(place.real.as_os_str()).map(|known| &*known.folder);
                    Arc::new(Folder::read(place, before))
                }
            })
            .collect();
        self.current.extend(folders.iter().zip(watched).map(|(folder, is_watched)| {
            let is_watched = is_watched || folder.entry.is_some();
            (
                folder.place.real.clone().into_os_string(),
                Remembered { folder: folder.clone(), is_stale: false, is_watched },
            )
        }));
        folders
    }
}
