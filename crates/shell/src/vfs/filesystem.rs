//! Finds and lists the files in the mounts.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::journal::Journal;
use super::mount::Mount;
use super::node::{NodeKind, NodeStat, VfsNode};

/// The virtual file system of one shell.
pub(crate) struct Vfs {
    pub(super) mounts: Vec<Mount>,
    /// Whether byte order marks and carriage returns are removed from text.
    pub(super) cleans_text: bool,
    /// The folder in which converted documents are cached.
    pub(super) cache: Option<PathBuf>,
    pub journal: Journal,
}

impl Vfs {
    pub fn new(mounts: Vec<Mount>, cleans_text: bool, cache: Option<PathBuf>) -> Self {
        Self { mounts, cleans_text, cache, journal: Journal::default() }
    }

    /// Returns the folder that a shell starts in, which is the first mount.
    pub fn start_folder(&self) -> String {
        format!("/{}", self.mounts.first().map_or("", |mount| mount.name))
    }

    /// Looks up a path. It must be absolute, and normalised by [`join`](super::path::join).
    pub fn find(&self, path: &str) -> io::Result<VfsNode> {
        if path == "/" {
            return Ok(VfsNode { path: path.into(), kind: NodeKind::Folder, location: None });
        }
        let inside = path.trim_start_matches('/');
        let (name, below) = inside.split_once('/').unwrap_or((inside, ""));
        let mount_index = self.mounts.iter().position(|mount| mount.name == name).ok_or_else(|| {
            let names: Vec<_> = self.mounts.iter().map(|mount| format!("/{}", mount.name)).collect();
            io::Error::new(
                ErrorKind::NotFound,
                format!("No such file or directory (the shell has only {})", names.join(" and ")),
            )
        })?;
        let (real, stat) = self.mounts[mount_index].locate(Path::new(below))?;
        Ok(VfsNode { path: path.into(), kind: stat.kind, location: Some((mount_index, real)) })
    }

    pub fn stat(&self, node: &VfsNode) -> io::Result<NodeStat> {
        let Some((mount_index, real)) = &node.location else { return Ok(NodeStat::ROOT) };
        let stat = NodeStat::of(&self.mounts[*mount_index].dir.metadata(Path::new(".").join(real))?)
            .ok_or(ErrorKind::NotFound)?;
        Ok(NodeStat { kind: node.kind, ..stat })
    }

    /// Returns the entries of a folder, sorted by name. Links that point outside their mount are left out.
    pub fn list(&self, folder: &VfsNode) -> io::Result<Vec<VfsNode>> {
        self.list_with_bad_links(folder, &mut Vec::new())
    }

    /// Like [`Self::list`], but adds the path of each link that cannot be followed to `bad_links`.
    pub fn list_with_bad_links(&self, folder: &VfsNode, bad_links: &mut Vec<String>) -> io::Result<Vec<VfsNode>> {
        if folder.kind == NodeKind::File {
            return Err(ErrorKind::NotADirectory.into());
        }
        let child = |name: &str| format!("{}/{name}", folder.path.trim_end_matches('/'));
        let Some((mount_index, real)) = &folder.location else {
            return self.mounts.iter().map(|mount| self.find(&child(mount.name))).collect();
        };
        let mount = &self.mounts[*mount_index];
        let mut nodes = Vec::new();
        for entry in mount.dir.read_dir(Path::new(".").join(real))? {
            let entry = entry?;
            let name = entry.file_name();
            let kind = entry.file_type()?;
            let path = child(&name.to_string_lossy());
            let real = real.join(&name);
            if name.to_str().is_none() {
                self.journal.add_note(format!("{path} is left out, because its name is not UTF-8; rename it"));
            } else if kind.is_symlink() {
                let is_shown = || [false, true].into_iter().all(|is_folder| !(mount.hidden_filter)(&real, is_folder));
                match self.find(&path) {
                    Ok(target) => nodes.extend(listed_link(target, folder)),
                    Err(error) if error.kind() == ErrorKind::PermissionDenied && is_shown() => bad_links.push(path),
                    Err(_) => {}
                }
            } else if (kind.is_file() || kind.is_dir()) && !(mount.hidden_filter)(&real, kind.is_dir()) {
                nodes.push(VfsNode {
                    path,
                    kind: if kind.is_dir() { NodeKind::Folder } else { NodeKind::File },
                    location: Some((*mount_index, real)),
                });
            }
        }
        nodes.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(nodes)
    }
}

/// Returns the entry for a link in `folder`. A link to a folder is left out if following it could cause a loop.
fn listed_link(target: VfsNode, folder: &VfsNode) -> Option<VfsNode> {
    if target.kind == NodeKind::File {
        return Some(target);
    }
    let ((_, target_path), (_, folder_path)) = target.location.as_ref().zip(folder.location.as_ref())?;
    let is_behind_a_link = !Path::new(&folder.path).components().skip(2).eq(folder_path.components());
    (!is_behind_a_link && !folder_path.starts_with(target_path))
        .then_some(VfsNode { kind: NodeKind::LinkToFolder, ..target })
}
