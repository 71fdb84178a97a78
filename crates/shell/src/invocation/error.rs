//! The ways in which a command can end.

use std::io::{self, ErrorKind};

/// The exit code of a command, or the reason why it ended early.
pub(crate) type CommandResult = Result<i32, CommandError>;

/// The reason why a command ended early.
#[derive(Debug)]
pub(crate) enum CommandError {
    /// Reading or writing failed. Usually the pipe was closed, or the command line ran out of time.
    Io(io::Error),
    /// The command cannot do what was asked. It exits with code 2.
    Invalid(String),
    /// The command would exceed a limit. This makes the whole command line fail.
    Limit(String),
    /// The command has printed its help. It exits with code 0.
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
