//! Checks an entry file, as it was written, against the standard's rules or a client's variant of them.

use std::path::Path;

use jineng_text::clip;
use unicode_normalization::UnicodeNormalization;

use crate::diagnostic::{Diagnostic, Severity};
use crate::limits::{MAX_COMPATIBILITY, MAX_DESCRIPTION};
use crate::model::Skill;
use crate::source::{SkillSource, folder_name};
use crate::target::TargetDialect;
use crate::yaml::{self, YamlNode, YamlPair};
use crate::{frontmatter, name};

/// The longest body that the standard recommends, in lines.
const ADVISED_LINES: usize = 500;
/// The codes of problems that the lenient parser tolerates but the standard does not.
const TOLERATED_BY_PARSER: [&str; 6] = [
    "frontmatter-unclosed",
    "yaml-repaired",
    "duplicate-key",
    "frontmatter-not-first",
    "encoding",
    "description-missing",
];

/// Checks a parsed skill against a target's rules. `diagnostics` holds the results of parsing `source`. This adds to
/// them, and turns the warnings that the target does not tolerate into errors.
pub fn check(skill: &Skill, source: &SkillSource<'_>, target: TargetDialect, diagnostics: &mut Vec<Diagnostic>) {
    let path = source.entry.path;
    if target == TargetDialect::Blockcell {
        return super::blockcell::check(source, diagnostics);
    }
    for diagnostic in
        diagnostics.iter_mut().filter(|found| found.path == path && TOLERATED_BY_PARSER.contains(&found.code))
    {
        diagnostic.severity = target.severity_of(diagnostic.code, Severity::Error).unwrap_or(diagnostic.severity);
    }
    let mut rules = RuleChecker { path, target, found: Vec::new() };
    let header = header(skill);
    match &header {
        Some(header) => rules.header(header.root.pairs(), &folder_name(path)),
        None => rules.error(
            1,
            "frontmatter-missing",
            "the file must open with `name` and `description` between `---` lines",
        ),
    }
    if target == TargetDialect::Spec {
        rules.reference_validator(skill.text());
    }
    rules.restriction(skill, header.as_ref().map_or(&[], |header| header.root.pairs()));
    match source.entry.bytes {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
            rules.error(1, "byte-order-mark", "the file is UTF-16; save it as UTF-8")
        }
        [0xEF, 0xBB, 0xBF, ..] => {
            let is_refused = matches!(target, TargetDialect::Codex | TargetDialect::Spec);
            let severity = if is_refused { Severity::Error } else { Severity::Warning };
            rules.report(
                1,
                severity,
                "byte-order-mark",
                "a byte order mark hides the frontmatter from some clients; save the file without it",
            );
        }
        _ => {}
    }
    if path.file_name().is_some_and(|file| file != "SKILL.md") {
        rules.warn(
            1,
            "file-name",
            "some clients look only for `SKILL.md`, with exactly these capitals; rename the file",
        );
    }
    let lines =
        memchr::memchr_iter(b'\n', skill.body().as_bytes()).count() + usize::from(!skill.body().ends_with('\n'));
    if lines > ADVISED_LINES {
        let message =
            format!("the body has {lines} lines, but at most {ADVISED_LINES} are advised; move detail to other files");
        rules.warn(skill.body_line(), "body-long", &message);
    }
    rules.found.retain(|new| !diagnostics.iter().any(|old| old.code == new.code && old.path == new.path));
    diagnostics.append(&mut rules.found);
}

/// Returns the entry file's own frontmatter, without the keys from sidecars.
pub(super) fn header(skill: &Skill) -> Option<yaml::LenientYaml> {
    let header = frontmatter::split(skill.text()).ok()?.header?;
    yaml::read(header.yaml, header.first_line).ok()
}

/// Returns whether a header causes no errors or warnings under the standard, for a skill in a folder of this name.
pub(super) fn is_fully_conforming(pairs: &[YamlPair], folder: &str) -> bool {
    let mut rules = RuleChecker { path: Path::new(""), target: TargetDialect::Spec, found: Vec::new() };
    rules.header(pairs, folder);
    rules.found.is_empty()
}

struct RuleChecker<'a> {
    path: &'a Path,
    target: TargetDialect,
    found: Vec<Diagnostic>,
}

