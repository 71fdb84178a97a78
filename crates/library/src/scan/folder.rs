//! Scans one folder for a skill and for the subfolders to visit next.

use std::cell::LazyCell;
use std::ffi::OsStr;
use std::fs::FileType;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jineng_skill::Diagnostic;

use super::listing::{self, FolderListing, broken_link, is_entry_name, is_loose_skill, is_misnamed_entry, list};
use super::source;
use super::spill::Spill;
use crate::entry::SkillEntry;
use crate::skipped::is_skipped;
use crate::waypoints::waypoints;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct FolderLocation {
    /// The path under the root as the user wrote it, with links not resolved. Diagnostics show this path.
    pub shown: PathBuf,
    /// The path with every link resolved.
    pub real: PathBuf,
    pub depth: usize,
    /// The resolved path of the nearest skill folder above this folder.
    pub skill: Option<Arc<Path>>,
}

impl FolderLocation {
    /// Returns the locations of these entries of the folder. `is_skill` says whether the folder has an entry file.
    pub fn children<'a>(&self, names: impl Iterator<Item = &'a OsStr>, is_skill: bool) -> impl Iterator<Item = Self> {
        let skill = LazyCell::new(move || if is_skill { Some(Arc::from(&*self.real)) } else { self.skill.clone() });
        names.map(move |name| Self {
            shown: self.shown.join(name),
            real: self.real.join(name),
            depth: self.depth + 1,
            skill: skill.clone(),
        })
    }
}

#[derive(Debug)]
pub(super) struct ScannedFolder {
    pub place: FolderLocation,
    pub subfolders: Vec<FolderLocation>,
    pub links: Vec<FolderLocation>,
    pub entry: Option<Arc<SkillEntry>>,
    /// If the entry file is a link, the folder that holds its target.
    pub linked_folder: Option<PathBuf>,
    /// The paths that decide where this folder's links lead. See [`waypoints`].
    pub waypoints: Vec<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
}

impl ScannedFolder {
    pub fn empty(place: FolderLocation) -> Self {
        Self {
            place,
            subfolders: Vec::new(),
            links: Vec::new(),
            entry: None,
            linked_folder: None,
            waypoints: Vec::new(),
            diagnostics: Vec::new(),
        }
    }

    /// Reads the folder. `before` is the result of the previous scan, if the folder existed then. It also returns the
    /// relative paths of the files that define the folder's skill, starting with the entry file.
    pub fn read(place: FolderLocation, before: Option<&Self>, spill: &Spill<'_>) -> (Self, Vec<PathBuf>) {
        let mut folder = Self::empty(place);
        let listing = match list(&folder.place.real) {
            Ok(listing) => listing,
            Err(error) => {
                let message = format!("the folder cannot be read: {error}");
                folder.diagnostics.push(Diagnostic::error(&folder.place.shown, 1, "unreadable", message));
                return (folder, Vec::new());
            }
        };
        let files = folder.read_skill(&listing, before.and_then(|before| before.entry.as_ref()), spill);
        let children = |is_wanted: fn(&FileType) -> bool| {
            let wanted = listing.iter().filter(|(name, kind)| is_wanted(kind) && !is_skipped(name));
            Vec::from_iter(folder.place.children(wanted.map(|(name, _)| &**name), !files.is_empty()))
        };
        let links = children(FileType::is_symlink);
        folder.subfolders = children(FileType::is_dir);
        for link in links {
            folder.waypoints.extend(waypoints(&link.real));
            if !link.real.file_name().is_some_and(is_entry_name) {
                folder.follow(link);
            }
        }
        (folder, files)
    }

    /// Returns the files that define the skill, usable or not. There are none if the folder has no entry file.
    fn read_skill(
        &mut self,
        listing: &FolderListing,
        before: Option<&Arc<SkillEntry>>,
        spill: &Spill<'_>,
    ) -> Vec<PathBuf> {
        let Some((name, kind)) = listing::entry_file(listing) else {
            if listing.iter().any(|(name, _)| name == "SKILL.rhai") {
                let message = "there is a script but no SKILL.md beside it; add one that says what the skill does";
                self.diagnostics.push(Diagnostic::error(&self.place.shown.join("SKILL.rhai"), 1, "no-entry", message));
            }
            for (name, kind) in listing.iter().filter(|_| self.place.skill.is_none()) {
                let way_out = if is_misnamed_entry(name) {
                    "rename it to SKILL.md"
                } else if self.place.depth == 0 && kind.is_file() && is_loose_skill(&self.place.real.join(name)) {
                    "move it into a folder of its own, as SKILL.md"
                } else {
                    continue;
                };
                let message = format!("this file is not loaded; if it is a skill, {way_out}");
                self.diagnostics.push(Diagnostic::warning(&self.place.shown.join(name), 1, "entry-misnamed", message));
            }
            return Vec::new();
        };
        let path = self.place.shown.join(name);
        let read = source::read(&path, &self.place.real.join(name), *kind, listing);
        self.linked_folder = read.linked_folder;
        self.diagnostics = read.diagnostics;
        for (other, _) in listing.iter().filter(|(other, _)| is_entry_name(other) && other != name) {
            let message =
                format!("`{}` in the same folder is used instead; remove one of the two files", name.display());
            self.diagnostics.push(Diagnostic::warning(&self.place.shown.join(other), 1, "shadowed", message));
        }
        self.entry = match (read.entry, before) {
            (Some(entry), Some(before)) if entry == **before => Some(before.clone()),
            (Some(mut entry), _) => {
                spill.take(&mut entry.skill);
                Some(Arc::new(entry))
            }
            (None, Some(before)) => {
                let message = "the last good version stays in use until this edit is fixed";
                self.diagnostics.push(Diagnostic::warning(&path, 1, "stale", message));
                Some(before.clone())
            }
            (None, None) => None,
        };
        [name.into()].into_iter().chain(read.sidecars).collect()
    }

    fn follow(&mut self, link: FolderLocation) {
        let target = match dunce::canonicalize(&link.real) {
            Ok(target) => target,
            Err(error) => return self.diagnostics.push(broken_link(&link.shown, &error)),
        };
        if !target.is_dir() {
            return;
        }
        if self.place.real.starts_with(&target) {
            let message = "the link leads to one of its own parent folders, so it is not followed";
            return self.diagnostics.push(Diagnostic::warning(&link.shown, 1, "link-loop", message));
        }
        // A skill may link to any amount of data. Inside a skill, a link is therefore followed only if it leads
        // directly to another skill.
        if link.skill.is_none() || listing::is_skill_folder(&target) {
            self.links.push(FolderLocation { real: target, ..link });
        }
    }
}
