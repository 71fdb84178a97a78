//! The size limits of a package, and the errors for exceeding them.

use jineng_text::ErrorCode;

use crate::error::Error;

/// The maximum unpacked size of one skill or one archive, in bytes.
pub const MAX_BYTES: u64 = 30 << 20;
pub(crate) const MAX_FILES: usize = 10_000;
/// The maximum size of an archive file, in bytes. It allows for headers in addition to the content.
pub const MAX_STORED: u64 = MAX_BYTES + (16 << 20);

pub(crate) fn too_large(path: &str) -> Error {
    Error::new(
        ErrorCode::PackageTooLarge,
        format!("the package exceeds {} MiB at `{path}`", MAX_BYTES >> 20),
        "leave out or shrink its largest files",
    )
}

pub(crate) fn too_many_entries() -> Error {
    Error::new(
        ErrorCode::PackageTooLarge,
        format!("the package has more than {MAX_FILES} entries"),
        "leave out what the skill does not need",
    )
}
