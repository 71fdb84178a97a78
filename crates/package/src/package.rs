//! One skill with all its files.

use std::collections::{BTreeMap, BTreeSet};

use jineng_skill::{META_FILES, Skill};

use crate::candidates::Candidate;
use crate::error::Error;
use crate::gaps::lfs_pointers;
use crate::listing::{FileListing, is_within};
use crate::omission::Omission;
use crate::tree::Tree;

/// A skill with all its files.
#[derive(Debug, Clone)]
pub struct Package {
    /// The parsed skill.
    pub skill: Skill,
    /// The skill's folder in the source.
    pub path: String,
    /// The skill's files.
    pub tree: Tree,
    /// The files that were left out because they hold credentials.
    pub left_out: Vec<String>,
    /// What else the skill lacks, or has only in part.
    pub omissions: Vec<Omission>,
    /// Where the paths that it refers to outside its folder are now: from a path in the source to one that is relative
    /// to the skill.
    pub moved: BTreeMap<String, String>,
    /// The folders in the source of the other skills that it refers to.
    pub siblings: BTreeSet<String>,
}

impl FileListing {
    /// Reads the files of a skill exactly as they are in the source.
    pub fn package(&self, candidate: &Candidate) -> Result<Package, Error> {
        let skill = candidate.skill.clone()?;
        let (tree, left_out) = self.extract(&candidate.path)?;
        let submodules = self.missing_submodules(|path| is_within(path, &candidate.path));
        Ok(Package {
            skill,
            path: candidate.path.clone(),
            omissions: submodules.into_iter().chain(lfs_pointers(&tree)).collect(),
            tree,
            left_out,
            moved: BTreeMap::new(),
            siblings: BTreeSet::new(),
        })
    }
}

impl Package {
    /// Gives the skill another name.
    pub(crate) fn rename(&mut self, name: &str) -> Result<(), Error> {
        for (path, file) in &mut self.tree.0 {
            let renamed = match path.to_lowercase().as_str() {
                "skill.md" => jineng_skill::rename_entry_file(&file.bytes, name),
                other if META_FILES.contains(&other) => jineng_skill::rename_sidecar(path, &file.bytes, name),
                _ => None,
            };
            renamed.into_iter().for_each(|bytes| file.bytes = bytes);
        }
        self.skill = self.tree.skill(name)?;
        match self.skill.name == name {
            true => Ok(()),
            false => Err(Error::package(format!("the name of `{}` cannot be changed to `{name}`", self.skill.name))),
        }
    }

    /// Returns what a user should know before granting the skill anything: its permissions, then its tools and scripts.
    /// These strings are stored in the lock file. Use [`describe_request`] to show them.
    pub fn asks(&self) -> Vec<String> {
        let skill = &self.skill;
        let paths = || self.tree.0.keys().map(|path| path.to_lowercase());
        let has_rhai = paths().any(|path| path == "skill.rhai");
        let has_scripts = paths()
            .any(|path| [".py", ".sh", ".js", ".mjs", ".cjs", ".ts"].iter().any(|ending| path.ends_with(ending)));
        let tools = skill.tools.iter().flatten().chain(&skill.allowed_tools).map(|tool| format!("tool:{tool}"));
        let notes = [
            (has_rhai, "has:rhai"),
            (has_scripts || self.tree.0.values().any(|file| file.executable), "has:scripts"),
            (skill.metadata.contains_key("hooks"), "has:hooks"),
            (skill.permissions.is_none() && (has_rhai || has_scripts || skill.tools.is_some()), "unlimited"),
        ];
        let notes = notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.to_owned());
        skill
            .permissions
            .iter()
            .flatten()
            .cloned()
            .chain(tools)
            .chain(notes)
            .map(|ask| jineng_text::one_line(&ask))
            .collect()
    }
}

/// Turns one item of [`Package::asks`] into words for a user.
pub fn describe_request(ask: &str) -> String {
    match ask {
        "has:rhai" => "has a SKILL.rhai".into(),
        "has:scripts" => "has scripts".into(),
        "has:hooks" => "has hooks, which Claude Code runs".into(),
        "unlimited" => "does not limit its permissions".into(),
        other => other.strip_prefix("tool:").map_or(other.into(), |tool| format!("tool {tool}")),
    }
}