impl RuleChecker<'_> {
    fn header(&mut self, pairs: &[YamlPair], folder: &str) {
        for (key, code) in [("name", "name-missing"), ("description", "description-missing")] {
            let has_text = |pair: &YamlPair| !pair.value.is_null() && !pair.value.as_typed().trim().is_empty();
            if !pairs.iter().any(|pair| pair.key == key && has_text(pair)) {
                self.error(1, code, &format!("the frontmatter has no `{key}`; add it"));
            }
        }
        for pair in pairs {
            match pair.key.as_str() {
                "name" => self.name(pair, folder),
                "description" => self.length(pair, "description-long", MAX_DESCRIPTION),
                "compatibility" => self.length(pair, "compatibility-long", MAX_COMPATIBILITY),
                "license" if self.target == TargetDialect::Spec => self.advise_text(pair),
                "license" => drop(self.text(pair)),
                "metadata" => self.metadata(pair),
                "allowed-tools"
                    if matches!(pair.value, YamlNode::Scalar { .. }) || self.target != TargetDialect::Spec => {}
                "allowed-tools" => {
                    self.warn(pair.line, "field-type", "`allowed-tools` should be one space-separated string")
                }
                key if self.target.keys().any(|known| known == key) => self.extension(pair),
                other => {
                    let correct_spelling = self
                        .target
                        .keys()
                        .find(|known| yaml::same_key(known, &other.replace("invokable", "invocable")));
                    let advice = correct_spelling
                        .map_or("move it to `meta.yaml` or under `metadata`".into(), |known| {
                            format!("write `{known}`")
                        });
                    self.error(
                        pair.line,
                        "unknown-key",
                        &format!("{} has no key `{}`; {advice}", self.target.label(), clip(other, 60)),
                    );
                }
            }
        }
    }

    /// Reports what skills-ref, the standard's reference validator, cannot read or reads wrongly.
    fn reference_validator(&mut self, text: &str) {
        let Some(header) = frontmatter::split(text).ok().and_then(|layout| layout.header) else { return };
        if let Some((line, feature)) = yaml::first_unsupported(header.yaml) {
            self.error(
                header.first_line + line - 1,
                "yaml-unsupported",
                &format!("the standard's validator refuses {feature}"),
            );
        }
        if let Some((before, _)) = header.yaml.split_once("---") {
            let is_whole = |read: yaml::LenientYaml| {
                read.repaired.is_none()
                    && ["name", "description"]
                        .iter()
                        .all(|key| read.root.get(key).is_some_and(|value| !value.is_null()))
            };
            let severity = if yaml::read(before, 1).is_ok_and(is_whole) { Severity::Warning } else { Severity::Error };
            let message = "the standard's validator ends the frontmatter at this `---`; write it another way";
            self.report(header.first_line + before.matches('\n').count(), severity, "frontmatter-cut", message);
        }
    }

    fn extension(&mut self, pair: &YamlPair) {
        match pair.key.as_str() {
            "disable-model-invocation" | "user-invocable"
                if self.target == TargetDialect::DolphinX && !pair.value.to_json().is_boolean() =>
            {
                self.error(pair.line, "field-type", &format!("`{}` must be true or false", pair.key));
            }
            "version" | "displayName" | "category" | "argument-hint" if self.target == TargetDialect::DolphinX => {
                _ = self.text(pair)
            }
            _ => {}
        }
    }

    /// Warns if the target would not see that the skill is restricted, and so would let a model start it.
    fn restriction(&mut self, skill: &Skill, pairs: &[YamlPair]) {
        let is_seen = match self.target {
            TargetDialect::Codex => {
                skill.metadata.get("codex").is_some_and(|codex| codex["policy"]["allow_implicit_invocation"] == false)
            }
            TargetDialect::ClaudeCode | TargetDialect::DolphinX => {
                pairs.iter().any(|pair| pair.key == "disable-model-invocation")
            }
            _ => true,
        };
        if skill.disable_model_invocation && !is_seen {
            let message = format!(
                "{} will not see that models must not start this skill; \
                 `jineng convert` puts the setting where that client reads it",
                self.target.label()
            );
            self.warn(1, "restriction-ignored", &message);
        }
    }

    fn name(&mut self, pair: &YamlPair, folder: &str) {
        let Some(written) = self.text(pair) else { return };
        let shown = clip(written, 80);
        if !self.target.accepts_name(written) {
            let message = format!(
                "`{shown}` is not 1 to 64 lowercase letters, digits and single inner hyphens; try `{}`",
                name::slug(written)
            );
            self.error(pair.line, "name-format", &message);
        }
        if !written.nfkc().eq(folder.nfkc()) {
            self.error(
                pair.line,
                "name-mismatch",
                &format!("`{shown}` is in a folder named `{folder}`; rename the skill or the folder"),
            );
        }
    }

    fn length(&mut self, pair: &YamlPair, code: &'static str, limit: usize) {
        let length = self.text(pair).map_or(0, |text| text.trim().chars().count());
        if length > limit {
            self.error(pair.line, code, &format!("`{}` has {length} characters; shorten it to {limit}", pair.key));
        }
    }

    fn metadata(&mut self, metadata: &YamlPair) {
        let is_spec = self.target == TargetDialect::Spec;
        if !matches!(metadata.value, YamlNode::Map(_)) && !metadata.value.is_null() {
            let severity = if is_spec { Severity::Warning } else { Severity::Error };
            self.report(metadata.line, severity, "field-type", "`metadata` must be a map from strings to strings");
        }
        metadata.value.pairs().iter().filter(|_| is_spec).for_each(|pair| self.advise_text(pair));
    }

    /// Warns about a value that the standard defines as text, and that its validator accepts in any form.
    fn advise_text(&mut self, pair: &YamlPair) {
        if !pair.value.is_null() && !pair.value.to_json().is_string() {
            let message = format!("YAML does not read `{}` as a string; quote its value", clip(&pair.key, 60));
            self.warn(pair.line, "field-type", &message);
        }
    }

    fn text<'p>(&mut self, pair: &'p YamlPair) -> Option<&'p str> {
        if !matches!(pair.value, YamlNode::Scalar { .. }) {
            let message = format!("`{}` must be text, not a list or a map; quote its value", clip(&pair.key, 60));
            self.error(pair.line, "field-type", &message);
        }
        pair.value.scalar()
    }

    fn error(&mut self, line: usize, code: &'static str, message: &str) {
        self.report(line, Severity::Error, code, message);
    }

    fn warn(&mut self, line: usize, code: &'static str, message: &str) {
        self.report(line, Severity::Warning, code, message);
    }

    fn report(&mut self, line: usize, severity: Severity, code: &'static str, message: &str) {
        let adjusted = self.target.severity_of(code, severity);
        self.found.extend(
            adjusted.map(|severity| Diagnostic { severity, ..Diagnostic::error(self.path, line, code, message) }),
        );
    }
}
