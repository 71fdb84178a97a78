//! Reading a settings file, and reporting a mistake in one without quoting it, since it may hold a token.

use std::ops::Range;
use std::path::Path;
use std::{fmt, fs, io};

use jineng_text::ErrorCode;

use crate::{Error, ErrorKind};

/// Reads a settings file as text. A missing file reads as an empty one.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let bytes = match fs::read(path) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Vec::new(),
        read => read.map_err(|error| invalid(path, &error))?,
    };
    let decoded = jineng_text::decode(&bytes).map_err(|error| invalid(path, &error))?;
    match decoded.damaged_line {
        Some(line) => Err(invalid(path, &format_args!("line {line} is not UTF-8"))),
        None => Ok(decoded.text),
    }
}

/// Returns the error for a mistake at `span` in the file's `text`. It gives the line's number, but not its content.
pub fn invalid_at(path: &Path, text: &str, span: Option<Range<usize>>, message: &str) -> Error {
    let line = span.and_then(|span| text.get(..span.start)).map_or(1, |before| before.matches('\n').count() + 1);
    invalid(path, &format_args!("line {line}: {}", without_quoted_value(message)))
}

/// Returns the error for a settings file that cannot be used.
pub fn invalid(path: &Path, cause: &dyn fmt::Display) -> Error {
    let message = format!("{} cannot be used: {}", path.display(), cause.to_string().trim_end());
    Error::new(ErrorKind::Setup, ErrorCode::ConfigInvalid, message, "fix the file, or move it away to use the defaults")
}

/// Removes the value that serde quotes when it finds a string in the wrong place.
pub(super) fn without_quoted_value(message: &str) -> String {
    match (message.split_once(" \""), message.rsplit_once('"')) {
        (Some((before, _)), Some((_, after))) => format!("{before}{after}"),
        _ => message.into(),
    }
}
