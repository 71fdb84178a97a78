//! The folder in which index segments and the records of scans are kept between runs.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bytes::Bytes;

/// When the cache grows beyond this size, its oldest files are deleted.
const MAX_CACHE_BYTES: u64 = 1 << 30;

/// Stores each value as one file. Errors are ignored, because a missing value is simply computed again.
#[derive(Debug, Clone, Copy)]
pub(crate) struct DiskCache<'a>(pub &'a Path);

impl DiskCache<'_> {
    /// Maps a file into memory, where all processes that use it share one copy. The caller must verify its content.
    pub fn get(self, id: u128) -> Option<Bytes> {
        let file = File::open(self.path(id)).ok()?;
        // SAFETY: jineng never changes a file of the cache. It only replaces or deletes one, and a map outlives both.
        #[allow(unsafe_code)]
        let map = unsafe { memmap2::Mmap::map(&file) };
        map.ok().map(Bytes::from_owner)
    }

    pub fn put(self, id: u128, bytes: &[u8]) {
        let write = || -> io::Result<()> {
            fs::create_dir_all(self.0)?;
            let mut draft = tempfile::NamedTempFile::new_in(self.0)?;
            draft.write_all(bytes)?;
            Ok(draft.persist(self.path(id)).map(drop)?)
        };
        let _ = write();
        self.prune();
    }

    fn path(self, id: u128) -> PathBuf {
        self.0.join(format!("{id:032x}"))
    }

    fn prune(self) {
        let age_and_size = |file: fs::DirEntry| {
            let metadata = file.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), file.path()))
        };
        let mut files: Vec<_> = fs::read_dir(self.0).into_iter().flatten().flatten().filter_map(age_and_size).collect();
        files.sort();
        let mut total = 0;
        for (_, size, path) in files.into_iter().rev() {
            total += size;
            if total > MAX_CACHE_BYTES {
                let _ = fs::remove_file(path);
            }
        }
    }
}
