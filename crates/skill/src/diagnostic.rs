//! Errors and warnings about a skill's files, with their locations.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

/// How much a [`Diagnostic`] matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The file cannot be used, or breaks a rule of the target it was checked against.
    Error,
    /// The file is used, but perhaps not as its author intended.
    Warning,
}

/// One finding about one file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The file or folder, as an absolute path.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
    /// The line, counted from 1. It is 1 for a finding about the whole file.
    pub line: usize,
    /// How much it matters.
    pub severity: Severity,
    /// A stable name for the kind of finding, such as `yaml-repaired`.
    pub code: &'static str,
    /// What is wrong, and how to fix it.
    pub message: String,
}

impl Diagnostic {
    #[doc(hidden)]
    pub fn error(path: &Path, line: usize, code: &'static str, message: impl Into<String>) -> Self {
        Self { path: path.to_owned(), line, severity: Severity::Error, code, message: message.into() }
    }

    #[doc(hidden)]
    pub fn warning(path: &Path, line: usize, code: &'static str, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(path, line, code, message) }
    }

    /// Whether the severity is [`Severity::Error`].
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {} [{}]", self.path.display(), self.line, self.message, self.code)
    }
}

/// Serialises a path as text even if it is not valid Unicode, so that one such folder cannot make a whole report fail.
pub fn serialize_path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
