//! What a skill may reach outside its own folder: its plugin's shared files, its sibling skills, and the files that its
//! scripts have written.
//!
//! Another skill's files are always reached under that skill's own rules, whichever path leads to them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jineng_action::Surroundings;
use jineng_library::{Bundle, BundleError, HiddenPaths, SkillEntry, Snapshot, find_program, is_private};

use crate::knowledge::OWN_FOLDER;
use crate::learning::LOCAL_USER;
use crate::paths::{real_path, short_digest};
use crate::{Purpose, ReadSession};

/// The most sibling skills that one script is given.
const MAX_SIBLINGS: usize = 20;

impl ReadSession {
    /// Returns what the skill's scripts may use. A sibling is included if the skill's text or `mentions` names its folder.
    pub fn surroundings(&self, snapshot: &Snapshot, entry: &SkillEntry, mentions: &str) -> Surroundings {
        let plugin = self.shared_plugin_root(entry);
        let mut shared = Vec::from_iter(plugin.map(PathBuf::from));
        let mut hidden = Vec::from_iter(
            snapshot.closed_within(&entry.folder, self.caller).iter().map(|folder| entry.folder.join(folder)),
        );
        let mentioned: HashSet<&str> =
            [mentions, entry.skill.text()].into_iter().flat_map(possible_folder_names).collect();
        let is_mentioned =
            |other: &SkillEntry| mentioned.contains(&*other.folder.file_name().unwrap_or_default().to_string_lossy());
        let mut permitted = Vec::new();
        for other in self.neighbours(entry, plugin).iter().filter(|other| !entry.folder.starts_with(&other.folder)) {
            let is_in_plugin = plugin.is_some_and(|root| other.folder.starts_with(root));
            let is_wanted = is_in_plugin || shared.len() < MAX_SIBLINGS && is_mentioned(other);
            if is_wanted && self.may_use_files_of(snapshot, other) {
                shared.extend((!is_in_plugin).then(|| other.folder.clone()));
                // A script cannot be held to the rules that exclude single documents.
                hidden.push(other.folder.join(OWN_FOLDER));
                hidden.extend(
                    snapshot.closed_within(&other.folder, self.caller).iter().map(|folder| other.folder.join(folder)),
                );
                permitted.push(other.folder.clone());
            }
        }
        let of_plugin = plugin.into_iter().flat_map(skill_folders);
        hidden.extend(of_plugin.filter(|folder| {
            !permitted.contains(folder) && !entry.folder.starts_with(folder) && !folder.starts_with(&entry.folder)
        }));
        let credentials =
            shared.iter().flat_map(|folder| entries(folder)).filter(|path| path.file_name().is_some_and(is_private));
        hidden.extend(credentials.filter(|path| !path.starts_with(&entry.folder)));
        hidden.retain(|path| path.exists());
        let requires = &entry.skill.requires;
        // A path could name any of the user's executable files, so only a program's name counts.
        let programs = requires.bins.iter().chain(&requires.any_bins).filter(|name| !name.contains(['/', '\\']));
        Surroundings {
            shared,
            hidden,
            plugin_root: plugin_root(&entry.folder).into(),
            project: self.library.paths().project.clone(),
            programs: programs.filter_map(|name| find_program(name)).collect(),
            variables: requires.env.clone(),
            outputs: self.script_outputs(entry),
            keep_outputs: Duration::from_hours(24 * u64::from(self.library.config().run.keep_days.get())),
            environments: real_path(&self.library.paths().environments()),
        }
    }

    /// Opens the folder that holds an absolute path outside the skill. Returns it with the path relative to it.
    pub(crate) fn open_outside(
        &self,
        snapshot: &Snapshot,
        entry: &SkillEntry,
        path: &Path,
    ) -> Result<(Bundle, PathBuf), BundleError> {
        let within = |folder: &Path| path.strip_prefix(folder).map(PathBuf::from).map_err(|_| BundleError::Outside);
        let outputs = self.script_outputs(entry);
        if let Ok(relative) = within(&outputs) {
            return Ok((Bundle::open(&outputs, HiddenPaths::default())?, relative));
        }
        let plugin = self.shared_plugin_root(entry);
        let neighbours = self.neighbours(entry, plugin);
        let owners = neighbours.iter().filter(|other| path.starts_with(&other.folder));
        if let Some(owner) = owners.max_by_key(|other| other.folder.as_os_str().len()) {
            let bundle = self.may_use_files_of(snapshot, owner).then(|| self.bundle(snapshot, owner).ok()).flatten();
            return Ok((bundle.ok_or(BundleError::Outside)?, within(&owner.folder)?));
        }
        let root = plugin.ok_or(BundleError::Outside)?;
        let skills = skill_folders(root).filter_map(|folder| Some(folder.strip_prefix(root).ok()?.into()));
        Ok((Bundle::open(root, HiddenPaths::folders(skills.collect()))?, within(root)?))
    }

