//! The ways in which a command can end.

use std::io::{self, ErrorKind};

/// The exit code of a command, or the reason why it ended early.
pub(crate) type CommandResult = Result<i32, CommandError>;

/// Why a command ends early.
#[derive(Debug)]
pub(crate) enum CommandError {
    /// Its reader has gone, or its time is up.
    Io(io::Error),
    /// It cannot do what was asked: exit 2.
    Invalid(String),
    /// It would exceed a limit, so the whole command line fails.
    Limit(String),
    /// It has printed its help.
    HelpPrinted,
}

impl From<io::Error> for CommandError {
    fn from(error: io::Error) -> Self {
        if error.kind() == ErrorKind::FileTooLarge { Self::Limit(error.to_string()) } else { Self::Io(error) }
    }
}

impl From<String> for CommandError {
    fn from(message: String) -> Self {
        Self::Invalid(message)
    }
}

impl From<&str> for CommandError {
    fn from(message: &str) -> Self {
        Self::Invalid(message.into())
    }
}
