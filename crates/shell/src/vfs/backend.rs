//! Presents the virtual file system to bashkit, for its own commands.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bashkit::{DirEntry, FileType, FsBackend, Metadata, Result, async_trait};

use super::error::unix_message;
use super::filesystem::Vfs;
use super::node::{NodeKind, VfsNode};
use super::path::join;

/// The largest file that bashkit's commands can read, in bytes. They load a whole file into memory.
const MAX_READ: usize = 256 << 20;

pub(crate) struct VfsBackend(pub Arc<Vfs>);

impl VfsBackend {
    fn find(&self, path: &Path) -> io::Result<VfsNode> {
        let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        self.0.find(&join("/", &path)).map_err(|error| io::Error::new(error.kind(), unix_message(&error)))
    }

    fn metadata(&self, node: &VfsNode) -> io::Result<Metadata> {
        let stat = self.0.stat(node)?;
        let (file_type, mode) = match stat.kind {
            NodeKind::File => (FileType::File, 0o444),
            NodeKind::Folder => (FileType::Directory, 0o555),
            NodeKind::LinkToFolder => (FileType::Symlink, 0o777),
        };
        Ok(Metadata { file_type, size: stat.size, mode, modified: stat.modified, created: stat.modified })
    }
}

fn read_only<T>() -> Result<T> {
    Err(io::Error::new(ErrorKind::PermissionDenied, "filesystem is read-only").into())
}

#[async_trait]
impl FsBackend for VfsBackend {
    async fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let file = self.find(path)?;
        self.0.journal.add_source(&file.path);
        self.0.open(&file).and_then(|content| content.into_bytes(MAX_READ)).map_err(|error| {
            if error.kind() == ErrorKind::FileTooLarge {
                self.0.journal.report_limit(&format!("{}: {error}", file.path));
            }
            io::Error::new(error.kind(), unix_message(&error)).into()
        })
    }

    async fn stat(&self, path: &Path) -> Result<Metadata> {
        Ok(self.metadata(&self.find(path)?)?)
    }

    async fn read_dir(&self, path: &Path) -> Result<Vec<DirEntry>> {
        let entry =
            |node: &VfsNode| Some(DirEntry { name: node.name().to_owned(), metadata: self.metadata(node).ok()? });
        Ok(self.0.list(&self.find(path)?)?.iter().filter_map(entry).collect())
    }

    async fn exists(&self, path: &Path) -> Result<bool> {
        Ok(self.find(path).is_ok())
    }

    /// Always fails, because the target of a link could reveal a path on the host.
    async fn read_link(&self, _: &Path) -> Result<PathBuf> {
        Err(io::Error::new(ErrorKind::InvalidInput, "not a symbolic link").into())
    }

    async fn write(&self, _: &Path, _: &[u8]) -> Result<()> {
        read_only()
    }

    async fn append(&self, _: &Path, _: &[u8]) -> Result<()> {
        read_only()
    }

    async fn mkdir(&self, _: &Path, _: bool) -> Result<()> {
        read_only()
    }

    async fn remove(&self, _: &Path, _: bool) -> Result<()> {
        read_only()
    }

    async fn rename(&self, _: &Path, _: &Path) -> Result<()> {
        read_only()
    }

    async fn copy(&self, _: &Path, _: &Path) -> Result<()> {
        read_only()
    }

    async fn symlink(&self, _: &Path, _: &Path) -> Result<()> {
        read_only()
    }

    async fn chmod(&self, _: &Path, _: u32) -> Result<()> {
        read_only()
    }
}