    /// Returns the folder for the files of this requester's runs. Another token's files are elsewhere.
    fn script_outputs(&self, entry: &SkillEntry) -> PathBuf {
        let name = match self.requester() {
            LOCAL_USER => "runs".into(),
            other => format!("runs-{}", short_digest([other.as_bytes()])),
        };
        real_path(&self.library.output_folder(&self.library.actor(entry)).join(name))
    }

    /// Returns the other skills in the same folder or plugin, including those that this session cannot see.
    fn neighbours(&self, entry: &SkillEntry, plugin: Option<&Path>) -> Vec<Arc<SkillEntry>> {
        let is_near = |folder: &Path| {
            folder.parent() == entry.folder.parent() || plugin.is_some_and(|root| folder.starts_with(root))
        };
        let library = self.library.snapshot();
        let all = library.all().iter().map(|(other, _)| other);
        all.filter(|other| is_near(&other.folder) && !other.folder.starts_with(&entry.folder)).cloned().collect()
    }

    fn may_use_files_of(&self, snapshot: &Snapshot, other: &SkillEntry) -> bool {
        let is_listed = snapshot.get(&other.key).is_some_and(|(found, _)| found.folder == other.folder);
        is_listed && self.resolve(snapshot, &other.key, Purpose::UseFiles).is_ok()
    }

    /// Returns the root of the skill's plugin, if it really is in one.
    ///
    /// The folder above `skills` may just as well be `~/.claude` or the user's project. So it needs a plugin's manifest, or must
    /// be where Claude Code installs plugins. A project's own `.claude/skills` is not part of a plugin that the project builds.
    fn shared_plugin_root<'a>(&self, entry: &'a SkillEntry) -> Option<&'a Path> {
        let paths = self.library.paths();
        let root = plugin_root(&entry.folder);
        let is_installed = paths.claude().is_some_and(|claude| {
            root.strip_prefix(real_path(&claude.join("plugins"))).is_ok_and(|below| below.iter().count() >= 2)
        });
        let below = entry.folder.strip_prefix(root).ok()?;
        let is_part =
            below.iter().next().is_some() && !below.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
        let holds_settings =
            paths.user_home.iter().chain([&paths.home]).any(|folder| real_path(folder).starts_with(root));
        // A plugin that the user is working on is part of the workspace, which needs a grant. The home folder never is one.
        let workspace = self.library.workspace();
        let can_be_workspace = !paths.user_home.as_ref().is_some_and(|home| real_path(home).starts_with(workspace));
        let is_in_workspace = workspace.starts_with(root) || can_be_workspace && root.starts_with(workspace);
        let has_manifest = root.join(".claude-plugin").is_dir();
        (is_part && !holds_settings && (is_installed || has_manifest && !is_in_workspace)).then_some(root)
    }
}

/// Returns the value of `${CLAUDE_PLUGIN_ROOT}` for a skill: the folder with a plugin manifest, or else the folder above
/// `skills`, or else the skill itself.
pub(super) fn plugin_root(skill: &Path) -> &Path {
    let marked = skill.ancestors().find(|folder| folder.join(".claude-plugin").is_dir());
    marked.or_else(|| skill.ancestors().find(|folder| folder.ends_with("skills"))?.parent()).unwrap_or(skill)
}

/// Returns each NAME that appears in the text as `/NAME/`, `/NAME"`, `"NAME"` or `'NAME'`.
fn possible_folder_names(text: &str) -> impl Iterator<Item = &str> {
    let before_each = |mark: char| text.rsplit(mark).skip(1);
    let between = |mark: char| text.split(mark).skip(1).take(before_each(mark).count().saturating_sub(1));
    let ends_of_paths = before_each('"').filter_map(|piece| Some(piece.rsplit_once('/')?.1));
    between('/').chain(between('"')).chain(between('\'')).chain(ends_of_paths)
}

/// Returns the folders of the skills in a plugin, whether or not they are in the library.
fn skill_folders(plugin: &Path) -> impl Iterator<Item = PathBuf> {
    let files =
        entries(plugin).filter(|path| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md")));
    files.filter_map(move |file| file.parent().filter(|folder| *folder != plugin).map(PathBuf::from))
}

/// Returns everything below a folder, without entering generated folders and those that hold credentials.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_searched = |entry: &ignore::DirEntry| {
        !["node_modules", ".venv", "target"].iter().any(|name| entry.file_name() == *name)
            && (entry.depth() == 1 || !entry.path().parent().and_then(Path::file_name).is_some_and(is_private))
    };
    let walk = ignore::WalkBuilder::new(folder).standard_filters(false).filter_entry(is_searched).build();
    walk.flatten().filter(|entry| entry.depth() > 0).map(ignore::DirEntry::into_path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_only_in_a_path_or_in_quotes() {
        let names = |text: &str| possible_folder_names(text).any(|name| name == "表单");
        assert!(["../表单/a.py", "cd \"../表单\"", "root / \"表单\"", "join(root, '表单')"].into_iter().all(names));
        assert!(!["表单", "表单/a/b", "a/b/表单", "\"a\" \"表单", "表单\" \"a\"", "/表单s/"].into_iter().any(names));
    }
}
