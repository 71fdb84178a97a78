//! Words I/O errors for the messages that commands print.

use std::io::{self, ErrorKind};

/// An error as a Unix tool words it.
pub(crate) fn reason(error: &io::Error) -> String {
    match error.kind() {
        _ if error.get_ref().is_some() => error.to_string(),
        ErrorKind::NotFound => "No such file or directory".into(),
        ErrorKind::IsADirectory => "Is a directory".into(),
        ErrorKind::NotADirectory => "Not a directory".into(),
        _ => error.to_string().split(" (os error").next().unwrap_or_default().into(),
    }
}
