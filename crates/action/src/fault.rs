//! Why a call or a run failed.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

/// A failure: the thing, the cause and the way out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Fault {
    /// A stable name for the cause, such as `permission_denied`.
    pub code: &'static str,
    /// What went wrong.
    pub message: String,
    /// What to try. It may be empty.
    pub hint: String,
    /// The script in which it happened.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "lossy")]
    pub path: Option<PathBuf>,
    /// The line of that script, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The column in that line, in characters from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    /// What a failed tool gave all the same, such as a program's output.
    #[serde(skip)]
    #[doc(hidden)]
    pub partial: Option<Box<serde_json::Value>>,
}

fn lossy<S: serde::Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_ref().map(|path| path.to_string_lossy()).serialize(serializer)
}

#[doc(hidden)]
impl Fault {
    pub fn new(code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into(), path: None, line: None, column: None, partial: None }
    }

    /// A tool could not do what was asked.
    pub fn failed(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new("tool_failed", message, hint)
    }

    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new("invalid_arguments", message, hint)
    }

    pub fn denied(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new("permission_denied", message, hint)
    }

    pub fn limit(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new("limit_exceeded", message, hint)
    }

    pub fn with_partial(self, result: serde_json::Value) -> Self {
        Self { partial: Some(result.into()), ..self }
    }

    /// As a script sees it: what the tool gave, with `error`.
    pub fn as_result(&self) -> serde_json::Value {
        let mut fields = self.partial.as_ref().and_then(|partial| partial.as_object().cloned()).unwrap_or_default();
        fields.insert("error".into(), self.to_string().into());
        fields.into()
    }

    pub fn is_denial(&self) -> bool {
        self.code == "permission_denied"
    }

    /// Whether it ends the run. A script can neither see nor catch such a fault.
    pub fn is_fatal(&self) -> bool {
        matches!(self.code, "permission_denied" | "limit_exceeded" | "timeout" | "cancelled" | "not_mocked")
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.message, if self.hint.is_empty() { "" } else { "; " }, self.hint)
    }
}

impl std::error::Error for Fault {}
