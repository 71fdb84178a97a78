//! A skill's files in memory, under paths that are safe on every system.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use jineng_text::{ErrorCode, clip};
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use crate::draft::{DRAFT_FOLDER, DraftFile};
use crate::error::Error;
use crate::failpoint;
use crate::limits::{MAX_BYTES, MAX_FILES};

const MAX_DEPTH: usize = 32;
/// The maximum length of a file name. It is in bytes, because file systems count bytes.
const MAX_NAME: usize = 255;

/// One file of a [`Tree`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TreeFile {
    /// The content of the file.
    pub bytes: Vec<u8>,
    /// Whether the file is executable.
    pub executable: bool,
}

/// Files by path, with `/` between the parts.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tree(pub BTreeMap<String, TreeFile>);

impl TreeFile {
    /// Returns a file that is not executable.
    pub fn plain(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into(), executable: false }
    }

    /// Returns a hash that is the same on every system. In text files, CRLF counts as LF, because git converts between
    /// them.
    pub fn hash(&self) -> String {
        if self.bytes.contains(&0) {
            return sha256([&self.bytes[..]]);
        }
        let lines = self.bytes.split_inclusive(|byte| *byte == b'\n');
        sha256(lines.flat_map(|line| line.strip_suffix(b"\r\n").map_or([line, b""], |content| [content, b"\n"])))
    }

    /// Writes the file to a path where nothing exists yet, and creates its parent folders.
    pub(crate) fn write(&self, path: &Path) -> io::Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let mut options = fs::OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, if self.executable { 0o777 } else { 0o666 });
        let mut file = options.write(true).create_new(true).open(path)?;
        failpoint::step("write a file")?;
        file.write_all(&self.bytes)
    }

    /// Reads a regular file from disk. Fails if it is larger than the size limit of a whole skill.
    pub(crate) fn read(path: &Path) -> io::Result<Self> {
        let metadata = path.symlink_metadata()?;
        if !metadata.is_file() || metadata.len() > MAX_BYTES {
            return Err(io::Error::other(format!("it is not a regular file of at most {} MiB", MAX_BYTES >> 20)));
        }
        Ok(Self { bytes: fs::read(path)?, executable: is_executable(&metadata).unwrap_or(false) })
    }
}

impl Tree {
    /// Writes the files below `folder`, where none of them may exist yet.
    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        self.0.iter().try_for_each(|(path, file)| {
            let path = folder.join(path);
            file.write(&path).map_err(Error::io(&path))
        })
    }

    /// Adds or replaces one file under an untrusted path. A replaced file keeps its executable bit.
    pub fn put(&mut self, written: &str, bytes: Vec<u8>) -> Result<(), Error> {
        let path = safe_path(written)?;
        if path.is_empty() || path.split('/').any(|name| is_junk(name) || name.starts_with('.')) {
            return Err(Error::package(format!(
                "`{}` is a hidden or temporary file, which cannot be part of a skill",
                clip(written, 200)
            )));
        }
        self.0.entry(path).or_insert_with(|| TreeFile::plain([])).bytes = bytes;
        self.check_collisions()
    }

    /// Adds a file that was read from `folder`, with the executable bit that it has there. Fails if the tree then
    /// exceeds the limits of a skill.
    pub fn copy_in(&mut self, path: &str, bytes: Vec<u8>, folder: &Path) -> Result<(), Error> {
        let executable = folder.join(path).metadata().ok().and_then(|found| is_executable(&found)).unwrap_or(false);
        self.0.insert(path.into(), TreeFile { bytes, executable });
        if self.0.len() > MAX_FILES || self.0.values().map(|file| file.bytes.len() as u64).sum::<u64>() > MAX_BYTES {
            return Err(Error::package(format!(
                "the skill has more than {MAX_FILES} files or {} MiB",
                MAX_BYTES >> 20
            )));
        }
        Ok(())
    }

    /// Writes the files to a new folder, which appears either complete or not at all.
    pub fn create(&self, folder: &Path) -> Result<(), Error> {
        if folder.symlink_metadata().is_ok() {
            return Err(Error::new(
                ErrorCode::AlreadyExists,
                format!("{} already exists", folder.display()),
                "move it away, or choose another place",
            ));
        }
        let parent = folder.parent().unwrap_or(folder);
        let _exclusive = DraftFile::begin(parent).map_err(Error::io(parent))?;
        let draft = parent.join(DRAFT_FOLDER);
        // A killed process may have left this folder behind.
        let _ = fs::remove_dir_all(&draft);
        fs::create_dir(&draft).map_err(Error::io(&draft))?;
        let created = self.write(&draft).and_then(|()| fs::rename(&draft, folder).map_err(Error::io(folder)));
        created.inspect_err(|_| drop(fs::remove_dir_all(&draft)))
    }

    /// Refuses paths that collide when letter case is ignored, as it is on macOS and Windows.
    pub(crate) fn check_collisions(&self) -> Result<(), Error> {
        let mut seen = HashMap::<String, (&str, bool)>::new();
        for path in self.0.keys() {
            let folders = path.match_indices('/').map(|(at, _)| (&path[..at], true));
            for place in folders.chain([(path.as_str(), false)]) {
                if let Some((other, _)) = seen.insert(place.0.to_lowercase(), place).filter(|earlier| *earlier != place)
                {
                    let cause = if other == place.0 {
                        "is both a file and a folder".into()
                    } else {
                        format!("and `{other}` differ only in letter case")
                    };
                    return Err(Error::package(format!("`{}` {cause}", place.0)));
                }
            }
        }
        Ok(())
    }
}

