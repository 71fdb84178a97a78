//! Discovers skills by walking root folders. A repeated scan reads only the folders that have changed.

mod folder;
mod listing;
mod records;
mod source;
mod spill;
mod stamp;

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jineng_skill::Diagnostic;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::folder::{FolderLocation, ScannedFolder};
pub use self::listing::is_skill_folder;
use self::records::RootRecords;
use self::spill::Spill;
use crate::disk_cache::DiskCache;
use crate::entry::SkillEntry;

/// The deepest level that is searched. Real repositories nest skills up to ten folders deep.
const MAX_DEPTH: usize = 32;
/// The number of folders inside one skill that are watched, shallowest first. A skill with more probably holds build
/// output or a data set, which would use up the system's file watches. The other folders are still searched, and any
/// skill among them is watched.
const MAX_WATCHED: usize = 256;

/// The skills and diagnostics found under a list of roots.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct ScanResult {
    /// The skills, in order of precedence: by root, then the shallowest, then by path.
    pub entries: Vec<Arc<SkillEntry>>,
    /// Reports of what was repaired or skipped.
    pub diagnostics: Vec<Diagnostic>,
}

/// What the skills of a scan are used for, which decides how much of them is read and held in memory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ScanPurpose {
    /// Anything.
    #[default]
    General,
    /// Anything, in a process that stays for long, perhaps beside many like it.
    Resident,
    /// Only search and the catalog, in a process that ends soon. Unchanged folders are not read, so the text of a skill
    /// is lost if its file is edited after the scan.
    Search,
}

impl ScanPurpose {
    /// Returns how many bytes of the skills' texts one scan keeps in memory.
    fn text_allowance(self) -> usize {
        if self == Self::Resident { 1 << 20 } else { 48 << 20 }
    }
}

/// Walks roots, remembering each folder until it is told that the folder changed.
#[derive(Debug, Default)]
pub struct Scanner {
    /// The folders of the last scan, keyed by their real path, which is the path with all links resolved.
    folders: FxHashMap<OsString, CachedFolder>,
    purpose: ScanPurpose,
    /// The folder for records and for texts that do not stay in memory.
    cache: Option<PathBuf>,
}

#[derive(Debug)]
struct CachedFolder {
    folder: Arc<ScannedFolder>,
    is_stale: bool,
    is_watched: bool,
}

impl Scanner {
    /// Returns a scanner that may keep files in the folder `cache`. The default scanner writes nothing.
    pub fn new(purpose: ScanPurpose, cache: Option<PathBuf>) -> Self {
        Self { folders: FxHashMap::default(), purpose, cache }
    }

    /// Finds the skills under `roots`, which must be absolute. A root that does not exist is treated as empty.
    pub fn scan(&mut self, roots: &[PathBuf]) -> ScanResult {
        self.scan_observed(roots, &mut |_| {})
    }

    /// Like [`Self::scan`], but calls `before_reading` with the real paths of folders before it reads them. A watch
    /// that is set up in that call misses no change.
    pub(crate) fn scan_observed(&mut self, roots: &[PathBuf], before_reading: &mut dyn FnMut(&[&Path])) -> ScanResult {
        let previous = std::mem::take(&mut self.folders);
        let mut walk = Walk {
            previous,
            current: &mut self.folders,
            before_reading,
            spill: Spill::new(self.cache.as_deref(), self.purpose.text_allowance()),
            records: self.cache.as_deref().filter(|_| self.purpose == ScanPurpose::Search).map(DiskCache),
            folders_per_skill: FxHashMap::default(),
            scan: ScanResult::default(),
        };
        for root in roots {
            walk.root(root);
        }
        walk.scan
    }

    /// Marks as stale every folder that the creation, edit or removal of these real paths may have affected.
    pub(crate) fn invalidate(&mut self, changed: &FxHashSet<&OsStr>) {
        // A change in `agents/` affects two levels, because `agents/openai.yaml` belongs to the skill above it.
        let parents = changed.iter().map(Path::new).flat_map(|path| {
            let levels = if path.parent().is_some_and(|parent| parent.ends_with("agents")) { 2 } else { 1 };
            path_and_ancestors(path).skip(1).take(levels)
        });
        let parents: FxHashSet<_> = parents.collect();
        let is_affected = |real: &Path| {
            parents.contains(real.as_os_str()) || path_and_ancestors(real).any(|above| changed.contains(above))
        };
        for CachedFolder { folder, is_stale, .. } in self.folders.values_mut() {
            *is_stale |= is_affected(&folder.place.real)
                || folder.linked_folder.as_deref().is_some_and(is_affected)
                || folder.waypoints.iter().any(|passed| changed.contains(passed.as_os_str()));
        }
    }

    /// Marks as stale every folder that contains links, so that the next scan resolves them again.
    pub(crate) fn invalidate_links(&mut self) {
        self.folders.values_mut().for_each(|known| known.is_stale |= !known.folder.waypoints.is_empty());
    }

