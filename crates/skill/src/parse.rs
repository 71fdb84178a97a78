//! The one parser: a skill's files in, a [`Skill`] and diagnostics out.

use std::path::{Path, PathBuf};

use jineng_text::{clip, decode, one_line};

use crate::fields::Fields;
use crate::frontmatter::{self, Unclosed};
use crate::standard::MAX_DESCRIPTION;
use crate::yaml::{self, Fault, Node};
use crate::{Diagnostic, Skill};

/// The largest header or sidecar, in bytes. The largest seen in real skills is under a tenth of this.
const MAX_YAML: usize = 128 << 10;

/// The names that the sidecar may have, in order of precedence.
pub const META_FILES: [&str; 3] = ["meta.yaml", "meta.yml", "meta.json"];
/// Codex's sidecar.
pub const CODEX_FILE: &str = "agents/openai.yaml";

/// A file's bytes, and the path that diagnostics should name.
#[derive(Debug, Clone, Copy)]
pub struct File<'a> {
    /// Absolute.
    pub path: &'a Path,
    /// As stored.
    pub bytes: &'a [u8],
}

/// A file beside `SKILL.md` that may say more about the skill.
#[derive(Debug, Clone, Copy, Default)]
pub enum Sidecar<'a> {
    /// There is none.
    #[default]
    Absent,
    /// There is one, but it could not be read; the caller reports why.
    Unreadable,
    /// Its content.
    Present(File<'a>),
}

/// The files that define a skill. Where they disagree the entry file wins, then `meta`.
#[derive(Debug, Clone, Copy)]
pub struct Source<'a> {
    /// `SKILL.md`. Its folder names a skill that does not name itself.
    pub entry: File<'a>,
    /// `meta.yaml` or `meta.json`.
    pub meta: Sidecar<'a>,
    /// Codex's `agents/openai.yaml`.
    pub codex: Sidecar<'a>,
}

impl<'a> Source<'a> {
    /// A skill with no sidecars.
    pub fn alone(path: &'a Path, bytes: &'a [u8]) -> Self {
        Self { entry: File { path, bytes }, meta: Sidecar::Absent, codex: Sidecar::Absent }
    }
}

impl Sidecar<'_> {
    pub(crate) fn text(&self) -> Option<String> {
        let Self::Present(file) = self else { return None };
        decode(file.bytes).ok().map(|decoded| decoded.text)
    }
}

/// What [`parse`] made of a source. Where there is no skill, a diagnostic says why.
#[derive(Debug, Clone, PartialEq)]
pub struct Parsed {
    /// The skill, if it can be used.
    pub skill: Option<Skill>,
    /// What was repaired, guessed or refused.
    pub diagnostics: Vec<Diagnostic>,
}

/// Reads a skill in any dialect, as leniently as its meaning allows.
pub fn parse(source: &Source<'_>) -> Parsed {
    let mut reader = Reader { skill: Skill { user_invocable: true, ..Skill::default() }, ..Reader::default() };
    // A sidecar can restrict a skill, so one that cannot be read leaves it restricted.
    match reader.sidecar(source.codex) {
        Ok(Some((path, root))) => reader.fields(path).apply_codex(&root),
        Ok(None) => {}
        Err(Skipped) => reader.skill.disable_model_invocation = true,
    }
    match reader.sidecar(source.meta) {
        Ok(Some((path, root))) => reader.fields(path).apply(root.pairs()),
        Ok(None) => {}
        Err(Skipped) => reader.skill.permissions = Some(Vec::new()),
    }
    let usable = reader.entry(source.entry).is_ok();
    Parsed { skill: usable.then_some(reader.skill), diagnostics: reader.diagnostics }
}

/// The name of the folder that holds an entry file.
pub(crate) fn folder_name(entry: &Path) -> String {
    entry.parent().and_then(Path::file_name).map(|name| one_line(&name.to_string_lossy())).unwrap_or_default()
}

