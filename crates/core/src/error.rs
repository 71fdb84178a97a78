//! The error that every operation returns.

use std::fmt;

use jineng_action::Fault;
use jineng_text::ErrorCode;
use serde::Serialize;

/// The broad cause of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no such skill or file.
    NotFound,
    /// It exists, but this caller may not have it.
    Refused,
    /// The request itself is wrong.
    Invalid,
    /// jineng cannot work with this configuration or these folders.
    Setup,
}

/// A failed operation. It says what went wrong, and what to try next.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Error {
    #[serde(skip)]
    kind: ErrorKind,
    #[schemars(with = "String")]
    code: ErrorCode,
    message: String,
    hint: String,
}

impl Error {
    /// Creates an error, for a program that reports its own failures in the same form as jineng's.
    pub fn new(kind: ErrorKind, code: ErrorCode, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, code, message: message.into(), hint: hint.into() }
    }

    #[doc(hidden)]
    pub fn not_found(code: ErrorCode, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, code, message, hint)
    }

    #[doc(hidden)]
    pub fn refused(code: ErrorCode, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, code, message, hint)
    }

    #[doc(hidden)]
    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, ErrorCode::InvalidArguments, message, hint)
    }

    /// Returns the broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Returns a stable name for the exact cause, such as `unknown_skill`.
    pub fn code(&self) -> &'static str {
        self.code.as_str()
    }

    /// Returns the exact cause as a value to match on.
    pub fn error_code(&self) -> ErrorCode {
        self.code
    }

    /// Returns what went wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Returns what to try next.
    pub fn hint(&self) -> &str {
        &self.hint
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.message, self.hint)
    }
}

impl std::error::Error for Error {}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::new(error.code, error.message, error.hint)
    }
}

impl From<jineng_package::Error> for Error {
    fn from(error: jineng_package::Error) -> Self {
        let kind = match error.code {
            ErrorCode::UnknownSkill | ErrorCode::NoLock => ErrorKind::NotFound,
            ErrorCode::NoGit | ErrorCode::LockTooNew => ErrorKind::Setup,
            _ => ErrorKind::Refused,
        };
        Self::new(kind, error.code, error.message, error.hint)
    }
}

/// Returns "did you mean `a` or `b`?" if any candidate is spelled like `wanted`.
pub fn did_you_mean<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let near = jineng_text::nearest(wanted, candidates);
    (!near.is_empty()).then(|| format!("did you mean `{}`?", near.join("` or `")))
}
