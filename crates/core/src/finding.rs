//! One line of the report that `jineng doctor` prints. Each part of jineng reports on itself in this form.

use std::fmt::Display;

use serde::Serialize;

/// The result of trying one part of the setup.
#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    /// The name of the part, such as `root` or `sandbox`.
    pub part: &'static str,
    /// Whether the part works.
    pub status: Health,
    /// What was found, and how to fix it if it needs fixing.
    pub message: String,
}

/// Whether a part of the setup works.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    /// It works.
    Ok,
    /// It is optional, and is not set up.
    Off,
    /// Some skills will not work.
    Warning,
    /// It is set up, and does not work.
    Error,
}

impl Finding {
    /// Creates a finding.
    pub fn new(part: &'static str, status: Health, message: impl Display) -> Self {
        Self { part, status, message: message.to_string() }
    }

    /// Creates a finding that is an error if `result` is one.
    pub fn from_result(part: &'static str, result: Result<String, impl Display>) -> Self {
        match result {
            Ok(message) => Self::new(part, Health::Ok, message),
            Err(cause) => Self::new(part, Health::Error, cause),
        }
    }
}