fn closes_to_models(line: &str) -> bool {
    let letters = || line.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_ascii_lowercase();
    let is_restriction =
        |letters: String| ["disablemodelinvocationtrue", "allowimplicitinvocationfalse"].contains(&&*letters);
    line.contains("nvocation") && !line.trim_start().starts_with('#') && is_restriction(letters())
}

/// A file cannot be used, and a diagnostic already says why.
struct Skipped;

#[derive(Default)]
struct Reader {
    skill: Skill,
    diagnostics: Vec<Diagnostic>,
    /// A line in doubtful YAML that closes the skill to models.
    garbled_restriction: Option<(PathBuf, usize)>,
}

impl Reader {
    fn entry(&mut self, file: File<'_>) -> Result<(), Skipped> {
        let path = file.path;
        let text = self.text(file)?;
        if text.trim().is_empty() && self.skill.description.is_empty() {
            return self.refuse(path, 1, "empty-file", "the file is empty; give it a `description` and instructions");
        }
        let layout = frontmatter::split(&text).or_else(|Unclosed(line)| {
            self.refuse(path, line, "frontmatter-unclosed", "the frontmatter never ends; close it with a `---` line")
        })?;
        if let Some(header) = layout.header {
            if header.first_line != 2 {
                let message = "the file does not open with a `---` line, so other clients will miss the frontmatter";
                self.warn(path, (header.first_line - 1).max(1), "frontmatter-not-first", message);
            }
            if !header.is_closed {
                let line = header.first_line + header.yaml.lines().count();
                self.warn(
                    path,
                    line,
                    "frontmatter-unclosed",
                    "the frontmatter runs into the body; put `---` above this",
                );
            }
            let root = self.mapping(path, header.yaml, header.first_line)?;
            self.fields(path).apply(root.pairs());
            self.mind_cut_description(path, &root, &text);
        }
        self.mind_lost_restriction();
        self.skill.body_start = layout.body_start;
        self.skill.text = text;
        if self.skill.name.is_empty() {
            self.skill.name = Some(folder_name(path)).filter(|name| !name.is_empty()).unwrap_or("skill".into());
        }
        if self.skill.description.is_empty() {
            self.describe_from_body(path)?;
        }
        self.refuse_if_garbled()
    }

    /// `Fixes bug #12 today` is valid YAML for `Fixes bug`.
    fn mind_cut_description(&mut self, path: &Path, root: &Node, text: &str) {
        let Some(pair) = root.pairs().iter().rfind(|pair| pair.key == "description") else { return };
        let Node::Scalar { text: kept, plain: true } = &pair.value else { return };
        let lost = text.lines().nth(pair.line - 1).and_then(|line| line.split_once(&format!("{kept} #")));
        if lost.is_some_and(|(_, lost)| lost.starts_with(|c: char| !c.is_whitespace())) {
            self.warn(path, pair.line, "yaml-comment", "` #` starts a comment, which cuts the description; quote it");
        }
    }

    /// A typing slip can fold `disable-model-invocation: true` into another value. It must still restrict.
    fn mind_lost_restriction(&mut self) {
        if let Some((path, line)) = self.garbled_restriction.take().filter(|_| !self.skill.disable_model_invocation) {
            self.skill.disable_model_invocation = true;
            let message =
                "this line is not read as a key, but is obeyed all the same; mend its spacing and punctuation";
            self.warn(&path, line, "yaml-repaired", message);
        }
    }

    fn warn(&mut self, path: &Path, line: usize, code: &'static str, message: &str) {
        self.diagnostics.push(Diagnostic::warning(path, line, code, message));
    }

    fn describe_from_body(&mut self, path: &Path) -> Result<(), Skipped> {
        let advice = "add a `description` that says what the skill does and when to use it";
        let Some(paragraph) = frontmatter::first_paragraph(self.skill.body()) else {
            return self.refuse(path, 1, "description-missing", &format!("nothing describes this skill; {advice}"));
        };
        self.skill.description = clip(&paragraph, MAX_DESCRIPTION).into_owned();
        let message = format!("the first paragraph stands in for a description; {advice}");
        self.warn(path, 1, "description-missing", &message);
        Ok(())
    }

