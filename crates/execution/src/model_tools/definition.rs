//! What a model's tool consists of.

use std::fmt;

use jineng_action::Image;
use jineng_core::Error;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::RunSession;

/// A tool as it is described to a model.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ToolDefinition {
    /// The name by which the model calls it.
    pub name: &'static str,
    /// When and how to call it.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Map<String, Value>,
    /// Whether it changes nothing, and reaches nothing outside the library.
    pub read_only: bool,
    /// Whether a model needs it before any other. A client that hides tools until they are searched for should show it.
    pub always_show: bool,
}

/// The result of a tool call, to give back to the model.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolOutput {
    /// The text of the result.
    pub text: String,
    /// The images that go with it, up to four. The text says what each of them is.
    pub images: Vec<Image>,
    /// The files that the text came from, for an answer to cite.
    pub sources: Vec<Source>,
}

/// A file of a skill, or one of its documents, that a model has read.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Source {
    /// The skill's name.
    pub skill: String,
    /// The path below the skill's documents if `is_document` is set, and otherwise below the skill's folder.
    pub path: String,
    /// Whether it is one of the documents that the shell has at `/knowledge`.
    pub is_document: bool,
}

impl Source {
    /// Returns the source for an absolute path in the skill's shell.
    pub(super) fn in_shell(session: &RunSession, skill: &str, path: &str) -> Option<Self> {
        let (mount, path) = path.strip_prefix('/')?.split_once('/')?;
        let skill = session.snapshot().get(skill)?.0.skill.name.clone();
        Some(Self { skill, path: path.into(), is_document: mount == "knowledge" })
    }
}

impl From<String> for ToolOutput {
    fn from(text: String) -> Self {
        Self { text, images: Vec::new(), sources: Vec::new() }
    }
}

/// A failed tool call. Its text is for the model to read, and says what to try next.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolError(pub(super) String);

impl ToolError {
    pub(super) fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ToolError {}

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        Self(error.to_string())
    }
}

/// Implemented by the type of a tool's arguments. The doc comments of its fields become the schema that the model reads.
pub(super) trait ModelTool: DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    const READ_ONLY: bool = true;
    const ALWAYS_SHOW: bool = false;
    /// Whether a call may hold its thread for seconds.
    const IS_SLOW: bool = !Self::READ_ONLY;

    fn description(session: &RunSession) -> String;

    /// Carries out the call, and returns what to give the model.
    fn call(self, session: &RunSession) -> Result<ToolOutput, ToolError>;
}
