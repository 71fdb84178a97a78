//! Formats I/O errors for the messages that commands print.

use std::io::{self, ErrorKind};

/// Returns the message that a Unix tool would print for this error.
pub(crate) fn unix_message(error: &io::Error) -> String {
    match error.kind() {
        _ if error.get_ref().is_some() => error.to_string(),
        ErrorKind::NotFound => "No such file or directory".into(),
        ErrorKind::IsADirectory => "Is a directory".into(),
        ErrorKind::NotADirectory => "Not a directory".into(),
        _ => error.to_string().split(" (os error").next().unwrap_or_default().into(),
    }
}
