//! The clients that a skill can be checked against and converted for, and the rules of each.

use crate::diagnostic::Severity;
use crate::name;

/// The standard or client whose rules apply to a check or a conversion.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TargetDialect {
    /// jineng itself. Only problems that stop jineng from using a skill are errors.
    #[default]
    Jineng,
    /// The Agent Skills standard.
    Spec,
    /// Claude Code.
    ClaudeCode,
    /// OpenAI's Codex.
    Codex,
    /// DolphinX.
    DolphinX,
    /// blockcell, which reads `meta.yaml` and no frontmatter.
    Blockcell,
}

const STANDARD_KEYS: &str = "name description license compatibility metadata allowed-tools";

impl TargetDialect {
    /// Returns the frontmatter keys that the target knows, in its own spelling.
    pub(crate) fn keys(self) -> impl Iterator<Item = &'static str> {
        let (standard, own) = match self {
            Self::Jineng | Self::Spec | Self::Codex => (STANDARD_KEYS, ""),
            Self::ClaudeCode => (
                STANDARD_KEYS,
                "when_to_use argument-hint arguments disable-model-invocation user-invocable disallowed-tools model effort \
                 context agent hooks paths shell",
            ),
            Self::DolphinX => {
                (STANDARD_KEYS, "version displayName category argument-hint disable-model-invocation user-invocable")
            }
            Self::Blockcell => ("", ""),
        };
        standard.split_whitespace().chain(own.split_whitespace())
    }

    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Jineng | Self::Spec => "the standard",
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::DolphinX => "DolphinX",
            Self::Blockcell => "blockcell",
        }
    }

    pub(crate) fn accepts_name(self, written: &str) -> bool {
        match self {
            Self::Jineng | Self::Spec => name::is_standard(written),
            Self::Codex => written.chars().count() <= name::MAX_LENGTH,
            Self::ClaudeCode => written.is_ascii() && name::is_standard(written),
            Self::DolphinX => {
                written.is_ascii()
                    && written.len() <= name::MAX_LENGTH
                    && name::is_standard(&written.replace("--", "-0-"))
            }
            Self::Blockcell => true,
        }
    }

    /// Returns the severity that the target gives to breaking one of the standard's rules, or `None` if it ignores the
    /// rule.
    pub(crate) fn severity_of(self, code: &str, in_standard: Severity) -> Option<Severity> {
        match (self, code) {
            (Self::Jineng | Self::Spec, _) => Some(in_standard),
            (_, "file-name") => Some(Severity::Error),
            (_, "name-mismatch") | (Self::Codex | Self::DolphinX, "unknown-key") => None,
            (Self::ClaudeCode, "name-missing") | (Self::ClaudeCode | Self::Codex, "compatibility-long") => None,
            // In Claude Code, every key is optional and has a default.
            (Self::ClaudeCode, "frontmatter-missing" | "description-missing" | "description-long") => {
                Some(Severity::Warning)
            }
            (Self::ClaudeCode, "name-format" | "unknown-key" | "field-type") => Some(Severity::Warning),
            _ => Some(in_standard),
        }
    }
}
