//! The one model that every dialect is read into.

use serde::Serialize;
use serde_json::{Map, Value};

/// A skill, whatever dialect it was written in.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Skill {
    /// As written; the folder's name if there was none.
    pub name: String,
    /// As written; the body's first paragraph if there was none.
    pub description: String,
    /// More words on when the skill applies.
    pub when_to_use: Option<String>,
    /// Kept as text, so that `1.10` stays `1.10`.
    pub version: Option<String>,
    /// A name for people.
    pub display_name: Option<String>,
    /// A label for grouping.
    pub category: Option<String>,
    /// The licence's name or file.
    pub license: Option<String>,
    /// What the skill needs, in prose.
    pub compatibility: Option<String>,
    /// What to pass, such as `[file] [format]`.
    pub argument_hint: Option<String>,
    /// Names for the positional arguments.
    pub arguments: Vec<String>,
    /// Tools that the skill asks its client to approve in advance.
    pub allowed_tools: Vec<String>,
    /// Phrases that call for the skill.
    pub triggers: Vec<String>,
    /// Sample requests.
    pub examples: Vec<String>,
    /// Models may neither see nor load the skill.
    pub disable_model_invocation: bool,
    /// Users may invoke the skill.
    pub user_invocable: bool,
    /// The skill comes first in a catalog.
    pub always: bool,
    /// The most that the skill may ever be granted. `None` sets no ceiling; an empty list allows nothing.
    pub permissions: Option<Vec<String>>,
    /// The only tools that the skill may call. `None` sets no ceiling.
    pub tools: Option<Vec<String>>,
    /// The skill may call only tools that change nothing.
    pub read_only: bool,
    /// A JSON Schema for a run's arguments.
    pub parameters: Option<Value>,
    /// What must be present on the machine.
    pub requires: Requirements,
    /// What to do when a run fails.
    pub fallback: Option<Fallback>,
    /// The `metadata` map, joined by every key that has no field here.
    pub metadata: Map<String, Value>,
    pub(crate) text: String,
    pub(crate) body_start: usize,
}

impl Skill {
    /// The whole entry file.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The instructions, without the blank lines around them.
    pub fn body(&self) -> &str {
        self.text[self.body_start..].trim_end()
    }

    /// Replaces the instructions.
    pub fn set_body(&mut self, body: &str) {
        self.text.replace_range(self.body_start.., body);
    }

    /// The line of the entry file on which [`Self::body`] starts.
    pub fn body_line(&self) -> usize {
        self.text[..self.body_start].matches('\n').count() + 1
    }
}

/// What a skill needs of the machine.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Requirements {
    /// Programs that must all be on `PATH`.
    pub bins: Vec<String>,
    /// Programs of which one must be on `PATH`.
    pub any_bins: Vec<String>,
    /// Environment variables that must be set.
    pub env: Vec<String>,
    /// Operating systems, of which this must be one. Empty stands for any.
    pub systems: Vec<System>,
}

/// An operating system that a skill can ask for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum System {
    Linux,
    MacOs,
    Windows,
}

impl System {
    /// The system of this name, as people, Node.js or Python spell it.
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name.to_lowercase().replace([' ', '-', '_'], "").as_str() {
            "linux" => Some(Self::Linux),
            "darwin" | "macos" | "mac" | "osx" | "macosx" => Some(Self::MacOs),
            "win32" | "windows" | "win" => Some(Self::Windows),
            _ => None,
        }
    }

    /// Its usual name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Linux => "Linux",
            Self::MacOs => "macOS",
            Self::Windows => "Windows",
        }
    }

    /// Whether jineng is running on it.
    pub fn is_current(self) -> bool {
        Self::named(std::env::consts::OS) == Some(self)
    }
}

/// blockcell's plan for a failed run.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Fallback {
    /// `degrade`, `skip`, `alternative` or `error`.
    pub strategy: Option<String>,
    /// What to tell the user.
    pub message: Option<String>,
    /// The skill to try instead.
    pub alternative_skill: Option<String>,
}
