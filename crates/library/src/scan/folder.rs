//! What one folder holds: perhaps a skill, and the folders to walk next.

use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jineng_skill::Diagnostic;

use super::source::{self, is_entry_name};
use crate::Entry;

/// Version control, dependencies and archive litter: a skill in there is not the user's.
pub(crate) fn is_skipped(name: &OsStr) -> bool {
    [".git", "node_modules", "__MACOSX", "__pycache__", ".venv", ".jineng-draft-folder"]
        .iter()
        .any(|skipped| name == *skipped)
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Place {
    /// The path from the root as the user named it.
    pub shown: PathBuf,
    /// The path with every link resolved.
    pub real: PathBuf,
    pub depth: usize,
    /// The real folder of the nearest skill above it.
    pub skill: Option<Arc<Path>>,
}

/// A folder's entries, sorted by name.
pub(super) type Listing = [(OsString, FileType)];

#[derive(Debug)]
pub(super) struct Folder {
    pub place: Place,
    pub subfolders: Vec<Place>,
    pub links: Vec<Place>,
    pub entry: Option<Arc<Entry>>,
    /// The real folder of a linked entry file.
    pub linked_folder: Option<PathBuf>,
    /// What decides where the folder's links lead.
    pub waypoints: Vec<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Folder {
    /// Reads the folder. `before` is how it was last time, if it was there.
    pub fn read(place: Place, before: Option<&Self>) -> Self {
        let (subfolders, links, linked_folder, waypoints, diagnostics) = Default::default();
        let mut folder = Self { place, subfolders, links, entry: None, linked_folder, waypoints, diagnostics };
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
            let Place { shown, real, depth, .. } = &folder.place;
            let child =
                Place { shown: shown.join(name), real: real.join(name), depth: depth + 1, skill: skill.clone() };
            if kind.is_dir() {
                folder.subfolders.push(child);
            } else if kind.is_symlink() {
                folder.waypoints.extend(crate::waypoints::waypoints(&child.real));
                if !is_entry_name(name) {
                    folder.follow(child);
                }
            }
        }
        folder
    }

    /// Returns whether the folder has an entry file, usable or not.
    fn read_skill(&mut self, listing: &Listing, before: Option<&Arc<Entry>>) -> bool {
        let Some((name, kind)) = source::entry_file(listing) else {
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
            let message = format!("`{}` beside it is used instead; remove one", name.display());
            self.diagnostics.push(Diagnostic::warning(&self.place.shown.join(other), 1, "shadowed", message));
        }
        self.entry = match (read.entry, before) {
            (Some(entry), Some(before)) if entry == **before => Some(before.clone()),
            (Some(entry), _) => Some(Arc::new(entry)),
            (None, Some(before)) => {
                let message = "the last good version stays in use until this edit is mended";
                self.diagnostics.push(Diagnostic::warning(&path, 1, "stale", message));
                Some(before.clone())
            }
            (None, None) => None,
        };
        true
    }

    fn follow(&mut self, link: Place) {
        let target = match dunce::canonicalize(&link.real) {
            Ok(target) => target,
            Err(error) => return self.diagnostics.push(broken_link(&link.shown, &error)),
        };
        if !target.is_dir() {
            return;
        }
        if self.place.real.starts_with(&target) {
            let message = "the link leads to a folder that holds it, so it is not followed";
            return self.diagnostics.push(Diagnostic::warning(&link.shown, 1, "link-loop", message));
        }
        // A skill may link to any amount of data; only a link straight to another skill is worth following.
        if link.skill.is_none() || list(&target).is_ok_and(|listing| source::entry_file(&listing).is_some()) {
            self.links.push(Place { real: target, ..link });
        }
    }
}

pub(super) fn list(folder: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    let entries =
        fs::read_dir(folder)?.map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))));
    let mut listing = entries.collect::<io::Result<Vec<_>>>()?;
    listing.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(listing)
}

pub(super) fn broken_link(link: &Path, error: &io::Error) -> Diagnostic {
    let (code, cause) = match error.kind() {
        io::ErrorKind::NotFound => ("link-broken", "its target does not exist".to_owned()),
        io::ErrorKind::PermissionDenied => ("unreadable", error.to_string()),
        _ => ("link-loop", format!("it may be a loop: {error}")),
    };
    Diagnostic::warning(link, 1, code, format!("the link cannot be followed: {cause}; mend or remove it"))
}
