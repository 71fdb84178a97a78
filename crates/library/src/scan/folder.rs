//! Scans one folder for a skill and for the subfolders to visit next.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jineng_skill::Diagnostic;

use super::listing::{self, FolderListing, broken_link, is_entry_name, list};
use super::source;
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
    /// Reads the folder. `before` is the result of the previous scan, if the folder existed then.
    pub fn read(place: FolderLocation, before: Option<&Self>) -> Self {
        let mut folder = Self {
            place,
            subfolders: Vec::new(),
            links: Vec::new(),
            entry: None,
            linked_folder: None,
            waypoints: Vec::new(),
            diagnostics: Vec::new(),
        };
        let listing = match list(&folder.place.real) {
            Ok(listing) => listing,
            Err(error) => {
                let message = format!("the folder cannot be read: {error}");
                folder.diagnostics.push(Diagnostic::error(&folder.place.shown, 1, "unreadable", message));
                return folder;
            }
        };
        let is_skill = folder.read_skill(&listing, before.and_then(|before| before.entry.as_ref()));
        let skill = if is_skill { Some(Arc::from(&*folder.place.real)) } else { folder.place.skill.clone() };
        for (name, kind) in listing.iter().filter(|(name, kind)| !kind.is_file() && !is_skipped(name)) {
            let FolderLocation { shown, real, depth, .. } = &folder.place;
            let child = FolderLocation {
                shown: shown.join(name),
                real: real.join(name),
                depth: depth + 1,
                skill: skill.clone(),
            };
            if kind.is_dir() {
                folder.subfolders.push(child);
            } else if kind.is_symlink() {
                folder.waypoints.extend(waypoints(&child.real));
                if !is_entry_name(name) {
                    folder.follow(child);
                }
            }
        }
        folder
    }

    /// Returns whether the folder has an entry file, usable or not.
    fn read_skill(&mut self, listing: &FolderListing, before: Option<&Arc<SkillEntry>>) -> bool {
        let Some((name, kind)) = listing::entry_file(listing) else {
            if listing.iter().any(|(name, _)| name == "SKILL.rhai") {
                let message = "there is a script but no SKILL.md beside it; add one that says what the skill does";
                self.diagnostics.push(Diagnostic::error(&self.place.shown.join("SKILL.rhai"), 1, "no-entry", message));
            }
            return false;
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
            (Some(entry), _) => Some(Arc::new(entry)),
            (None, Some(before)) => {
                let message = "the last good version stays in use until this edit is fixed";
                self.diagnostics.push(Diagnostic::warning(&path, 1, "stale", message));
                Some(before.clone())
            }
            (None, None) => None,
        };
        true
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
        if link.skill.is_none() || list(&target).is_ok_and(|listing| listing::entry_file(&listing).is_some()) {
            self.links.push(FolderLocation { real: target, ..link });
        }
    }
}
