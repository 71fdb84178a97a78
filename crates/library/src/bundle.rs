//! A skill's bundled files, reached only through a handle on its folder.

use std::ffi::OsStr;
use std::io::{self, Read as _};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;

use crate::Hidden;
use crate::scan::is_skipped;

/// Where a listing stops. Far above any skill; a skill at the top of a large repository can reach it.
const MAX_LISTED: usize = 10_000;

/// Whether a file or folder of this name conventionally holds credentials.
pub fn is_private(name: &OsStr) -> bool {
    const NAMES: [&str; 12] = [
        ".env",
        ".envrc",
        ".git",
        ".git-credentials",
        ".ssh",
        ".aws",
        ".netrc",
        ".npmrc",
        ".pypirc",
        "id_rsa",
        "id_ecdsa",
        "id_ed25519",
    ];
    // Windows drops dots and spaces from the end of a name.
    let name = name.to_string_lossy().trim_end_matches(['.', ' ']).to_ascii_lowercase();
    let is_sample = |suffix: &str| ["example", "sample", "template"].iter().any(|sample| suffix.ends_with(sample));
    NAMES.contains(&name.as_str()) || name.strip_prefix(".env.").is_some_and(|suffix| !is_sample(suffix))
}

/// Why a bundled file was not read. Each reads as what follows the file's name.
#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    /// Also what a hidden file gives.
    #[error("does not exist in the skill")]
    Missing,
    /// By `..`, an absolute path or a link.
    #[error("is outside the skill")]
    Outside,
    /// See [`is_private`].
    #[error("may hold credentials, so it is never served")]
    Private,
    /// A folder, FIFO, socket or device.
    #[error("is not a regular file")]
    NotAFile,
    /// The limit, in bytes.
    #[error("is larger than {} MiB", .0 >> 20)]
    TooLarge(u64),
    /// Anything else.
    #[error("cannot be read: {0}")]
    Io(io::Error),
}

impl BundleError {
    /// The stable name of the fault.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Missing => "not-found",
            Self::Outside => "outside-skill",
            Self::Private => "private-file",
            Self::NotAFile => "not-a-file",
            Self::TooLarge(_) => "too-large",
            Self::Io(_) => "unreadable",
        }
    }
}

impl From<io::Error> for BundleError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::Missing,
            // cap-std refuses an escape itself, so unlike a real denial this has no OS code.
            io::ErrorKind::PermissionDenied if error.raw_os_error().is_none() => Self::Outside,
            _ => Self::Io(error),
        }
    }
}

/// One file of a skill.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BundledFile {
    /// From the skill's folder, with `/` between the parts.
    pub path: String,
    /// In bytes.
    pub size: u64,
}

/// An open skill folder.
#[derive(Debug)]
pub struct Bundle {
    dir: Dir,
    hidden: Hidden,
}

impl Bundle {
    /// Opens `folder`. What is `hidden` does not exist for this reader.
    pub fn open(folder: &Path, hidden: Hidden) -> Result<Self, BundleError> {
        Ok(Self { dir: Dir::open_ambient_dir(folder, cap_std::ambient_authority())?, hidden })
    }

    /// A regular file's bytes, if it has at most `limit`.
    pub fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, BundleError> {
        let (real, size) = self.locate(path)?;
        let mut bytes = Vec::new();
        if size > limit || self.dir.open(real)?.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
            return Err(BundleError::TooLarge(limit));
        }
        Ok(bytes)
    }

    /// Opens a file that is no larger than `limit` now, for a caller that reads it a piece at a time.
    pub fn open_file(&self, path: &Path, limit: u64) -> Result<std::fs::File, BundleError> {
        let (real, size) = self.locate(path)?;
        if size > limit { Err(BundleError::TooLarge(limit)) } else { Ok(self.dir.open(real)?.into_std()) }
    }

    /// The files that can be read, shallowest first, without dot files and dependencies.
    pub fn files(&self) -> Vec<BundledFile> {
        let (mut files, mut folders) = (Vec::new(), std::collections::VecDeque::from([String::new()]));
        let mut seen = 0;
        while let Some(folder) = folders.pop_front().filter(|_| seen < MAX_LISTED) {
            let entries = self.dir.read_dir(format!("./{folder}")).into_iter().flatten().flatten();
            let mut entries: Vec<_> = entries.take(MAX_LISTED - seen).collect();
            seen += entries.len();
            entries.sort_by_cached_key(|entry| entry.file_name());
            for entry in entries {
                let name = entry.file_name();
                let Some(name) = name.to_str().filter(|text| !text.starts_with('.') && !is_skipped(&name)) else {
                    continue;
                };
                let path = format!("{folder}{name}");
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push_back(path + "/");
                } else if let Ok((_, size)) = self.locate(Path::new(&path)) {
                    files.push(BundledFile { path, size });
                }
            }
        }
        files
    }

    /// Where a readable file really is, and its size. The rules apply to that place, so a link cannot dodge them.
    fn locate(&self, path: &Path) -> Result<(PathBuf, u64), BundleError> {
        let real = self.dir.canonicalize(path)?;
        if real.components().any(|part| matches!(part, Component::Normal(name) if is_private(name))) {
            return Err(BundleError::Private);
        }
        if [path, &real].into_iter().any(|path| self.hidden.covers(path, false)) {
            return Err(BundleError::Missing);
        }
        // Checked before opening, because opening a FIFO would block.
        let metadata = self.dir.metadata(&real)?;
        if metadata.is_file() { Ok((real, metadata.len())) } else { Err(BundleError::NotAFile) }
    }
}
