//! A skill at its place on disk.

use std::path::PathBuf;
use std::sync::OnceLock;

use jineng_route::{Document, Wording, split_negated};
use jineng_skill::{Skill, name};
use xxhash_rust::xxh3::Xxh3Default;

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
    /// Whether the entry file held the skill's text byte for byte when it was read.
    pub is_verbatim: bool,
    /// A hash of all that is indexed.
    pub(crate) fingerprint: u64,
    /// The length of the `PLUGIN:` at the start of `key`, if the skill goes by a qualified name.
    qualifier: usize,
    wording: OnceLock<Wording>,
}

impl Entry {
    /// The skill whose entry file is `path`, and whose files are in `folder`.
    pub fn new(skill: Skill, path: PathBuf, folder: PathBuf) -> Self {
        let mut hash = Xxh3Default::new();
        for field in fields(&skill) {
            field.for_each(|text| [text.as_bytes(), &[0xFE]].into_iter().for_each(|bytes| hash.update(bytes)));
            hash.update(&[0xFF]);
        }
        Self {
            key: name::key(&skill.name),
            skill,
            path,
            folder,
            has_files: true,
            is_verbatim: false,
            fingerprint: hash.digest(),
            qualifier: 0,
            wording: OnceLock::new(),
        }
    }

    /// The same skill under the name `PREFIX:NAME`.
    pub(crate) fn qualified(&self, prefix: &str) -> Self {
        let mut skill = self.skill.clone();
        skill.name = format!("{prefix}:{}", skill.name);
        let renamed = Self::new(skill, self.path.clone(), self.folder.clone());
        Self { has_files: self.has_files, qualifier: name::key(prefix).len() + 1, ..renamed }
    }

    /// The key of its own name, without any `PLUGIN:`. Its grants and storage are kept under this, so they are the same
    /// whether or not it is shadowed.
    pub fn own_key(&self) -> &str {
        &self.key[self.qualifier..]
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
        let systems = (!requires.systems.is_empty() && !requires.systems.iter().any(|system| system.is_current()))
            .then(|| Vec::from_iter(requires.systems.iter().map(|system| system.name())).join(" or "));
        let missing: Vec<String> = systems.into_iter().chain(programs).chain(alternatives).chain(variables).collect();
        (!missing.is_empty()).then(|| format!("needs {}", missing.join(" and ")))
    }

    pub(crate) fn document(&self) -> Document {
        let [title, summary, _] = fields(&self.skill);
        let [title, summary] = [title, summary].map(|field| Vec::from_iter(field).join("\n"));
        Document::new(&with_words_apart(&title), &summary, &jineng_text::clip(self.skill.body(), INDEXED_BODY))
    }

    /// Whether the two are described in nearly the same words.
    pub(crate) fn is_near_duplicate_of(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|entry| entry.wording.get_or_init(|| Wording::new(&entry.skill.description)));
        own.is_like(others)
    }

    /// What an embedding model is given.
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

/// The texts of the title, the summary and the body.
fn fields(skill: &Skill) -> [Box<dyn Iterator<Item = &str> + '_>; 3] {
    let summary =
        [&skill.description].into_iter().chain(&skill.when_to_use).chain(&skill.triggers).chain(&skill.examples);
    [
        Box::new([&skill.name].into_iter().chain(&skill.display_name).map(String::as_str)),
        Box::new(summary.map(String::as_str)),
        Box::new([skill.body()].into_iter()),
    ]
}

/// `PdfMerger` is also `Pdf Merger`.
fn with_words_apart(title: &str) -> String {
    let starts = title
        .char_indices()
        .zip(title.chars().skip(1))
        .filter(|((_, this), next)| this.is_ascii_lowercase() && next.is_ascii_uppercase());
    let mut apart = title.to_owned();
    Vec::from_iter(starts).iter().rev().for_each(|((at, _), _)| apart.insert(at + 1, ' '));
    if apart == title { apart } else { format!("{title} {apart}") }
}

/// With this, two `Arc`s of one entry are equal at once, and a reload does not compare every skill's text.
impl Eq for Entry {}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
            && self.path == other.path
            && self.folder == other.folder
            && self.has_files == other.has_files
            && self.skill == other.skill
    }
}
