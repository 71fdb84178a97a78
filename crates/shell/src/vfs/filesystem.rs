//! The shell's whole world: a root folder that holds the mounts, and nothing else.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::journal::Journal;
use super::mount::Mount;
use super::node::{NodeKind, NodeStat, VfsNode};

pub(crate) struct Vfs {
    pub(super) mounts: Vec<Mount>,
    /// Whether text loses its byte order mark and carriage returns.
    pub(super) cleans_text: bool,
    /// Where converted documents are kept.
    pub(super) cache: Option<PathBuf>,
    pub journal: Journal,
}

impl Vfs {
    pub fn new(mounts: Vec<Mount>, cleans_text: bool, cache: Option<PathBuf>) -> Self {
        Self { mounts, cleans_text, cache, journal: Journal::default() }
    }

    /// The folder that a shell starts in: the first mount.
    pub fn start(&self) -> String {
        format!("/{}", self.mounts.first().map_or("", |mount| mount.name))
    }

    /// `path` is absolute and [`normalised`](join).
    pub fn find(&self, path: &str) -> io::Result<VfsNode> {
        if path == "/" {
            return Ok(VfsNode { path: path.into(), kind: NodeKind::Folder, place: None });
        }
        let inside = path.trim_start_matches('/');
        let (name, below) = inside.split_once('/').unwrap_or((inside, ""));
        let at = self.mounts.iter().position(|mount| mount.name == name).ok_or_else(|| {
            let names: Vec<_> = self.mounts.iter().map(|mount| format!("/{}", mount.name)).collect();
            io::Error::new(
                ErrorKind::NotFound,
                format!("No such file or directory (there is only {})", names.join(" and ")),
            )
        })?;
        let (real, stat) = self.mounts[at].locate(Path::new(below))?;
        Ok(VfsNode { path: path.into(), kind: stat.kind, place: Some((at, real)) })
    }

    pub fn stat(&self, node: &VfsNode) -> io::Result<NodeStat> {
        let Some((at, real)) = &node.place else { return Ok(NodeStat::ROOT) };
        let stat =
            NodeStat::of(&self.mounts[*at].dir.metadata(Path::new(".").join(real))?).ok_or(ErrorKind::NotFound)?;
        Ok(NodeStat { kind: node.kind, ..stat })
    }

    /// The folder's entries, by name. A link that leads out of its mount is not among them.
    pub fn list(&self, folder: &VfsNode) -> io::Result<Vec<VfsNode>> {
        if folder.kind == NodeKind::File {
            return Err(ErrorKind::NotADirectory.into());
        }
        let child = |name: &str| format!("{}/{name}", folder.path.trim_end_matches('/'));
        let Some((at, real)) = &folder.place else {
            return self.mounts.iter().map(|mount| self.find(&child(mount.name))).collect();
        };
        let mount = &self.mounts[*at];
        let mut nodes = Vec::new();
        for entry in mount.dir.read_dir(Path::new(".").join(real))? {
            let entry = entry?;
            let name = entry.file_name();
            let kind = entry.file_type()?;
            let path = child(&name.to_string_lossy());
            let real = real.join(&name);
            if name.to_str().is_none() {
                self.journal.note(format!("{path} is left out, because its name is not UTF-8; rename it"));
            } else if kind.is_symlink() {
                nodes.extend(self.find(&path).ok().and_then(|target| as_listed(target, folder)));
            } else if (kind.is_file() || kind.is_dir()) && !(mount.hides)(&real, kind.is_dir()) {
                nodes.push(VfsNode {
                    path,
                    kind: if kind.is_dir() { NodeKind::Folder } else { NodeKind::File },
                    place: Some((*at, real)),
                });
            }
        }
        nodes.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(nodes)
    }
}

/// A link to a folder is left out where following it could lead round in a circle.
fn as_listed(target: VfsNode, folder: &VfsNode) -> Option<VfsNode> {
    if target.kind == NodeKind::File {
        return Some(target);
    }
    let ((_, leads_to), (_, here)) = target.place.as_ref().zip(folder.place.as_ref())?;
    let is_behind_a_link = !Path::new(&folder.path).components().skip(2).eq(here.components());
    (!is_behind_a_link && !here.starts_with(leads_to)).then_some(VfsNode { kind: NodeKind::LinkToFolder, ..target })
}
