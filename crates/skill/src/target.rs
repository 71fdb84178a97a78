//! The clients that a skill can be checked against and converted for, and what each reads.

use crate::{Severity, name};

/// Whose rules to apply.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Only what stops jineng from using a skill is an error.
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

const STANDARD: &str = "name description license compatibility metadata allowed-tools";

impl Target {
    /// The keys of the frontmatter, as the target spells them.
    pub(crate) fn keys(self) -> impl Iterator<Item = &'static str> {
        let (standard, own) = match self {
            Self::Jineng | Self::Spec | Self::Codex => (STANDARD, ""),
            Self::ClaudeCode => (
                STANDARD,
                "when_to_use argument-hint arguments disable-model-invocation user-invocable disallowed-tools model effort \
                 context agent hooks paths shell",
            ),
            Self::DolphinX => {
                (STANDARD, "version displayName category argument-hint disable-model-invocation user-invocable")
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

    pub(crate) fn takes_name(self, written: &str) -> bool {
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

    /// How much a breach of one of the standard's rules matters to the target, if at all.
    pub(crate) fn weigh(self, code: &str, in_standard: Severity) -> Option<Severity> {
        match (self, code) {
            (Self::Jineng | Self::Spec, _) => Some(in_standard),
            (_, "file-name") => Some(Severity::Error),
            (_, "name-mismatch") | (Self::Codex | Self::DolphinX, "unknown-key") => None,
            (Self::ClaudeCode, "name-missing") | (Self::ClaudeCode | Self::Codex, "compatibility-long") => None,
            // Each key is optional there, and has a default.
            (Self::ClaudeCode, "frontmatter-missing" | "description-missing" | "description-long") => {
                Some(Severity::Warning)
            }
            (Self::ClaudeCode, "name-format" | "unknown-key" | "field-type") => Some(Severity::Warning),
            _ => Some(in_standard),
        }
    }
}
