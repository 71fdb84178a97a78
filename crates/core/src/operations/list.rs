//! `list`: every skill, and everything that is wrong with any.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use jineng_library::{SkillEntry, Status};
use jineng_skill::Diagnostic;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{Library, ReadSession};

/// The fewest skills that are worth handing to another thread.
const PER_THREAD: usize = 500;

type ListedSkill = (Arc<SkillEntry>, Status);

/// Which skills to list. The default is every active one.
#[derive(Debug, Clone, Default)]
pub struct SkillFilter {
    /// Words that a skill must match or contain.
    pub query: String,
    /// Whether disabled skills are listed too.
    pub disabled: bool,
}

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

impl Library {
    /// Lists the active skills. With `all`, it also lists those that are shadowed or disabled.
    pub fn list(&self, all: bool) -> Listing {
        let snapshot = self.snapshot();
        let mut listed = Vec::from_iter(snapshot.all().iter().filter(|(_, status)| all || *status == Status::Active));
        listed.sort_by(|(a, _), (b, _)| a.key.cmp(&b.key));
        let skills =
            listed.into_par_iter().with_min_len(PER_THREAD).map(|(entry, status)| self.describe(entry, *status));
        Listing { skills: skills.collect(), diagnostics: snapshot.diagnostics().to_vec() }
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
    /// Lists up to `limit` skills that come after the one named `after`, and also returns how many there are on all pages.
    /// They are sorted by name, or by how well they match a query. Only the first page has the diagnostics.
    pub fn list_page(&self, filter: &SkillFilter, after: &str, limit: usize) -> (Listing, usize) {
        let snapshot = self.snapshot();
        let is_listed = |status: &Status| *status == Status::Active || filter.disabled && *status == Status::Disabled;
        let mut listed = Vec::from_iter(snapshot.all().iter().filter(|(_, status)| is_listed(status)));
        listed.sort_by(|(a, _), (b, _)| a.key.cmp(&b.key));
        let key = jineng_skill::name::key(after);
        let start = match filter.query.trim() {
            "" => listed.partition_point(|(entry, _)| entry.key <= key),
            query => {
                listed = self.matching(listed, query);
                listed.iter().position(|(entry, _)| entry.key == key).map_or(0, |at| at + 1)
            }
        };
        let skills = listed.iter().skip(start).take(limit).map(|(entry, status)| self.library.describe(entry, *status));
        let diagnostics = if after.is_empty() { snapshot.diagnostics().to_vec() } else { Vec::new() };
        (Listing { skills: skills.collect(), diagnostics }, listed.len())
    }

    /// Returns the skills whose name contains the query, then those that search finds, and then those whose text contains it.
    fn matching<'a>(&self, skills: Vec<&'a ListedSkill>, query: &str) -> Vec<&'a ListedSkill> {
        let found = self.search(query, skills.len()).matches.into_iter().filter(|found| found.score > 0.0);
        let places: HashMap<String, usize> = found.map(|found| found.name).zip(1..).collect();
        let lower = query.to_lowercase();
        let key = jineng_skill::name::key(query);
        let place = |entry: &SkillEntry| {
            let skill = &entry.skill;
            let mut summary = [&skill.description]
                .into_iter()
                .chain(&skill.display_name)
                .chain(&skill.triggers)
                .chain(&skill.examples);
            let is_in_name = !key.is_empty() && entry.key.contains(&key);
            is_in_name.then_some(0).or(places.get(&skill.name).copied()).or_else(|| {
                let is_in_body = || skill.peek(|_, body| body.contains(query)) == Some(true);
                (summary.any(|text| text.to_lowercase().contains(&lower)) || is_in_body()).then_some(usize::MAX)
            })
        };
        let mut placed: Vec<_> =
            skills.into_par_iter().filter_map(|listed| Some((place(&listed.0)?, listed))).collect();
        placed.sort_by_key(|(place, _)| *place);
        placed.into_iter().map(|(_, listed)| listed).collect()
    }
}