    /// A stray byte is survivable; a file in another encoding would reach a model as noise.
    fn refuse_if_garbled(&mut self) -> Result<(), Skipped> {
        let mut damage = self.diagnostics.iter_mut().filter(|diagnostic| diagnostic.code == "encoding").peekable();
        let is_garbled = |text: &str| text.matches('\u{FFFD}').count() * 10 > text.chars().count();
        if damage.peek().is_none() || !(is_garbled(&self.skill.description) || is_garbled(self.skill.body())) {
            return Ok(());
        }
        damage.for_each(|diagnostic| diagnostic.severity = crate::Severity::Error);
        Err(Skipped)
    }

    fn sidecar<'a>(&mut self, sidecar: Sidecar<'a>) -> Result<Option<(&'a Path, Node)>, Skipped> {
        match sidecar {
            Sidecar::Absent => Ok(None),
            Sidecar::Unreadable => Err(Skipped),
            Sidecar::Present(file) => {
                let text = self.text(file)?;
                Ok(Some((file.path, self.mapping(file.path, &text, 1)?)))
            }
        }
    }

    fn text(&mut self, file: File<'_>) -> Result<String, Skipped> {
        let decoded = decode(file.bytes).or_else(|cause| {
            self.refuse(file.path, 1, "binary-file", &format!("the file is binary: {cause}; save it as UTF-8 text"))
        })?;
        if let Some(line) = decoded.damaged_line {
            let message = "this line is not UTF-8: the file may be in an encoding such as GBK; save it as UTF-8";
            self.warn(file.path, line, "encoding", message);
        }
        Ok(decoded.text)
    }

    fn mapping(&mut self, path: &Path, text: &str, first_line: usize) -> Result<Node, Skipped> {
        if text.len() > MAX_YAML {
            let message = format!("the YAML is larger than {} KiB; move its bulk to another file", MAX_YAML >> 10);
            return self.refuse(path, first_line, "too-large", &message);
        }
        let lenient = yaml::read(text, first_line);
        let is_garbled = |lenient: &yaml::Lenient| lenient.repaired.is_some() || text.contains("invocation:f");
        if lenient.as_ref().ok().is_none_or(is_garbled) {
            let line = text.lines().position(closes_to_models).map(|index| (path.to_owned(), first_line + index));
            self.garbled_restriction = line.or(self.garbled_restriction.take());
        }
        let lenient = lenient.or_else(|fault| match fault {
            Fault::Invalid { line, cause } => {
                self.refuse(path, line, "yaml-invalid", &format!("invalid YAML ({cause}); write `key: value` lines"))
            }
            Fault::TooComplex { line } => {
                let message = "the YAML's aliases or nesting expand too far (the limit is 2 MiB and 32 levels); \
                               write the values out";
                self.refuse(path, line, "yaml-too-complex", message)
            }
        })?;
        if !matches!(lenient.root, Node::Map(_)) && !lenient.root.is_null() {
            return self.refuse(path, first_line, "yaml-invalid", "the YAML is not a map; write `key: value` lines");
        }
        if let Some((line, cause)) = lenient.repaired {
            let message = format!(
                "invalid YAML ({cause}) was read by its plain meaning, but other clients may drop the skill; \
                 quote the value and indent with spaces"
            );
            self.warn(path, line, "yaml-repaired", &message);
        }
        Ok(lenient.root)
    }

    fn fields<'a>(&'a mut self, path: &'a Path) -> Fields<'a> {
        Fields { skill: &mut self.skill, path, diagnostics: &mut self.diagnostics }
    }

    fn refuse<T>(&mut self, path: &Path, line: usize, code: &'static str, message: &str) -> Result<T, Skipped> {
        self.diagnostics.push(Diagnostic::error(path, line, code, message));
        Err(Skipped)
    }
}
