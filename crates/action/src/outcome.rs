//! The result of a run, and the record of what it did.

use serde::Serialize;
use serde_json::Value;

use crate::fault::Fault;
use crate::image::Image;

/// A finished run, with secrets redacted.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether the run succeeded.
    pub ok: bool,
    /// The script's output, or the tool's result.
    pub output: Value,
    /// Why the run failed, if it did.
    pub error: Option<Fault>,
    /// Every tool call in order, including those made by other skills that this one called.
    pub calls: Vec<Call>,
    /// What the script logged or printed.
    pub logs: Vec<Log>,
    /// How the skill's `fallback` was used, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Fallback>,
    /// The id under which the run is recorded, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<i64>,
    /// The images that the run read, made or received. They are collected only if a model reads the outcome.
    #[serde(skip)]
    pub images: Vec<Image>,
}

/// The record of one tool call.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Call {
    /// The tool's name.
    pub tool: String,
    /// The arguments of the call, with secrets redacted.
    pub arguments: Value,
    /// Whether the call succeeded, failed or was denied.
    pub status: CallStatus,
    /// The skill that made the call, if that is not the skill that was run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill: Option<String>,
    /// Why the call failed or was denied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The permissions that the call needed, and what allowed each of them.
    pub decisions: Vec<Approval>,
    /// Whether a mock answered instead of the real tool.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub mocked: bool,
    /// The file that the call created in the skill's output folder, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The files that a bundled script wrote and that were kept as its output, up to 100.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// How long the call took, in milliseconds.
    pub duration_ms: u64,
    /// The result of the call. It is set only on request, and is never stored.
    #[serde(skip)]
    #[doc(hidden)]
    pub result: Option<Value>,
}

/// How a [`Call`] ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CallStatus {
    /// The call succeeded.
    Ok,
    /// The call failed.
    Error,
    /// The call was not permitted.
    Denied,
}

/// A permission that a call needed, and what allowed it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Approval {
    /// The permission, such as `network:example.com:443`.
    pub permission: String,
    /// What allowed it: `grant` (a stored grant), `allow` (allowed for this run), `prompt` (the user agreed when
    /// asked), `built-in` (the default for a built-in skill) or `test` (the run is a test).
    pub by: &'static str,
}

/// One line of a script's log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Log {
    /// The level: `info` or `warn`.
    pub level: &'static str,
    /// The text that was logged.
    pub message: String,
}

/// The record of a run that failed and used its skill's `fallback`.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Fallback {
    /// The skill that ran instead, if any.
    pub skill: Option<String>,
    /// The message that the skill's author wrote for the user, if any.
    pub message: Option<String>,
    /// Why the original skill failed.
    pub cause: Fault,
}

/// Creates the outcome of a run that failed before it started.
impl From<Fault> for Outcome {
    fn from(fault: Fault) -> Self {
        Self { ok: false, error: Some(fault), ..Self::of(Value::Null) }
    }
}

impl Outcome {
    /// Returns a successful outcome with no tool calls.
    #[doc(hidden)]
    pub fn of(output: Value) -> Self {
        Self {
            ok: true,
            output,
            error: None,
            calls: Vec::new(),
            logs: Vec::new(),
            fallback: None,
            id: None,
            images: Vec::new(),
        }
    }
}
