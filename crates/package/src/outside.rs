//! Makes a skill whole that refers to files outside its folder.
//!
//! Such a file is copied into the skill, below [`COPIES`], and the reference is rewritten, so that any client can follow it. A
//! reference to another skill is rewritten to where that skill is installed. What cannot be mended is reported.

use std::collections::{BTreeMap, BTreeSet};

use jineng_skill::lint;

use crate::candidates::is_entry_file;
use crate::error::Error;
use crate::gaps::lfs_pointers;
use crate::limits::{MAX_BYTES, MAX_FILES, too_large};
use crate::listing::{holds_credentials, is_within, join, parent};
use crate::mentions::{Mention, SkillPlace, is_markdown, is_script};
use crate::omission::Omission;
use crate::package::Package;
use crate::tree::{Tree, safe_path};

/// The folder in the skill that holds the copies, under the paths that they have in the source.
const COPIES: &str = "from-source";
/// A folder with more files than this is part of a project, and is not copied.
const MAX_FOLDER_FILES: usize = 200;

/// Returns the folder in the source of the skill that holds a path, and the name under which that skill is installed.
pub(crate) type OwnerLookup<'a> = &'a mut dyn FnMut(&str) -> Option<(String, String)>;

impl SkillPlace<'_> {
    /// Brings in what the skill refers to. If that would make it an invalid package, it stays as it is.
    pub fn make_whole(&self, package: &mut Package, owner_of: OwnerLookup<'_>) {
        let mut moved = BTreeMap::new();
        let mut missing = BTreeSet::new();
        // A skill that is not in the source is looked for, and reported, by its name.
        let linked = Vec::from_iter(package.skill.linked_siblings().map(|name| format!("../{name}/")));
        let is_by_name = |mention: &Mention<'_>| linked.iter().any(|start| mention.written.starts_with(start));
        for (file, content) in &package.tree.0 {
            for mention in self.mentions(file, str::from_utf8(&content.bytes).unwrap_or_default()) {
                let is_mended = match mention.target.as_deref().map(|target| (target, owner_of(target))) {
                    None => is_by_name(&mention) || !self.is_real(&mention, file),
                    Some((target, Some((owner, installed)))) => {
                        package.siblings.extend((owner != self.folder).then(|| owner.clone()));
                        let place = format!("../{installed}");
                        let is_valid = mention.written == new_path(&mention, target, &owner, &place);
                        if !is_valid && mention.can_be_rewritten {
                            moved.insert(owner.clone(), if owner == self.folder { String::new() } else { place });
                        }
                        is_valid || mention.can_be_rewritten
                    }
                    Some((target, None)) if is_within(self.folder, target) => true,
                    Some((target, None)) => {
                        mention.can_be_rewritten && self.plan_copy(target, &mut moved, &mut missing)
                    }
                };
                missing.extend((!is_mended).then(|| format!("{} (in {file})", mention.written)));
            }
        }
        let copies = Vec::from_iter(moved.iter().filter(|(_, to)| is_within(to, COPIES)).map(|(from, _)| from.clone()));
        let report = match self.apply_moves(package, moved) {
            Ok(()) => Omission::of_all("shared_files_copied", &copies, |list| {
                format!("it refers to files outside its folder, which are copied to {COPIES}/: {list}")
            }),
            Err(error) => Omission::of_all("shared_file_left_out", &copies, |list| {
                format!("it refers to {list}, which cannot be copied into it, because {}", error.message)
            }),
        };
        package.omissions.extend(report.into_iter().chain(Omission::of_all("shared_file_left_out", missing, |list| {
            let hint = match self.folder.is_empty() {
                true => "; the files come along only from a source that includes them, such as a folder higher up",
                false => "",
            };
            format!("these references will lead nowhere: {list}{hint}")
        })));
    }

    /// Copies the files and rewrites the references to them. If it fails, the package is unchanged.
    pub fn apply_moves(&self, package: &mut Package, moved: BTreeMap<String, String>) -> Result<(), Error> {
        if moved.is_empty() {
            return Ok(());
        }
        let mut tree = package.tree.clone();
        for (file, content) in &mut tree.0 {
            let Ok(text) = str::from_utf8(&content.bytes) else { continue };
            let mut rewritten = text.to_owned();
            for mention in self.mentions(file, text).iter().rev().filter(|mention| mention.can_be_rewritten) {
                let Some(target) = &mention.target else { continue };
                if let Some((from, to)) = moved.iter().rfind(|(from, _)| is_within(target, from)) {
                    rewritten.replace_range(mention.span.clone(), &new_path(mention, target, from, to));
                }
            }
            content.bytes = rewritten.into_bytes();
        }
        let mut copies = Tree::default();
        let mut bytes: u64 = tree.0.values().map(|file| file.bytes.len() as u64).sum();
        for (from, to) in moved.iter().filter(|(_, to)| is_within(to, COPIES)) {
            let files = match self.listing.items.contains_key(from) {
                true => vec![(to.clone(), self.listing.read(from)?)],
                false => Vec::from_iter(
                    self.listing.extract(from)?.0.0.into_iter().map(|(path, file)| (join(to, &path), file)),
                ),
            };
            for (path, file) in files {
                bytes += file.bytes.len() as u64;
                if holds_credentials(&path, &file) || tree.0.contains_key(&path) {
                    return Err(Error::package(format!("`{from}` may hold credentials, or its place is taken")));
                } else if bytes > MAX_BYTES || tree.0.len() + copies.0.len() >= MAX_FILES {
                    return Err(too_large(from));
                }
                copies.0.insert(safe_path(&path)?, file);
            }
        }
        let pointers = lfs_pointers(&copies);
        tree.0.extend(copies.0);
        tree.check_collisions()?;
        package.skill = tree.skill(&package.skill.name)?;
        package.omissions.extend(pointers);
        (package.tree, package.moved) = (tree, moved);
        Ok(())
    }

    /// Adds a file or folder to `moved`, with what it needs in turn. Returns whether it can be copied.
    fn plan_copy(&self, target: &str, moved: &mut BTreeMap<String, String>, missing: &mut BTreeSet<String>) -> bool {
        let is_small = |folder: &str| {
            let mut files = self.listing.below(folder).enumerate();
            !folder.is_empty() && files.all(|(count, file)| count < MAX_FOLDER_FILES && !is_entry_file(file))
        };
        let can_be_copied = |path: &str| match self.listing.read(path) {
            Ok(file) => !is_entry_file(path) && !holds_credentials(path, &file),
            Err(_) => !self.listing.items.contains_key(path) && is_small(path),
        };
        if !can_be_copied(target) {
            return false;
        }
        let mut pending = vec![target.to_owned()];
        while let Some(path) = pending.pop() {
            // A script may import the files beside it.
            let path = if is_script(&path) && is_small(parent(&path)) { parent(&path).to_owned() } else { path };
            if moved.insert(path.clone(), join(COPIES, &path)).is_some() {
                continue;
            }
            // The copies keep their places relative to each other, so the links between them need no rewriting.
            let is_folder = !self.listing.items.contains_key(&path);
            let files = self.listing.below(&path).map(|file| join(&path, file)).chain([path.clone()]);
            for file in files.filter(|file| is_markdown(file)) {
                let bytes = self.listing.read(&file).map(|file| file.bytes).unwrap_or_default();
                let text = String::from_utf8_lossy(&bytes);
                missing.extend(
                    text.contains("CLAUDE_PLUGIN_ROOT").then(|| format!("${{CLAUDE_PLUGIN_ROOT}} (in {file})")),
                );
                for link in lint::references(&text) {
                    let Some(next) = self.listing.existing(&join(parent(&file), &link.path)) else { continue };
                    let is_near = !parent(target).is_empty()
                        && is_within(&next, parent(target))
                        && !self.listing.is_in_skill(&next);
                    if is_folder && is_within(&next, &path) {
                        continue;
                    } else if is_near && moved.len() < MAX_FOLDER_FILES && can_be_copied(&next) {
                        pending.push(next);
                    } else {
                        missing.insert(format!("{} (in {file})", link.path));
                    }
                }
            }
        }
        true
    }

    /// Returns whether a path that the source lacks seems to be meant as a real file.
    fn is_real(&self, mention: &Mention<'_>, file: &str) -> bool {
        let is_on_disk = self.listing.folder.as_ref().is_some_and(|folder| folder.join(&mention.route).exists());
        is_on_disk || mention.is_reference && is_entry_file(file)
    }
}

/// Returns what a mention must say once `from`, which holds its target, is at `to`.
fn new_path(mention: &Mention<'_>, target: &str, from: &str, to: &str) -> String {
    let parts = [to, target[from.len()..].trim_start_matches('/')];
    let path = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("/");
    let ending = if mention.written.ends_with('/') { "/" } else { "" };
    format!("{}{}{ending}", mention.skill_folder, if path.is_empty() { ".".into() } else { path.replace(' ', "%20") })
}