    /// Returns the real paths of the folders from the last scan that should be watched.
    pub(crate) fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.folders
            .values()
            .filter(|known| known.is_watched)
            .flat_map(|known| [&known.folder.place.real].into_iter().chain(&known.folder.linked_folder))
    }

    /// Returns the paths that decide where the links of the last scan lead.
    pub(crate) fn waypoints(&self) -> impl Iterator<Item = &PathBuf> {
        self.folders.values().flat_map(|known| &known.folder.waypoints)
    }
}

/// Returns a real path and each folder above it as `OsStr`, which is the key type of the sets of folders.
pub(crate) fn path_and_ancestors(path: &Path) -> impl Iterator<Item = &OsStr> {
    path.ancestors().map(Path::as_os_str)
}

struct Walk<'a> {
    previous: FxHashMap<OsString, CachedFolder>,
    current: &'a mut FxHashMap<OsString, CachedFolder>,
    before_reading: &'a mut dyn FnMut(&[&Path]),
    spill: Spill<'a>,
    /// Where the records of earlier processes are, if they may be used.
    records: Option<DiskCache<'a>>,
    /// The number of folders seen so far inside each skill.
    folders_per_skill: FxHashMap<Arc<Path>, usize>,
    scan: ScanResult,
}

impl Walk<'_> {
    fn root(&mut self, root: &Path) {
        let real = match dunce::canonicalize(root) {
            Ok(real) => real,
            Err(_) if !root.is_symlink() => return,
            Err(error) => return self.scan.diagnostics.push(listing::broken_link(root, &error)),
        };
        let top = FolderLocation { shown: root.to_owned(), real, depth: 0, skill: None };
        RootRecords::around(self.records, &top, |records| self.tree(top.clone(), records));
    }

    fn tree(&mut self, top: FolderLocation, records: Option<&RootRecords<'_>>) {
        // Links are followed after all real folders, so a skill that is reachable both ways is listed under its real
        // path.
        let mut trees = VecDeque::from([top]);
        let mut found = Vec::new();
        while let Some(top) = trees.pop_front() {
            let mut level = vec![top];
            while !level.is_empty() {
                let folders = self.level(level, records);
                level = folders.iter().flat_map(|folder| folder.subfolders.iter().cloned()).collect();
                trees.extend(folders.iter().flat_map(|folder| folder.links.iter().cloned()));
                self.scan.diagnostics.extend(folders.iter().flat_map(|folder| folder.diagnostics.iter().cloned()));
                found.extend(folders.into_iter().filter(|folder| folder.entry.is_some()));
            }
        }
        // The sort must be stable, because each level is already ordered by path.
        found.sort_by_key(|folder| (folder.linked_folder.is_some(), folder.place.depth));
        self.scan.entries.extend(found.iter().filter_map(|folder| folder.entry.clone()));
    }

    fn level(&mut self, mut places: Vec<FolderLocation>, records: Option<&RootRecords<'_>>) -> Vec<Arc<ScannedFolder>> {
        places.retain(|place| !self.current.contains_key(place.real.as_os_str()));
        for place in places.extract_if(.., |place| place.depth > MAX_DEPTH) {
            let message = format!("folders deeper than {MAX_DEPTH} are not searched; name this one as a root");
            self.scan.diagnostics.push(Diagnostic::warning(&place.shown, 1, "too-deep", message));
        }
        let mut has_room = |skill: &Arc<Path>| {
            let count = self.folders_per_skill.entry(skill.clone()).or_default();
            *count += 1;
            *count <= MAX_WATCHED
        };
        let watched: Vec<bool> = places.iter().map(|place| place.skill.as_ref().is_none_or(&mut has_room)).collect();
        let previous = &self.previous;
        let spill = &self.spill;
        let fresh = |place: &FolderLocation| {
            previous.get(place.real.as_os_str()).filter(|known| !known.is_stale && known.folder.place == *place)
        };
        let unread: Vec<&Path> = (places.iter().zip(&watched))
            .filter(|(place, is_watched)| **is_watched && fresh(place).is_none())
            .map(|(place, _)| &*place.real)
            .collect();
        (self.before_reading)(&unread);
        let folders: Vec<Arc<ScannedFolder>> = (places.into_par_iter())
            .map(|place| match (fresh(&place), records) {
                (Some(known), _) => known.folder.clone(),
                (None, Some(records)) => Arc::new(records.restore_or_read(place, spill)),
                (None, None) => {
                    let before = previous.get(place.real.as_os_str()).map(|known| &*known.folder);
                    Arc::new(ScannedFolder::read(place, before, spill).0)
                }
            })
            .collect();
        self.current.extend(folders.iter().zip(watched).map(|(folder, is_watched)| {
            let is_watched = is_watched || folder.entry.is_some();
            (
                folder.place.real.clone().into_os_string(),
                CachedFolder { folder: folder.clone(), is_stale: false, is_watched },
            )
        }));
        folders
    }
}
