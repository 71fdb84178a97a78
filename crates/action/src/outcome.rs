//! What became of a run.

use serde::Serialize;
use serde_json::Value;

use crate::Fault;

/// A finished run, with secrets redacted.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether it did its job.
    pub ok: bool,
    /// The script's value, or the tool's result.
    pub output: Value,
    /// Why it failed.
    pub error: Option<Fault>,
    /// Every tool call, in order, including those of the skills that it called.
    pub calls: Vec<Call>,
    /// What the script logged or printed.
    pub logs: Vec<Log>,
    /// Set if the skill's `fallback` was used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Fallback>,
}

/// One tool call.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Call {
    /// The tool's name.
    pub tool: String,
    /// What it was given.
    pub arguments: Value,
    /// How it ended.
    pub status: CallStatus,
    /// The calling skill, if it is not the one that was run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill: Option<String>,
    /// Why it failed or was denied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What let it through the gate.
    pub decisions: Vec<Approval>,
    /// Whether a mock answered in the tool's place.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub mocked: bool,
    /// The file that it made in the skill's output folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// How long it took.
    pub duration_ms: u64,
    /// What it returned. Kept only on request, and never recorded.
    #[serde(skip)]
    #[doc(hidden)]
    pub result: Option<Value>,
}

/// How a [`Call`] ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CallStatus {
    /// The tool did its work.
    Ok,
    /// It failed.
    Error,
    /// The gate refused it.
    Denied,
}

/// Why the gate opened.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Approval {
    /// What was needed.
    pub permission: String,
    /// `grant`, `allow`, `prompt`, `built-in` or `test`.
    pub by: &'static str,
}

/// One line of a script's log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Log {
    /// `info` or `warn`.
    pub level: &'static str,
    /// The text.
    pub message: String,
}

/// The use of a skill's `fallback`.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Fallback {
    /// The skill that ran instead.
    pub skill: Option<String>,
    /// What the skill's author wants the user told.
    pub message: Option<String>,
    /// Why the skill itself failed.
    pub cause: Fault,
}

/// A run that never began.
impl From<Fault> for Outcome {
    fn from(fault: Fault) -> Self {
        Self { ok: false, error: Some(fault), ..Self::of(Value::Null) }
    }
}

impl Outcome {
    /// A success that called nothing.
    #[doc(hidden)]
    pub fn of(output: Value) -> Self {
        Self { ok: true, output, error: None, calls: Vec::new(), logs: Vec::new(), fallback: None }
    }
}
