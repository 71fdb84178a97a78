//! `list`: every skill, and everything that is wrong with any.

use std::path::PathBuf;
use std::sync::Arc;

use jineng_library::{Entry, Snapshot, Status};
use jineng_skill::Diagnostic;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{Error, Options, Runtime, Session};

/// Fewer skills than this are not worth handing to another thread.
const PER_THREAD: usize = 500;

/// The skills of a library, by name.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Listing {
    /// The skills.
    pub skills: Vec<SkillInfo>,
    /// What was repaired, skipped or shadowed.
    pub diagnostics: Vec<Diagnostic>,
}

/// What a skill says about itself, and where it stands.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct SkillInfo {
    /// As its author wrote it.
    pub name: String,
    /// What it does and when to use it.
    pub description: String,
    /// The entry file's absolute path.
    #[serde(serialize_with = "jineng_skill::serialize_path")]
    pub path: PathBuf,
    /// Its version, as text.
    pub version: Option<String>,
    /// A name for people.
    pub display_name: Option<String>,
    /// A label for grouping.
    pub category: Option<String>,
    /// Its licence.
    pub license: Option<String>,
    /// What it needs, in prose.
    pub compatibility: Option<String>,
    /// Its `metadata`, and every key that jineng has no field for.
    pub metadata: Metadata,
    /// What to pass when loading it.
    pub argument_hint: Option<String>,
    /// Tools that it asks its client to approve in advance.
    pub allowed_tools: Vec<String>,
    /// Phrases that call for it.
    pub triggers: Vec<String>,
    /// Models may neither see nor load it.
    pub disable_model_invocation: bool,
    /// Users may invoke it.
    pub user_invocable: bool,
    /// It comes with jineng.
    pub built_in: bool,
    /// It is stored in the database.
    pub uploaded: bool,
    /// Whether it is in use.
    pub status: Status,
    /// What it requires and this machine lacks.
    pub unavailable: Option<String>,
}

/// A skill's free-form keys.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct Metadata(Map<String, Value>);

impl Metadata {
    /// A key's value: text as it is, anything else as JSON.
    pub fn get(&self, key: &str) -> Option<String> {
        self.0.get(key).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    }

    /// The keys, in the order they were written.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

/// The folders that `paths` mean, each a path or a skill's name. The library is opened only if a name needs it.
pub fn locate(paths: &[PathBuf], options: Options) -> Result<Vec<PathBuf>, Error> {
    if paths.iter().all(|path| path.exists()) { Ok(paths.into()) } else { Ok(Runtime::open(options)?.locate(paths)) }
}

impl Runtime {
    /// The paths, of which one that does not exist may be the name of an installed skill.
    pub(crate) fn locate(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        let snapshot = self.snapshot();
        let folder = |path: &PathBuf| match snapshot.get(&path.to_string_lossy()).filter(|_| !path.exists()) {
            Some((entry, _)) => entry.path.parent().unwrap_or(&entry.folder).into(),
            None => path.clone(),
        };
        paths.iter().map(folder).collect()
    }

    /// The skills in use; with `all`, the shadowed and disabled ones too.
    pub fn list(&self, all: bool) -> Listing {
        let snapshot = self.snapshot();
        Listing { skills: self.page(&snapshot, all, "", usize::MAX), diagnostics: snapshot.diagnostics().to_vec() }
    }

    fn page(&self, snapshot: &Snapshot, all: bool, after: &str, limit: usize) -> Vec<SkillInfo> {
        let is_listed =
            |(entry, status): &&(Arc<Entry>, Status)| (all || *status == Status::Active) && *entry.key > *after;
        let mut listed: Vec<_> = snapshot.all().iter().filter(is_listed).collect();
        listed.sort_by(|(a, _), (b, _)| a.key.cmp(&b.key));
        listed
            .into_par_iter()
            .with_min_len(PER_THREAD)
            .take(limit)
            .map(|(entry, status)| self.describe(entry, *status))
            .collect()
    }

    pub(crate) fn describe(&self, entry: &Entry, status: Status) -> SkillInfo {
        SkillInfo {
            built_in: self.is_built_in(entry),
            uploaded: self.upload_origin(entry).is_some(),
            ..describe(entry, status)
        }
    }
}

impl Session {
    /// Up to `limit` skills in use whose names come after `after`, and how many there are in all. The first page has the
    /// diagnostics.
    pub fn list_page(&self, after: &str, limit: usize) -> (Listing, usize) {
        let snapshot = self.snapshot();
        let diagnostics = if after.is_empty() { snapshot.diagnostics().to_vec() } else { Vec::new() };
        (
            Listing {
                skills: self.runtime.page(&snapshot, false, &jineng_skill::name::key(after), limit),
                diagnostics,
            },
            snapshot.all().iter().filter(|(_, status)| *status == Status::Active).count(),
        )
    }
}

fn describe(entry: &Entry, status: Status) -> SkillInfo {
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
        built_in: false,
        uploaded: false,
        status,
        unavailable: entry.unavailable(),
    }
}
