//! The cache of converted files.
//!
//! A cache file holds the Markdown followed by its SHA-256 digest, so a damaged file is noticed and is not used.

use std::io::{self, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

/// Returns the cached text, or `None` if the file is missing or damaged.
pub(super) fn load(path: &Path) -> Option<String> {
    let mut text = std::fs::read(path).ok()?;
    let digest = text.split_off(text.len().checked_sub(Sha256::output_size())?);
    if Sha256::digest(&text)[..] == digest { String::from_utf8(text).ok() } else { None }
}

/// Writes `text` to a temporary file in `folder`, and then renames that file to `path`.
pub(super) fn store(folder: &Path, path: &Path, text: &str) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
    temporary.write_all(text.as_bytes())?;
    temporary.write_all(&Sha256::digest(text))?;
    temporary.persist(path).map_err(|failed| failed.error)?;
    Ok(())
}
