//! `list`: every skill, and everything that is wrong with any.

use std::path::PathBuf;
use std::sync::Arc;

use jineng_library::{SkillEntry, Snapshot, Status};
use jineng_skill::Diagnostic;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{Error, Library, LibraryOptions, ReadSession};

/// The fewest skills that are worth handing to another thread.
const PER_THREAD: usize = 500;

/// The skills of a library, and the problems found while loading them.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Listing {
    /// The skills, sorted by name.
    pub skills: Vec<SkillInfo>,
    /// What was repaired, skipped, or shadowed by another skill with the same name.
    pub diagnostics: Vec<Diagnostic>,
}

/// What a skill says about itself, and whether it is in use.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct SkillInfo {
    /// The skill's name, as its author wrote it.
    pub name: String,
    /// What the skill does and when to use it.
    pub description: String,
    /// The absolute path of its SKILL.md.
    #[serde(serialize_with = "jineng_skill::serialize_path")]
    pub path: PathBuf,
    /// The version that it declares.
    pub version: Option<String>,
    /// A title to show to people.
    pub display_name: Option<String>,
    /// A label by which to group skills.
    pub category: Option<String>,
    /// The licence that it declares.
    pub license: Option<String>,
    /// Its author's description of the environment that it needs.
    pub compatibility: Option<String>,
    /// Its `metadata`, and every key that jineng has no field for.
    pub metadata: Metadata,
    /// A description of the arguments to load it with.
    pub argument_hint: Option<String>,
    /// The tools that it asks its client to approve in advance.
    pub allowed_tools: Vec<String>,
    /// The phrases that make search prefer it.
    pub triggers: Vec<String>,
    /// Whether models can neither see nor load it.
    pub disable_model_invocation: bool,
    /// Whether users may invoke it.
    pub user_invocable: bool,
    /// Whether it comes with jineng.
    pub built_in: bool,
    /// Whether it is stored in the database.
    pub uploaded: bool,
    /// Whether it is active, disabled or shadowed.
    pub status: Status,
    /// Why it cannot work here, if it requires something that this machine lacks.
    pub unavailable: Option<String>,
}

/// A skill's free-form keys.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct Metadata(Map<String, Value>);

impl Metadata {
    /// Returns a key's value. A string is returned as it is, and any other value as JSON.
    pub fn get(&self, key: &str) -> Option<String> {
        self.0.get(key).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    }

    /// Returns the keys, in the order in which they were written.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

/// Turns paths and names of skills into folders. The library is opened only if there is a name to look up.
pub fn locate(paths: &[PathBuf], options: LibraryOptions) -> Result<Vec<PathBuf>, Error> {
    if paths.iter().all(|path| path.exists()) { Ok(paths.into()) } else { Ok(Library::open(options)?.locate(paths)) }
}

impl Library {
    /// Returns the paths, in which one that does not exist but names an installed skill is replaced by its folder.
    pub fn locate(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        let snapshot = self.snapshot();
        let folder = |path: &PathBuf| match snapshot.get(&path.to_string_lossy()).filter(|_| !path.exists()) {
            Some((entry, _)) => entry.path.parent().unwrap_or(&entry.folder).into(),
            None => path.clone(),
        };
        paths.iter().map(folder).collect()
    }

    /// Lists the active skills. With `all`, it also lists those that are shadowed or disabled.
    pub fn list(&self, all: bool) -> Listing {
        let snapshot = self.snapshot();
        Listing { skills: self.page(&snapshot, all, "", usize::MAX), diagnostics: snapshot.diagnostics().to_vec() }
    }

    fn page(&self, snapshot: &Snapshot, all: bool, after: &str, limit: usize) -> Vec<SkillInfo> {
        let is_listed =
            |(entry, status): &&(Arc<SkillEntry>, Status)| (all || *status == Status::Active) && *entry.key > *after;
        let mut listed: Vec<_> = snapshot.all().iter().filter(is_listed).collect();
        listed.sort_by(|(a, _), (b, _)| a.key.cmp(&b.key));
        listed
            .into_par_iter()
            .with_min_len(PER_THREAD)
            .take(limit)
            .map(|(entry, status)| self.describe(entry, *status))
            .collect()
    }

    /// Describes one skill as a list does.
    pub fn describe(&self, entry: &SkillEntry, status: Status) -> SkillInfo {
        let skill = &entry.skill;
        SkillInfo {
            name: skill.name.clone(),
            description: skill.description.clone(),
            path: entry.path.clone(),
            version: skill.version.clone(),
            display_name: skill.display_name.clone(),
            category: skill.category.clone(),
            license: skill.license.clone(),
            compatibility: skill.compatibility.clone(),
            metadata: Metadata(skill.metadata.clone()),
            argument_hint: skill.argument_hint.clone(),
            allowed_tools: skill.allowed_tools.clone(),
            triggers: skill.triggers.clone(),
            disable_model_invocation: skill.disable_model_invocation,
            user_invocable: skill.user_invocable,
            built_in: self.is_built_in(entry),
            uploaded: self.is_uploaded(entry),
            status,
            unavailable: entry.unavailable(),
        }
    }
}

impl ReadSession {
    /// Lists up to `limit` active skills whose names sort after `after`, and returns the total number of active skills
    /// too. Only the first page has the diagnostics.
    pub fn list_page(&self, after: &str, limit: usize) -> (Listing, usize) {
        let snapshot = self.snapshot();
        let skills = self.library.page(&snapshot, false, &jineng_skill::name::key(after), limit);
        let diagnostics = if after.is_empty() { snapshot.diagnostics().to_vec() } else { Vec::new() };
        let total = snapshot.all().iter().filter(|(_, status)| *status == Status::Active).count();
        (Listing { skills, diagnostics }, total)
    }
}
