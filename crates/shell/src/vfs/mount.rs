//! A host folder that the shell can read, and the check that keeps every path inside it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;
use encoding_rs::Encoding;

use super::node::{NodeKind, NodeStat};

/// Decides which files are hidden. It is given a path relative to the mount and whether that path is a folder. If it
/// returns true, the shell behaves as if the path did not exist.
pub type HiddenFilter = Arc<dyn Fn(&Path, bool) -> bool + Send + Sync>;

/// A folder that the shell can read.
pub struct Mount {
    pub(super) name: &'static str,
    pub(super) dir: Dir,
    pub(super) hidden_filter: HiddenFilter,
    pub(super) legacy_encoding: Option<&'static Encoding>,
    /// Whether HTML files are shown as Markdown. Otherwise they are source code, such as a skill's templates.
    pub(super) converts_web_pages: bool,
}

/// The error for a label that is not the name of any text encoding.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not the name of an encoding")]
pub struct UnknownEncoding(String);

impl Mount {
    /// Mounts `dir` at `/name`. Files in it that are not UTF-8 are decoded with `legacy_encoding`, such as `gbk`.
    pub fn new(
        name: &'static str,
        dir: Dir,
        hidden_filter: HiddenFilter,
        legacy_encoding: Option<&str>,
    ) -> Result<Self, UnknownEncoding> {
        let encoding_for = |label: &str| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| UnknownEncoding(label.into()))
        };
        let legacy_encoding = legacy_encoding.map(encoding_for).transpose()?;
        Ok(Self { name, dir, hidden_filter, legacy_encoding, converts_web_pages: false })
    }

    /// Shows the mount's HTML files as Markdown, like its other documents.
    pub fn with_web_pages_converted(self) -> Self {
        Self { converts_web_pages: true, ..self }
    }

    /// Resolves the links in `path`, and returns the real path and its metadata.
    ///
    /// Fails with `NotFound` if the given path, the real path, or any folder above either of them is hidden.
    pub(super) fn locate(&self, path: &Path) -> io::Result<(PathBuf, NodeStat)> {
        let real = self.dir.canonicalize(Path::new(".").join(path)).map_err(explain_escape)?;
        let real: PathBuf = real.components().filter(|part| *part != std::path::Component::CurDir).collect();
        let stat = NodeStat::of(&self.dir.metadata(Path::new(".").join(&real))?).ok_or(ErrorKind::NotFound)?;
        let is_hidden = |path: &Path| {
            let mut ancestors = path.ancestors().filter(|ancestor| !ancestor.as_os_str().is_empty()).enumerate();
            ancestors
                .any(|(level, ancestor)| (self.hidden_filter)(ancestor, level > 0 || stat.kind == NodeKind::Folder))
        };
        if is_hidden(path) || real != path && is_hidden(&real) {
            Err(ErrorKind::NotFound.into())
        } else {
            Ok((real, stat))
        }
    }
}

/// Gives a clear message to the error for a link that points outside the mount. cap-std refuses such a link itself, so
/// that error has no OS error code, unlike a real "permission denied".
fn explain_escape(error: io::Error) -> io::Error {
    match (error.kind(), error.raw_os_error()) {
        (ErrorKind::PermissionDenied, None) => {
            io::Error::new(ErrorKind::PermissionDenied, "the link leads out of the mount")
        }
        _ => error,
    }
}
