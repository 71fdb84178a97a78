//! Why a call or a run failed.

use std::fmt;
use std::path::PathBuf;

use jineng_text::ErrorCode;
use serde::Serialize;

/// The error of a tool call or a run: what went wrong, where, and what to try.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Fault {
    /// A stable name for the cause, such as `permission_denied`.
    pub code: &'static str,
    /// The same as `code`, which has to stay a string because it was released as one.
    #[serde(skip)]
    pub(crate) error_code: ErrorCode,
    /// What went wrong.
    pub message: String,
    /// A suggestion for fixing the problem. It may be empty.
    pub hint: String,
    /// The path of the script in which the error happened, if any.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "serialize_lossy")]
    pub path: Option<PathBuf>,
    /// The line in that script, starting at 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The column in that line, counted in characters and starting at 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    /// What the tool returned although it failed, such as a program's output.
    #[serde(skip)]
    #[doc(hidden)]
    pub partial: Option<Box<serde_json::Value>>,
}

fn serialize_lossy<S: serde::Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_ref().map(|path| path.to_string_lossy()).serialize(serializer)
}

impl Fault {
    /// Returns the cause as a value to match on.
    pub fn error_code(&self) -> ErrorCode {
        self.error_code
    }
}

#[doc(hidden)]
impl Fault {
    pub fn new(code: ErrorCode, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            code: code.as_str(),
            error_code: code,
            message: message.into(),
            hint: hint.into(),
            path: None,
            line: None,
            column: None,
            partial: None,
        }
    }

    /// Returns the fault of a tool that could not do what was asked.
    pub fn failed(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorCode::ToolFailed, message, hint)
    }

    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidArguments, message, hint)
    }

    pub fn denied(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorCode::PermissionDenied, message, hint)
    }

    pub fn limit(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorCode::LimitExceeded, message, hint)
    }

    pub fn with_partial(self, result: serde_json::Value) -> Self {
        Self { partial: Some(result.into()), ..self }
    }

    /// Returns the value that a script gets for the failed call: any partial result, plus an `error` field.
    pub fn as_result(&self) -> serde_json::Value {
        let mut fields = self.partial.as_ref().and_then(|partial| partial.as_object().cloned()).unwrap_or_default();
        fields.insert("error".into(), self.to_string().into());
        fields.into()
    }

    pub fn is_denial(&self) -> bool {
        self.error_code == ErrorCode::PermissionDenied
    }

    /// Returns whether this fault ends the run. A script can neither see nor catch such a fault.
    pub fn is_fatal(&self) -> bool {
        matches!(
            self.error_code,
            ErrorCode::PermissionDenied
                | ErrorCode::LimitExceeded
                | ErrorCode::Timeout
                | ErrorCode::Cancelled
                | ErrorCode::NotMocked
        )
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.message, if self.hint.is_empty() { "" } else { "; " }, self.hint)
    }
}

impl std::error::Error for Fault {}
