//! Reads a skill's bundled files. All access goes through a directory handle, so no path can leave the skill's folder.

use std::ffi::OsStr;
use std::io::{self, Read as _};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;

use crate::hidden::HiddenPaths;
use crate::skipped::is_skipped;

/// A listing stops after this many entries. That is far more than a skill needs, but a skill at the top of a large
/// repository can reach it.
const MAX_LISTED: usize = 10_000;

/// Whether a file or folder of this name conventionally holds credentials.
pub fn is_private(name: &OsStr) -> bool {
    const NAMES: [&str; 15] = [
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
        "id_dsa",
        "id_ecdsa",
        "id_ecdsa_sk",
        "id_ed25519",
        "id_ed25519_sk",
    ];
    // Windows drops dots and spaces from the end of a name.
    let name = name.to_string_lossy().trim_end_matches(['.', ' ']).to_ascii_lowercase();
    let is_sample = |suffix: &str| ["example", "sample", "template"].iter().any(|sample| suffix.ends_with(sample));
    NAMES.contains(&name.as_str()) || name.strip_prefix(".env.").is_some_and(|suffix| !is_sample(suffix))
}

/// Removes `.` and `..` from an absolute path without looking at the file system. The result only chooses which folder to
/// open; the directory handle is what confines the access.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// The reason why a bundled file was not read. Each message is written to follow the file's name.
#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    /// The file does not exist, or is hidden from this reader.
    #[error("does not exist in the skill")]
    Missing,
    /// The path leaves the skill's folder through `..`, an absolute path or a link.
    #[error("is outside the skill")]
    Outside,
    /// The file may hold credentials. See [`is_private`].
    #[error("may hold credentials, so it is never served")]
    Private,
    /// The path is a folder, FIFO, socket or device.
    #[error("is not a regular file")]
    NotAFile,
    /// The file exceeds the size limit, which is given in bytes.
    #[error("is larger than {} MiB", .0 >> 20)]
    TooLarge(u64),
    /// Any other I/O error.
    #[error("cannot be read: {0}")]
    Io(io::Error),
}

impl BundleError {
    /// Returns the stable diagnostic code of the error.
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
            // cap-std itself rejects a path that leaves the folder. Unlike a denial by the OS, that error has no OS
            // code.
            io::ErrorKind::PermissionDenied if error.raw_os_error().is_none() => Self::Outside,
            _ => Self::Io(error),
        }
    }
}

/// One file of a skill.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BundledFile {
    /// The path relative to the skill's folder, with `/` as its separator.
    pub path: String,
    /// The size in bytes.
    pub size: u64,
}

/// The files in a folder of a skill, shallowest first.
#[derive(Debug)]
pub struct BundleListing {
    /// The files that were found.
    pub files: Vec<BundledFile>,
    /// Whether the listing reached its limit, so that there may be more files.
    pub is_cut: bool,
}

/// An open skill folder.
#[derive(Debug)]
pub struct Bundle {
    dir: Dir,
    hidden: HiddenPaths,
}

impl Bundle {
    /// Opens `folder`. The paths in `hidden` are treated as if they did not exist.
    pub fn open(folder: &Path, hidden: HiddenPaths) -> Result<Self, BundleError> {
        Ok(Self { dir: Dir::open_ambient_dir(folder, cap_std::ambient_authority())?, hidden })
    }

    /// Reads a regular file of at most `limit` bytes.
    pub fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, BundleError> {
        let (real, size) = self.locate(path)?;
        let mut bytes = Vec::new();
        if size > limit || self.dir.open(real)?.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
            return Err(BundleError::TooLarge(limit));
        }
        Ok(bytes)
    }

    /// Opens a file for a caller that reads it in pieces. The size is checked against `limit` only at this moment.
    pub fn open_file(&self, path: &Path, limit: u64) -> Result<std::fs::File, BundleError> {
        let (real, size) = self.locate(path)?;
        if size > limit { Err(BundleError::TooLarge(limit)) } else { Ok(self.dir.open(real)?.into_std()) }
    }

    /// Lists the readable files, shallowest first. Dot files and dependency folders are left out.
    pub fn files(&self) -> Vec<BundledFile> {
        self.listing(Path::new("")).files
    }

    /// Lists the files below one folder, as [`Self::files`] does. Their paths start with the folder's.
    pub fn listing(&self, folder: &Path) -> BundleListing {
        self.list(folder.iter().map(|name| format!("{}/", name.to_string_lossy())).collect(), false)
    }

    /// Lists the files as [`Self::files`] does, and also those with a name such as `.gitignore`.
    pub fn files_with_dot_names(&self) -> Vec<BundledFile> {
        self.list(String::new(), true).files
    }

    fn list(&self, start: String, with_dot_names: bool) -> BundleListing {
        let mut files = Vec::new();
        let mut folders = std::collections::VecDeque::from([start]);
        let mut seen = 0;
        while let Some(folder) = folders.pop_front().filter(|_| seen < MAX_LISTED) {
            let entries = self.dir.read_dir(format!("./{folder}")).into_iter().flatten().flatten();
            let mut entries: Vec<_> = entries.take(MAX_LISTED - seen).collect();
            seen += entries.len();
            entries.sort_by_cached_key(|entry| entry.file_name());
            for entry in entries {
                let name = entry.file_name();
                let Some(name) =
                    name.to_str().filter(|text| (with_dot_names || !text.starts_with('.')) && !is_skipped(&name))
                else {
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
        BundleListing { files, is_cut: seen == MAX_LISTED }
    }

    /// Returns a readable file's path with links resolved, and its size. The rules are applied to the resolved path, so
    /// a link cannot bypass them.
    fn locate(&self, path: &Path) -> Result<(PathBuf, u64), BundleError> {
        let real = self.dir.canonicalize(path)?;
        if real.components().any(|part| matches!(part, Component::Normal(name) if is_private(name))) {
            return Err(BundleError::Private);
        }
        if [path, &real].into_iter().any(|path| self.hidden.covers(path, false)) {
            return Err(BundleError::Missing);
        }
        // The type is checked before the file is opened, because opening a FIFO would block.
        let metadata = self.dir.metadata(&real)?;
        if metadata.is_file() { Ok((real, metadata.len())) } else { Err(BundleError::NotAFile) }
    }
}
