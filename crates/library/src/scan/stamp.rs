//! Tells from the file system's metadata alone whether a folder or a file has changed.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A file system's clock moves in steps, and a second change within one step leaves the times as they were. These are
/// upper bounds on a step, for times with a fraction of a second and for times without.
const FINE_STEP: Duration = Duration::from_millis(50);
const COARSE_STEP: Duration = Duration::from_secs(3);

/// The identity, size and times of some files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    pub digest: u64,
    /// Any change from this time on gives another digest.
    pub reliable_from: SystemTime,
}

impl Stamp {
    const OF_NOTHING: Self = Self { digest: 0, reliable_from: SystemTime::UNIX_EPOCH };

    /// Returns `None` if the metadata cannot be read, or would not show every change.
    pub fn of(path: &Path) -> Option<Self> {
        Self::OF_NOTHING.and(path)
    }

    /// Adds a file, which need not exist. Links are followed.
    pub fn and(self, path: &Path) -> Option<Self> {
        let (numbers, changed) = match fs::metadata(path) {
            Ok(metadata) => numbers_and_change_time(&metadata)?,
            Err(error) if error.kind() == ErrorKind::NotFound => Default::default(),
            Err(_) => return None,
        };
        let step = if changed.subsec_nanos() == 0 { COARSE_STEP } else { FINE_STEP };
        Some(Self {
            digest: xxh3_64_with_seed(numbers.map(u64::to_le_bytes).as_flattened(), self.digest),
            reliable_from: self.reliable_from.max(SystemTime::UNIX_EPOCH.checked_add(changed + step)?),
        })
    }
}

/// Programs such as `cp -p` and `tar` can set a file's modification time, but not the time of its last change.
#[cfg(unix)]
fn numbers_and_change_time(metadata: &fs::Metadata) -> Option<([u64; 7], Duration)> {
    use std::os::unix::fs::MetadataExt;
    let [a, b, c, d] =
        [metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()].map(i64::cast_unsigned);
    let changed = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    // Some virtual file systems give every file the time 0.
    (!changed.is_zero()).then_some(([metadata.dev(), metadata.ino(), metadata.size(), a, b, c, d], changed))
}

/// On Windows, the standard library does not give the time of the last change.
#[cfg(not(unix))]
fn numbers_and_change_time(_: &fs::Metadata) -> Option<([u64; 7], Duration)> {
    None
}
