//! A host folder that the shell can read, and the check that keeps every path inside it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;
use encoding_rs::Encoding;

use super::node::{NodeKind, NodeStat};

/// Given a path below a mount and whether it is a folder, says whether it does not exist for the shell.
pub type HiddenFilter = Arc<dyn Fn(&Path, bool) -> bool + Send + Sync>;

/// A folder that the shell can read.
pub struct Mount {
    pub(super) name: &'static str,
    pub(super) dir: Dir,
    pub(super) hides: HiddenFilter,
    pub(super) legacy_encoding: Option<&'static Encoding>,
}

/// No encoding has this label.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not the name of an encoding")]
pub struct UnknownEncoding(String);

impl Mount {
    /// Shows `dir` as `/name`. Its files that are not UTF-8 are read in `legacy_encoding`, such as `gbk`.
    pub fn new(
        name: &'static str,
        dir: Dir,
        hides: HiddenFilter,
        legacy_encoding: Option<&str>,
    ) -> Result<Self, UnknownEncoding> {
        let known = |label: &str| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| UnknownEncoding(label.into()))
        };
        Ok(Self { name, dir, hides, legacy_encoding: legacy_encoding.map(known).transpose()? })
    }

    /// Where `path` really is. It is hidden if either its written or its real place is, or any folder above those.
    pub(super) fn locate(&self, path: &Path) -> io::Result<(PathBuf, NodeStat)> {
        let real = self.dir.canonicalize(Path::new(".").join(path)).map_err(explain)?;
        let real: PathBuf = real.components().filter(|part| *part != std::path::Component::CurDir).collect();
        let stat = NodeStat::of(&self.dir.metadata(Path::new(".").join(&real))?).ok_or(ErrorKind::NotFound)?;
        let is_hidden = |path: &Path| {
            let mut places = path.ancestors().filter(|place| !place.as_os_str().is_empty()).enumerate();
            places.any(|(level, place)| (self.hides)(place, level > 0 || stat.kind == NodeKind::Folder))
        };
        if is_hidden(path) || real != path && is_hidden(&real) {
            Err(ErrorKind::NotFound.into())
        } else {
            Ok((real, stat))
        }
    }
}

/// cap-std refuses an escape itself, so unlike a real denial it has no OS code.
fn explain(error: io::Error) -> io::Error {
    match (error.kind(), error.raw_os_error()) {
        (ErrorKind::PermissionDenied, None) => {
            io::Error::new(ErrorKind::PermissionDenied, "the link leads out of the mount")
        }
        _ => error,
    }
}
