//! The files and folders of the virtual file system, and their metadata.

use std::path::PathBuf;
use std::time::SystemTime;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NodeKind {
    File,
    Folder,
    /// This kind appears only in a folder listing. This crate's own commands do not follow it when they walk a tree.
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

    /// Returns `None` for FIFOs, sockets and devices, which the shell treats as if they did not exist.
    pub(super) fn of(metadata: &cap_std::fs::Metadata) -> Option<Self> {
        let kind = [(metadata.is_file(), NodeKind::File), (metadata.is_dir(), NodeKind::Folder)]
            .into_iter()
            .find(|(is, _)| *is)?
            .1;
        let modified = metadata.modified().map_or(SystemTime::UNIX_EPOCH, |time| time.into_std());
        Some(Self { kind, size: metadata.len(), modified })
    }
}

/// A file or folder that exists. It was found by its path or in a folder listing.
#[derive(Debug, Clone)]
pub(crate) struct VfsNode {
    /// The absolute path inside the shell, such as `/knowledge/a.md`.
    pub path: String,
    pub kind: NodeKind,
    /// The index of the mount, and the real path relative to it. It is `None` for the root folder.
    pub(super) location: Option<(usize, PathBuf)>,
}

impl VfsNode {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}
