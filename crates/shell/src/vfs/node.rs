//! The files and folders of the virtual file system, and their metadata.

use std::path::PathBuf;
use std::time::SystemTime;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NodeKind {
    File,
    Folder,
    /// Only in a listing. jineng's own walks do not follow it.
    LinkToFolder,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct NodeStat {
    pub kind: NodeKind,
    pub size: u64,
    pub modified: SystemTime,
}

impl NodeStat {
    pub(super) const ROOT: Self = Self { kind: NodeKind::Folder, size: 0, modified: SystemTime::UNIX_EPOCH };

    /// FIFOs, sockets and devices do not exist here.
    pub(super) fn of(metadata: &cap_std::fs::Metadata) -> Option<Self> {
        let kind = [(metadata.is_file(), NodeKind::File), (metadata.is_dir(), NodeKind::Folder)]
            .into_iter()
            .find(|(is, _)| *is)?
            .1;
        let modified = metadata.modified().map_or(SystemTime::UNIX_EPOCH, |time| time.into_std());
        Some(Self { kind, size: metadata.len(), modified })
    }
}

/// Something that exists, found by a path or in a listing.
#[derive(Debug, Clone)]
pub(crate) struct VfsNode {
    /// Absolute, as the shell names it.
    pub path: String,
    pub kind: NodeKind,
    /// The mount's position and the real path in it; `None` for the root.
    pub(super) place: Option<(usize, PathBuf)>,
}

impl VfsNode {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}
