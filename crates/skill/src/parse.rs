//! Parses a skill's files into a [`Skill`] and diagnostics. Loading and checking both use this parser.

use std::path::{Path, PathBuf};

use jineng_text::{clip, decode};

use crate::diagnostic::{Diagnostic, Severity};
use crate::fields::FieldReader;
use crate::frontmatter::{self, Unclosed};
use crate::limits::MAX_DESCRIPTION;
use crate::model::Skill;
use crate::source::{Sidecar, SkillSource, SourceFile, folder_name};
use crate::text::SkillText;
use crate::yaml::{self, YamlError, YamlNode};

/// The size limit for a header or a sidecar, in bytes. The largest seen in real skills is under a tenth of this.
const MAX_YAML: usize = 128 << 10;

/// The result of [`parse`]. If there is no skill, a diagnostic says why.
#[derive(Debug, Clone, PartialEq)]
pub struct ParsedSkill {
    /// The skill, if it can be used.
    pub skill: Option<Skill>,
    /// Reports of what was repaired, guessed or rejected.
    pub diagnostics: Vec<Diagnostic>,
}

/// Parses a skill in any dialect. Mistakes are repaired and reported, as long as the intended meaning is clear.
pub fn parse(source: &SkillSource<'_>) -> ParsedSkill {
    let mut parser =
        SkillParser { skill: Skill { user_invocable: true, ..Skill::default() }, ..SkillParser::default() };
    // A sidecar can restrict a skill. If one cannot be read, the skill is restricted to be safe.
    match parser.sidecar(source.codex) {
        Ok(Some((path, root))) => parser.fields(path).apply_codex(&root),
        Ok(None) => {}
        Err(Skipped) => parser.skill.disable_model_invocation = true,
    }
    let meta = parser.sidecar(source.meta);
    match &meta {
        Ok(Some((path, root))) => parser.fields(path).apply(root.pairs()),
        Ok(None) => {}
        Err(Skipped) => parser.skill.permissions = Some(Vec::new()),
    }
    let usable = parser.entry(source.entry).is_ok();
    // In blockcell, `permissions: []` beside a list of tools means that the skill needs nothing beyond those tools.
    if meta.is_ok() && parser.skill.tools.as_ref().is_some_and(|tools| !tools.is_empty()) {
        parser.skill.permissions.take_if(|permissions| permissions.is_empty());
    }
    ParsedSkill { skill: usable.then_some(parser.skill), diagnostics: parser.diagnostics }
}

fn disables_model_invocation(line: &str) -> bool {
    let letters = || line.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_ascii_lowercase();
    let is_restriction =
        |letters: String| ["disablemodelinvocationtrue", "allowimplicitinvocationfalse"].contains(&&*letters);
    line.contains("nvocation") && !line.trim_start().starts_with('#') && is_restriction(letters())
}

/// The error for a file that cannot be used. A diagnostic with the reason has already been recorded.
struct Skipped;

#[derive(Default)]
struct SkillParser {
    skill: Skill,
    diagnostics: Vec<Diagnostic>,
    /// The location of a line in malformed YAML that seems to forbid models to invoke the skill.
    garbled_restriction: Option<(PathBuf, usize)>,
}

