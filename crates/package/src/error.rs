//! Why a package was refused or an install did not happen.

use jineng_text::ErrorCode;

use std::io;
use std::path::Path;

/// The thing, the cause and the way out.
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
        // It may quote a package or a server, whose text must not drive the terminal.
        Self {
            code,
            message: jineng_text::clip(&jineng_text::one_line(message.as_ref()), 1_500).into(),
            hint: hint.into(),
        }
    }

    /// The package itself is at fault.
    pub(crate) fn package(message: impl AsRef<str>) -> Self {
        Self::new(ErrorCode::PackageInvalid, message, "nothing was changed; mend the package, or ask its author to")
    }

    /// For `map_err`.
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
