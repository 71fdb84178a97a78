//! A parsed skill together with its location on disk.

use std::path::PathBuf;
use std::sync::OnceLock;

use jineng_route::{SearchDocument, TermSet, split_negated};
use jineng_skill::{Skill, name};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

/// How much of a body is indexed, in characters. The rest of a long body is reference material, and says little about
/// the skill's purpose.
const MAX_INDEXED_BODY: usize = 20_000;

/// Who is asking for a skill. A skill can forbid either kind of caller to invoke it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caller {
    /// A person, who may not invoke a skill marked `user-invocable: false`.
    User,
    /// A model, which may neither see nor reach a skill marked `disable-model-invocation: true`.
    Model,
}

/// A skill and its location.
#[derive(Debug)]
pub struct SkillEntry {
    /// The parsed skill.
    pub skill: Skill,
    /// The absolute path under which the entry file was found. Links in it are not resolved.
    pub path: PathBuf,
    /// The folder of the skill's files, with every link resolved.
    pub folder: PathBuf,
    /// The lookup key of the skill's name.
    pub key: String,
    /// Whether its folder held more than the entry file when it was read.
    pub has_files: bool,
    /// Whether the entry file held the skill's text byte for byte when it was read.
    pub is_verbatim: bool,
    /// A hash of all the text that is indexed.
    pub(crate) fingerprint: u64,
    /// The length of the `PLUGIN:` prefix of `key`, or 0 if the name is not qualified.
    prefix_length: usize,
    description_terms: OnceLock<TermSet>,
}

impl SkillEntry {
    /// Creates the entry for a skill whose entry file is `path` and whose files are in `folder`.
    pub fn new(skill: Skill, path: PathBuf, folder: PathBuf) -> Self {
        let mut hash = Xxh3Default::new();
        for field in fields(&skill) {
            field.for_each(|text| [text.as_bytes(), &[0xFE]].into_iter().for_each(|bytes| hash.update(bytes)));
            hash.update(&[0xFF]);
        }
        skill.peek(|_, body| hash.update(body.as_bytes()));
        Self::with_fingerprint(skill, path, folder, hash.digest())
    }

    pub(crate) fn with_fingerprint(skill: Skill, path: PathBuf, folder: PathBuf, fingerprint: u64) -> Self {
        Self {
            key: name::key(&skill.name),
            skill,
            path,
            folder,
            has_files: true,
            is_verbatim: false,
            fingerprint,
            prefix_length: 0,
            description_terms: OnceLock::new(),
        }
    }

    /// Returns a copy of the skill under the name `PREFIX:NAME`.
    pub(crate) fn qualified(&self, prefix: &str) -> Self {
        let mut skill = self.skill.clone();
        skill.name = format!("{prefix}:{}", skill.name);
        let fingerprint = xxh3_64_with_seed(prefix.as_bytes(), self.fingerprint);
        let renamed = Self::with_fingerprint(skill, self.path.clone(), self.folder.clone(), fingerprint);
        Self { has_files: self.has_files, prefix_length: name::key(prefix).len() + 1, ..renamed }
    }

    /// Returns the lookup key without any `PLUGIN:` prefix. The skill's grants and storage are saved under this key, so
    /// they stay the same whether or not another skill shadows it.
    pub fn own_key(&self) -> &str {
        &self.key[self.prefix_length..]
    }

    /// Whether `caller` may invoke the skill.
    pub fn is_open_to(&self, caller: Caller) -> bool {
        match caller {
            Caller::User => self.skill.user_invocable,
            Caller::Model => !self.skill.disable_model_invocation,
        }
    }

    /// Describes the skill's requirements that this machine does not meet, if there are any. They are checked on every
    /// call, so a newly installed program is noticed at once.
    pub fn unavailable(&self) -> Option<String> {
        let requires = &self.skill.requires;
        let is_missing = |program: &&String| crate::programs::find_program(program).is_none();
        let programs = requires.bins.iter().filter(is_missing).map(|program| format!("the program `{program}`"));
        let alternatives = (!requires.any_bins.is_empty() && requires.any_bins.iter().all(|p| is_missing(&p)))
            .then(|| format!("one of the programs `{}`", requires.any_bins.join("`, `")));
        let variables = (requires.env.iter())
            .filter(|name| std::env::var_os(name).is_none_or(|value| value.is_empty()))
            .map(|name| format!("the environment variable `{name}`"));
        let systems = (!requires.systems.is_empty() && !requires.systems.iter().any(|system| system.is_current()))
            .then(|| Vec::from_iter(requires.systems.iter().map(|system| system.name())).join(" or "));
        let missing: Vec<String> = systems.into_iter().chain(programs).chain(alternatives).chain(variables).collect();
        (!missing.is_empty()).then(|| format!("needs {}", missing.join(" and ")))
    }

    pub(crate) fn document(&self, body: &str) -> SearchDocument {
        let [title, summary] = fields(&self.skill).map(|field| Vec::from_iter(field).join("\n"));
        SearchDocument::new(&with_camel_case_split(&title), &summary, &jineng_text::clip(body, MAX_INDEXED_BODY))
    }

    /// Returns whether the two skills have nearly the same description.
    pub(crate) fn is_near_duplicate_of(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|entry| entry.description_terms.get_or_init(|| TermSet::new(&entry.skill.description)));
        own.is_near_duplicate_of(others)
    }

    /// Returns the text that represents the skill to an embedding model.
    pub fn summary(&self) -> String {
        let skill = &self.skill;
        let rest = Vec::from_iter(
            [&skill.description].into_iter().chain(&skill.when_to_use).chain(&skill.examples).map(String::as_str),
        );
        jineng_text::clip(
            &format!("{}: {}", skill.name.replace(['-', '_'], " "), split_negated(&rest.join(" ")).0),
            2_000,
        )
        .into()
    }
}

/// Returns the texts that are indexed as the title and the summary.
fn fields(skill: &Skill) -> [Box<dyn Iterator<Item = &str> + '_>; 2] {
    let summary =
        [&skill.description].into_iter().chain(&skill.when_to_use).chain(&skill.triggers).chain(&skill.examples);
    [
        Box::new([&skill.name].into_iter().chain(&skill.display_name).map(String::as_str)),
        Box::new(summary.map(String::as_str)),
    ]
}

/// Appends a copy of the title with its camel case split into words, so that `PdfMerger` also matches `Pdf Merger`.
fn with_camel_case_split(title: &str) -> String {
    let starts = title
        .char_indices()
        .zip(title.chars().skip(1))
        .filter(|((_, this), next)| this.is_ascii_lowercase() && next.is_ascii_uppercase());
    let mut apart = title.to_owned();
    Vec::from_iter(starts).iter().rev().for_each(|((at, _), _)| apart.insert(at + 1, ' '));
    if apart == title { apart } else { format!("{title} {apart}") }
}

/// `Eq` lets two `Arc`s of the same entry be compared by pointer, so a reload does not compare every skill's text.
impl Eq for SkillEntry {}

impl PartialEq for SkillEntry {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
            && self.path == other.path
            && self.folder == other.folder
            && self.has_files == other.has_files
            && self.skill == other.skill
    }
}