/// Returns the normalised form of a path from a package, or an error if the path is unsafe.
pub(crate) fn safe_path(written: &str) -> Result<String, Error> {
    let parts: Vec<&str> = written.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    let cause =
        if written.starts_with(['/', '\\']) || matches!(written.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z', b':', ..]) {
            "is an absolute path"
        } else if parts.iter().any(|part| part.trim_end_matches(['.', ' ']).is_empty()) {
            "points outside the package"
        } else if written.contains(char::is_control)
            || cfg!(windows) && written.contains([':', '<', '>', '|', '?', '*', '"'])
        {
            "has a character that is not allowed in a file name"
        } else if parts.len() > MAX_DEPTH || parts.iter().any(|part| part.len() > MAX_NAME) {
            "is too deep or too long"
        } else {
            // macOS stores names in decomposed Unicode, so they are converted to the composed form (NFC).
            return Ok(parts.join("/").nfc().collect());
        };
    Err(Error::package(format!("`{}` {cause}", clip(written, 200))))
}

/// Returns whether this is the name of a file or folder that operating systems, editors or tools leave behind.
pub(crate) fn is_junk(name: &str) -> bool {
    const NAMES: &str = ".git .hg .svn __macosx .ds_store thumbs.db desktop.ini __pycache__ node_modules .venv .pytest_cache \
        .mypy_cache .ruff_cache .idea .jineng-work .jineng-draft .jineng-draft-folder";
    // Windows drops dots and spaces from the end of a name.
    let name = name.trim_end_matches(['.', ' ']).to_lowercase();
    NAMES.split_whitespace().any(|junk| junk == name)
        || ["._", "~$", "git~"].iter().any(|start| name.starts_with(start))
        || [".pyc", ".swp", "~"].iter().any(|end| name.ends_with(end))
}

/// Returns `None` on systems where files have no executable bit.
pub(crate) fn is_executable(metadata: &fs::Metadata) -> Option<bool> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o100 != 0);
    #[cfg(not(unix))]
    return Some(metadata).and(None);
}

/// Returns `sha256:` followed by the hexadecimal digest of the concatenated pieces.
pub fn sha256<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> String {
    let digest = pieces.into_iter().fold(Sha256::new(), Sha256::chain_update).finalize();
    format!("sha256:{}", hex::encode(digest))
}
