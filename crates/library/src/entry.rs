//! A skill at its place on disk.

use std::path::PathBuf;
use std::sync::OnceLock;

use jineng_route::Document;
use jineng_skill::{Skill, name};

/// How much of a body is indexed, in characters. The rest of a long one is reference, not purpose.
const INDEXED_BODY: usize = 20_000;

/// Who is asking. A skill can be closed to either.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caller {
    /// A person, who may not invoke a skill marked `user-invocable: false`.
    User,
    /// A model, which may neither see nor reach a skill marked `disable-model-invocation: true`.
    Model,
}

/// A skill and where it lives.
#[derive(Debug)]
pub struct Entry {
    /// The parsed skill.
    pub skill: Skill,
    /// The entry file, by the absolute path under which it was found.
    pub path: PathBuf,
    /// The folder of the skill's files, with every link resolved.
    pub folder: PathBuf,
    /// The name as it is looked up.
    pub key: String,
    /// Whether its folder held more than the entry file when it was read.
    pub has_files: bool,
    document: OnceLock<Document>,
}

impl Entry {
    /// The skill whose entry file is `path`, and whose files are in `folder`.
    pub fn new(skill: Skill, path: PathBuf, folder: PathBuf) -> Self {
        Self { key: name::key(&skill.name), skill, path, folder, has_files: true, document: OnceLock::new() }
    }

    /// Whether `caller` may invoke the skill.
    pub fn is_open_to(&self, caller: Caller) -> bool {
        match caller {
            Caller::User => self.skill.user_invocable,
            Caller::Model => !self.skill.disable_model_invocation,
        }
    }

    /// What the skill requires and this machine lacks. Looked up each time, so an install counts at once.
    pub fn unavailable(&self) -> Option<String> {
        let requires = &self.skill.requires;
        let is_missing = |program: &&String| which::which(program).is_err();
        let programs = requires.bins.iter().filter(is_missing).map(|program| format!("the program `{program}`"));
        let alternatives = (!requires.any_bins.is_empty() && requires.any_bins.iter().all(|p| is_missing(&p)))
            .then(|| format!("one of the programs `{}`", requires.any_bins.join("`, `")));
        let variables = (requires.env.iter())
            .filter(|name| std::env::var_os(name).is_none_or(|value| value.is_empty()))
            .map(|name| format!("the environment variable `{name}`"));
        let missing: Vec<String> = programs.chain(alternatives).chain(variables).collect();
        (!missing.is_empty()).then(|| format!("needs {}", missing.join(" and ")))
    }

    /// Analysed on first use, and kept across reloads for as long as the skill is unchanged.
    pub(crate) fn document(&self) -> &Document {
        self.document.get_or_init(|| {
            let skill = &self.skill;
            let title = format!("{}\n{}", skill.name, skill.display_name.as_deref().unwrap_or_default());
            let summary = [&skill.description].into_iter().chain(&skill.when_to_use).chain(&skill.triggers);
            let summary: Vec<&str> = summary.chain(&skill.examples).map(String::as_str).collect();
            Document::new(&title, &summary.join("\n"), &jineng_text::clip(skill.body(), INDEXED_BODY))
        })
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
            && self.folder == other.folder
            && self.has_files == other.has_files
            && self.skill == other.skill
    }
}
