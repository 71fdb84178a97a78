//! Tells from its metadata whether a file has changed, so that an index need not read it again.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cap_std::fs::Metadata;
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3Default;

use super::filesystem::Vfs;
use super::node::VfsNode;

/// How soon after a change a file can change again without getting a new time: on file systems that keep fractions of
/// a second, and on those that do not.
const FINE_CLOCK_TICK: Duration = Duration::from_millis(20);
const COARSE_CLOCK_TICK: Duration = Duration::from_secs(2);
/// How many files of one folder a thread examines at a time.
const FILES_PER_TASK: usize = 512;

impl Vfs {
    /// Returns a number for each file that changes whenever the file's path or content does.
    ///
    /// A file that cannot be examined, or that changed too recently to trust its time, gets a random number. Whatever
    /// is stored under that number is never used again.
    pub fn versions(&self, files: &[&VfsNode]) -> Vec<u64> {
        let now = SystemTime::now();
        let tasks = files.chunk_by(|a, b| folder_of(a) == folder_of(b)).flat_map(|run| run.chunks(FILES_PER_TASK));
        let examine = |task: &[&VfsNode]| {
            let dir = folder_of(task[0])
                .and_then(|(mount, folder)| self.mounts[mount].dir.open_dir(Path::new(".").join(folder)).ok());
            let version = |file: &&VfsNode| {
                let name = file.location.as_ref().and_then(|(_, real)| real.file_name());
                let metadata = dir.as_ref().zip(name).and_then(|(dir, name)| dir.symlink_metadata(name).ok());
                metadata
                    .and_then(|metadata| version_of(&file.path, &metadata, now))
                    .unwrap_or_else(|| RandomState::new().hash_one(&file.path))
            };
            Vec::from_iter(task.iter().map(version))
        };
        Vec::from_iter(tasks).into_par_iter().flat_map_iter(examine).collect()
    }
}

fn folder_of(file: &VfsNode) -> Option<(usize, &Path)> {
    let (mount, real) = file.location.as_ref()?;
    Some((*mount, real.parent()?))
}

fn version_of(path: &str, metadata: &Metadata, now: SystemTime) -> Option<u64> {
    let modified = metadata.modified().ok()?.into_std();
    let changed = change_time(metadata).unwrap_or(modified);
    let tick =
        if changed.duration_since(UNIX_EPOCH).ok()?.subsec_nanos() == 0 { COARSE_CLOCK_TICK } else { FINE_CLOCK_TICK };
    let age = now.duration_since(changed).unwrap_or_else(|ahead| ahead.duration());
    let mut hasher = Xxh3Default::new();
    (path, metadata.len(), modified, changed).hash(&mut hasher);
    (age > tick).then(|| hasher.finish())
}

/// Returns when the file last changed. Unlike the modification time, this cannot be set back by `cp -p` or an unzip.
#[cfg(unix)]
fn change_time(metadata: &Metadata) -> Option<SystemTime> {
    use cap_std::fs::MetadataExt;
    UNIX_EPOCH.checked_add(Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?))
}

#[cfg(not(unix))]
fn change_time(_: &Metadata) -> Option<SystemTime> {
    None
}
