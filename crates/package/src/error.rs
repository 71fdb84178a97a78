//! The error type for refused packages and failed installs.

use jineng_text::ErrorCode;

use std::io;
use std::path::Path;

/// An error that names what failed, why it failed and what the user can do about it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, serde::Serialize)]
#[error("{message}; {hint}")]
pub struct Error {
    /// A stable name for the cause.
    pub code: ErrorCode,
    /// What went wrong.
    pub message: String,
    /// What to try.
    pub hint: String,
}

impl Error {
    pub(crate) fn new(code: ErrorCode, message: impl AsRef<str>, hint: impl Into<String>) -> Self {
        // The message may quote a package or a server, so control characters are removed before it can reach a
        // terminal.
        Self {
            code,
            message: jineng_text::clip(&jineng_text::one_line(message.as_ref()), 1_500).into(),
            hint: hint.into(),
        }
    }

    /// Returns the error for a package that is itself invalid.
    pub(crate) fn package(message: impl AsRef<str>) -> Self {
        Self::new(
            ErrorCode::PackageInvalid,
            message,
            "nothing was changed; fix the package, or ask its author to fix it",
        )
    }

    /// Returns a function for `map_err` that converts an I/O error and adds the path to its message.
    pub fn io(path: &Path) -> impl Fn(io::Error) -> Self + Copy {
        move |error| {
            Self::new(
                ErrorCode::Io,
                format!("{}: {error}", path.display()),
                "check the path, its permissions and the free space",
            )
        }
    }
}

pub(crate) fn no_skill(place: &str) -> Error {
    Error::new(ErrorCode::NoSkill, format!("there is no SKILL.md in `{place}`"), "a skill is a folder with a SKILL.md")
}

/// Lists the names that are nearest to an unknown one, or else the first of them.
pub(crate) fn nearest_or_first<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> String {
    let names = Vec::from_iter(names);
    let near = jineng_text::nearest(wanted, names.iter().copied());
    if near.is_empty() { names[..names.len().min(30)].join(", ") } else { near.join(", ") }
}
