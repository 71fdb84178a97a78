//! Finding the skills in a source, and reading one of them with its files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jineng_skill::{CODEX_FILE, Diagnostic, META_FILES, Sidecar, Skill, name};
use jineng_text::ErrorCode;

use crate::error::Error;
use crate::listing::{FileListing, join};
use crate::tree::{Tree, TreeFile};

/// A skill that was found in a source. Only the files that define it have been read.
#[derive(Debug, Clone)]
pub struct Candidate {
    /// The skill's folder in the source. It is empty for a skill at the top level.
    pub path: String,
    /// The parsed skill, or the reason why it cannot be loaded.
    pub skill: Result<Skill, Error>,
    /// Whether it is inside another skill, and so is installed as part of that skill.
    pub is_nested: bool,
}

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
}

impl Candidate {
    /// Returns the skill's name, or the name of its folder if the skill cannot be loaded.
    pub fn name(&self) -> &str {
        self.skill.as_ref().map_or(self.path.rsplit('/').next().unwrap_or_default(), |skill| &skill.name)
    }

    /// Returns whether a user who writes `wanted` means this skill.
    pub fn matches_name(&self, wanted: &str) -> bool {
        // A hub lists a Chinese name in Latin letters, and has the original name among the triggers.
        let has_trigger = self.skill.as_ref().is_ok_and(|skill| skill.triggers.iter().any(|own| own == wanted));
        (has_trigger && name::slug(wanted) == self.name())
            || [self.name(), self.path.rsplit('/').next().unwrap_or_default(), &self.path]
                .iter()
                .any(|own| name::key(own) == name::key(wanted))
    }
}

impl FileListing {
    /// Returns the skills at or below `folder`.
    ///
    /// Repositories often have a copy of a skill for each client, so only one skill is returned for each name. A copy
    /// outside dot folders is preferred, and then the one with the shortest path from the top.
    pub fn candidates(&self, folder: &str) -> Vec<Candidate> {
        self.candidates_and_twins(folder).0
    }

    /// Returns the [candidates](Self::candidates), and the skills that were passed over because one of those has their name.
    pub fn candidates_and_twins(&self, folder: &str) -> (Vec<Candidate>, Vec<Candidate>) {
        let entries = self.below(folder).map(|path| join(folder, path));
        let mut folders: Vec<String> = entries.filter_map(|path| Some(skill_folder(&path)?.to_owned())).collect();
        folders.sort_by_cached_key(|path| {
            (path.split('/').any(|part| part.starts_with('.')), path.split('/').count(), path.clone())
        });
        folders.dedup();
        let all: BTreeSet<&str> = folders.iter().map(String::as_str).collect();
        let is_nested = |path: &str| {
            !path.is_empty() && (all.contains("") || path.match_indices('/').any(|(at, _)| all.contains(&path[..at])))
        };
        let candidate = |path: &String| {
            let names = self.below(path).filter(|name| !name.contains('/') || *name == CODEX_FILE);
            let defining = names
                .filter(|name| is_definition_file(name))
                .map(|name| Ok((name.to_owned(), self.read(&join(path, name))?)));
            let skill = defining
                .collect::<Result<_, Error>>()
                .and_then(|files| Tree(files).skill(if path.is_empty() { &self.name } else { path }));
            Candidate { path: path.clone(), skill, is_nested: is_nested(path) }
        };
        let mut found: Vec<Candidate> = folders.iter().map(candidate).collect();
        let mut names = BTreeSet::new();
        found.sort_by_key(|candidate| candidate.is_nested);
        let is_twin = |candidate: &mut Candidate| candidate.skill.is_ok() && !names.insert(name::key(candidate.name()));
        let twins = found.extract_if(.., is_twin).collect();
        found.sort_by(|a, b| a.path.cmp(&b.path));
        (found, twins)
    }

    /// Reads all the files of a skill.
    pub fn package(&self, candidate: &Candidate) -> Result<Package, Error> {
        let skill = candidate.skill.clone()?;
        let (tree, left_out) = self.extract(&candidate.path)?;
        Ok(Package { skill, path: candidate.path.clone(), tree, left_out })
    }

    /// Reads every skill that is not inside another. Fails if there is none, or if any of them cannot be loaded.
    pub fn packages(&self) -> Result<Vec<Package>, Error> {
        let outermost = self.candidates("").into_iter().filter(|candidate| !candidate.is_nested);
        let packages: Vec<Package> = outermost.map(|candidate| self.package(&candidate)).collect::<Result<_, _>>()?;
        if packages.is_empty() { Err(no_skill(&self.name)) } else { Ok(packages) }
    }
}

impl Tree {
    /// Calls `work` with the files that define the skill. Diagnostics will show their paths as being in `folder`.
    /// Returns `None` if there is no SKILL.md.
    pub fn with_source<T>(&self, folder: &Path, work: impl FnOnce(&jineng_skill::SkillSource<'_>) -> T) -> Option<T> {
        let find = |wanted: &str| {
            self.0
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
                .map(|(name, file)| (folder.join(name), file))
        };
        fn borrow_file<'a>((path, file): &'a (PathBuf, &TreeFile)) -> jineng_skill::SourceFile<'a> {
            jineng_skill::SourceFile { path, bytes: &file.bytes }
        }
        let entry = find("SKILL.md")?;
        let sidecars = [META_FILES.into_iter().find_map(find), find(CODEX_FILE)];
        let [meta, codex] = sidecars
            .each_ref()
            .map(|found| found.as_ref().map_or(Sidecar::Absent, |found| Sidecar::Present(borrow_file(found))));
        Some(work(&jineng_skill::SkillSource { entry: borrow_file(&entry), meta, codex }))
    }

    /// Parses the skill as if its files were in a folder of this name.
    pub fn skill(&self, folder: &str) -> Result<Skill, Error> {
        let parsed = self.with_source(Path::new(folder), jineng_skill::parse).ok_or_else(|| no_skill(folder))?;
        let cause = parsed.diagnostics.iter().find(|found| found.is_error()).map(Diagnostic::to_string);
        parsed.skill.filter(|_| cause.is_none()).ok_or_else(|| Error::package(cause.unwrap_or_default()))
    }
}

impl Package {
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

/// If the path names a SKILL.md, returns its folder.
fn skill_folder(path: &str) -> Option<&str> {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    name.eq_ignore_ascii_case("SKILL.md").then_some(folder)
}

/// Returns whether the parser reads a file of this name.
fn is_definition_file(name: &str) -> bool {
    META_FILES.iter().chain(&["SKILL.md", CODEX_FILE]).any(|known| known.eq_ignore_ascii_case(name))
}

pub(crate) fn no_skill(place: &str) -> Error {
    Error::new(ErrorCode::NoSkill, format!("there is no SKILL.md in `{place}`"), "a skill is a folder with a SKILL.md")
}
