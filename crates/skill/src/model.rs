//! The [`Skill`] type, into which every dialect is parsed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::text::{SkillText, StoredText};

/// A skill, whatever dialect it was written in. Its serialised form is only for caches, and leaves out the text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    /// The name as written, or the folder's name if the skill gives none.
    pub name: String,
    /// The description as written, or the body's first paragraph if the skill gives none.
    pub description: String,
    /// Further text about when to use the skill.
    pub when_to_use: Option<String>,
    /// The version. It is kept as text, so that `1.10` does not become `1.1`.
    pub version: Option<String>,
    /// The name to show to people.
    pub display_name: Option<String>,
    /// A label for grouping.
    pub category: Option<String>,
    /// The licence's name or file.
    pub license: Option<String>,
    /// What the skill needs, in prose.
    pub compatibility: Option<String>,
    /// A hint about the arguments to pass, such as `[file] [format]`.
    pub argument_hint: Option<String>,
    /// Names for the positional arguments.
    pub arguments: Vec<String>,
    /// Tools that the skill asks its client to approve in advance.
    pub allowed_tools: Vec<String>,
    /// Phrases that show that a request is meant for this skill.
    pub triggers: Vec<String>,
    /// Sample requests.
    pub examples: Vec<String>,
    /// Models may neither see nor load the skill.
    pub disable_model_invocation: bool,
    /// Users may invoke the skill.
    pub user_invocable: bool,
    /// The skill comes first in a catalog.
    pub always: bool,
    /// The skill can never be granted more than these permissions. `None` sets no limit, and an empty list allows
    /// nothing.
    pub permissions: Option<Vec<String>>,
    /// The only tools that the skill may call. `None` sets no limit.
    pub tools: Option<Vec<String>>,
    /// The skill may call only tools that change nothing.
    pub read_only: bool,
    /// A JSON Schema for a run's arguments.
    #[serde(with = "as_json_text")]
    pub parameters: Option<Value>,
    /// What must be present on the machine.
    pub requires: Requirements,
    /// What to do when a run fails.
    pub fallback: Option<FallbackRule>,
    /// The `metadata` map, together with every key that has no field here.
    #[serde(with = "as_json_text")]
    pub metadata: Map<String, Value>,
    #[serde(skip)]
    pub(crate) text: SkillText,
    pub(crate) body_start: usize,
}

impl Skill {
    /// The whole entry file.
    pub fn text(&self) -> &str {
        self.text.get()
    }

    /// The instructions, without the blank lines around them.
    pub fn body(&self) -> &str {
        self.body_of(self.text())
    }

    /// Passes the whole entry file and the instructions to `read`. Unlike [`Self::text`], this does not bring a stored
    /// text back into memory for good, so it suits a pass over every skill. Returns `None` if the text has been lost.
    pub fn peek<T>(&self, read: impl FnOnce(&str, &str) -> T) -> Option<T> {
        self.text.peek().map(|text| read(&text, self.body_of(&text)))
    }

    /// Frees the text. It is read from `place` when it is next needed.
    pub fn set_stored_text(&mut self, place: Arc<dyn StoredText>) {
        self.text = SkillText::stored(place);
    }

    /// Returns the part of the entry file before the instructions.
    pub(crate) fn head(&self) -> &str {
        self.text().get(..self.body_start).unwrap_or_default()
    }

    fn body_of<'a>(&self, text: &'a str) -> &'a str {
        text.get(self.body_start..).unwrap_or_default().trim_end()
    }

    /// Describes each feature of the skill that some clients run and jineng does not, in words that can follow "this skill".
    pub fn features_not_run(&self) -> Vec<&'static str> {
        let body = self.body();
        let starts_command = |(at, _): (usize, &str)| body[..at].chars().next_back().is_none_or(char::is_whitespace);
        let features = [
            (
                self.metadata.contains_key("hooks"),
                "declares hooks, which jineng does not run, so any guard in them is not in force",
            ),
            (
                body.match_indices("!`").any(starts_command) || body.contains("```!\n"),
                "has commands marked with `!`, which jineng does not run, so their output is not in the instructions",
            ),
        ];
        features.into_iter().filter_map(|(is_used, text)| is_used.then_some(text)).collect()
    }

    /// Replaces the instructions.
    pub fn set_body(&mut self, body: &str) {
        self.text = SkillText::held([self.head(), body].concat());
    }

    /// The line of the entry file on which [`Self::body`] starts.
    pub fn body_line(&self) -> usize {
        self.head().matches('\n').count() + 1
    }
}

/// Serialises a JSON value as text, because a compact format cannot read back a value whose shape it does not know.
mod as_json_text {
    use serde::de::DeserializeOwned;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(value).map_err(serde::ser::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<T, D::Error> {
        serde_json::from_str(<&str>::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// What a skill needs on the machine.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Requirements {
    /// Programs that must all be on `PATH`.
    pub bins: Vec<String>,
    /// Programs of which at least one must be on `PATH`.
    pub any_bins: Vec<String>,
    /// Environment variables that must be set.
    pub env: Vec<String>,
    /// The operating systems that the skill supports. An empty list means all of them.
    pub systems: Vec<System>,
}

/// An operating system that a skill can ask for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the variants need no explanation")]
pub enum System {
    Linux,
    MacOs,
    Windows,
}

impl System {
    /// Parses the name of a system, as people, Node.js or Python spell it.
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name.to_lowercase().replace([' ', '-', '_'], "").as_str() {
            "linux" => Some(Self::Linux),
            "darwin" | "macos" | "mac" | "osx" | "macosx" => Some(Self::MacOs),
            "win32" | "windows" | "win" => Some(Self::Windows),
            _ => None,
        }
    }

    /// Returns the system's usual name.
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

/// What to do when a run fails, as declared under `fallback` in blockcell's dialect.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FallbackRule {
    /// `degrade`, `skip`, `alternative` or `error`.
    pub strategy: Option<String>,
    /// What to tell the user.
    pub message: Option<String>,
    /// The skill to try instead.
    pub alternative_skill: Option<String>,
}
