//! Why an environment could not be set up.

use std::io;

/// A failure, with what the user can do about it.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// What went wrong.
    pub message: String,
    /// What to try next.
    pub hint: String,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), hint: hint.into() }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(
            format!("the environment cannot be stored: {error}"),
            "check that $JINENG_HOME is writable and has room",
        )
    }
}