impl SkillParser {
    fn entry(&mut self, file: SourceFile<'_>) -> Result<(), Skipped> {
        let path = file.path;
        let text = self.text(file)?;
        if text.trim().is_empty() && self.skill.description.is_empty() {
            return self.reject(path, 1, "empty-file", "the file is empty; give it a `description` and instructions");
        }
        let layout = frontmatter::split(&text).or_else(|Unclosed(line)| {
            self.reject(path, line, "frontmatter-unclosed", "the frontmatter never ends; close it with a `---` line")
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
                    "the frontmatter is not closed before the body; add a `---` line above this one",
                );
            }
            let root = self.mapping(path, header.yaml, header.first_line)?;
            self.fields(path).apply(root.pairs());
            self.warn_if_description_is_cut(path, &root, &text);
        }
        self.apply_garbled_restriction();
        self.skill.body_start = layout.body_start;
        self.skill.text = SkillText::held(text);
        if self.skill.name.is_empty() {
            self.skill.name = Some(folder_name(path)).filter(|name| !name.is_empty()).unwrap_or("skill".into());
        }
        if self.skill.description.is_empty() {
            self.describe_from_body(path)?;
        }
        self.reject_if_garbled()
    }

    /// Warns if ` #` cuts the description short. For example, YAML reads `Fixes bug #12 today` as `Fixes bug`.
    fn warn_if_description_is_cut(&mut self, path: &Path, root: &YamlNode, text: &str) {
        let Some(pair) = root.pairs().iter().rfind(|pair| pair.key == "description") else { return };
        let YamlNode::Scalar { text: kept, plain: true } = &pair.value else { return };
        let lost = text.lines().nth(pair.line - 1).and_then(|line| line.split_once(&format!("{kept} #")));
        if lost.is_some_and(|(_, lost)| lost.starts_with(|c: char| !c.is_whitespace())) {
            self.warn(path, pair.line, "yaml-comment", "` #` starts a comment, which cuts the description; quote it");
        }
    }

    /// Applies a restriction that the YAML parser missed. A typo can make `disable-model-invocation: true` part of
    /// another value, and the skill must still be restricted.
    fn apply_garbled_restriction(&mut self) {
        if let Some((path, line)) = self.garbled_restriction.take().filter(|_| !self.skill.disable_model_invocation) {
            self.skill.disable_model_invocation = true;
            let message =
                "this line is not a valid key, but its restriction is still applied; fix its spacing and punctuation";
            self.warn(&path, line, "yaml-repaired", message);
        }
    }

    fn warn(&mut self, path: &Path, line: usize, code: &'static str, message: &str) {
        self.diagnostics.push(Diagnostic::warning(path, line, code, message));
    }

    fn describe_from_body(&mut self, path: &Path) -> Result<(), Skipped> {
        let advice = "add a `description` that says what the skill does and when to use it";
        let Some(paragraph) = frontmatter::first_paragraph(self.skill.body()) else {
            return self.reject(path, 1, "description-missing", &format!("the skill has no description; {advice}"));
        };
        self.skill.description = clip(&paragraph, MAX_DESCRIPTION).into_owned();
        let message = format!("the first paragraph is used as the description; {advice}");
        self.warn(path, 1, "description-missing", &message);
        Ok(())
    }

    /// Rejects the skill if more than a tenth of its description or body could not be decoded. A few invalid bytes are
    /// harmless, but a file in another encoding would be unreadable to a model.
    fn reject_if_garbled(&mut self) -> Result<(), Skipped> {
        let mut damage = self.diagnostics.iter_mut().filter(|diagnostic| diagnostic.code == "encoding").peekable();
        let is_garbled = |text: &str| text.matches('\u{FFFD}').count() * 10 > text.chars().count();
        if damage.peek().is_none() || !(is_garbled(&self.skill.description) || is_garbled(self.skill.body())) {
            return Ok(());
        }
        damage.for_each(|diagnostic| diagnostic.severity = Severity::Error);
        Err(Skipped)
    }

    fn sidecar<'a>(&mut self, sidecar: Sidecar<'a>) -> Result<Option<(&'a Path, YamlNode)>, Skipped> {
        match sidecar {
            Sidecar::Absent => Ok(None),
            Sidecar::Unreadable => Err(Skipped),
            Sidecar::Present(file) => {
                let text = self.text(file)?;
                Ok(Some((file.path, self.mapping(file.path, &text, 1)?)))
            }
        }
    }

    fn text(&mut self, file: SourceFile<'_>) -> Result<String, Skipped> {
        let decoded = decode(file.bytes).or_else(|cause| {
            self.reject(file.path, 1, "binary-file", &format!("the file is binary: {cause}; save it as UTF-8 text"))
        })?;
        if let Some(line) = decoded.damaged_line {
            let message = "this line is not UTF-8: the file may be in an encoding such as GBK; save it as UTF-8";
            self.warn(file.path, line, "encoding", message);
        }
        Ok(decoded.text)
    }

    fn mapping(&mut self, path: &Path, text: &str, first_line: usize) -> Result<YamlNode, Skipped> {
        if text.len() > MAX_YAML {
            let message = format!("the YAML is larger than {} KiB; move most of it to another file", MAX_YAML >> 10);
            return self.reject(path, first_line, "too-large", &message);
        }
        let lenient = yaml::read(text, first_line);
        let is_garbled = |lenient: &yaml::LenientYaml| lenient.repaired.is_some() || text.contains("invocation:f");
        if lenient.as_ref().ok().is_none_or(is_garbled) {
            let line =
                text.lines().position(disables_model_invocation).map(|index| (path.to_owned(), first_line + index));
            self.garbled_restriction = line.or(self.garbled_restriction.take());
        }
        let lenient = lenient.or_else(|fault| match fault {
            YamlError::Invalid { line, cause } => {
                self.reject(path, line, "yaml-invalid", &format!("invalid YAML ({cause}); write `key: value` lines"))
            }
            YamlError::TooComplex { line } => {
                let message = "the YAML's aliases or nesting expand too far (the limit is 2 MiB and 32 levels); \
                               write the values out";
                self.reject(path, line, "yaml-too-complex", message)
            }
        })?;
        if !matches!(lenient.root, YamlNode::Map(_)) && !lenient.root.is_null() {
            return self.reject(path, first_line, "yaml-invalid", "the YAML is not a map; write `key: value` lines");
        }
        if let Some((line, cause)) = lenient.repaired {
            let message = format!(
                "invalid YAML ({cause}) was repaired while loading, but other clients may drop the skill; \
                 quote the value and indent with spaces"
            );
            self.warn(path, line, "yaml-repaired", &message);
        }
        Ok(lenient.root)
    }

    fn fields<'a>(&'a mut self, path: &'a Path) -> FieldReader<'a> {
        FieldReader { skill: &mut self.skill, path, diagnostics: &mut self.diagnostics }
    }

    fn reject<T>(&mut self, path: &Path, line: usize, code: &'static str, message: &str) -> Result<T, Skipped> {
        self.diagnostics.push(Diagnostic::error(path, line, code, message));
        Err(Skipped)
    }
}
