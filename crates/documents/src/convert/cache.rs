//! The cache of converted files.
//!
//! A cache file holds JSON followed by its SHA-256 digest, so a damaged file is noticed and is not used.

use std::io::{self, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::conversion::Conversion;

/// A conversion, or the reason why there is none. The reason is cached too, because finding it can be as slow.
pub(super) type ConversionOutcome = Result<Conversion, String>;

/// Returns the cached outcome, or `None` if the file is missing or damaged.
pub(super) fn load(path: &Path) -> Option<ConversionOutcome> {
    let mut json = std::fs::read(path).ok()?;
    let digest = json.split_off(json.len().checked_sub(Sha256::output_size())?);
    if Sha256::digest(&json)[..] == digest { serde_json::from_slice(&json).ok() } else { None }
}

/// Writes `outcome` to a temporary file in `folder`, and then renames that file to `path`.
pub(super) fn store(folder: &Path, path: &Path, outcome: &ConversionOutcome) -> io::Result<()> {
    let json = serde_json::to_vec(outcome)?;
    std::fs::create_dir_all(folder)?;
    let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
    temporary.write_all(&json)?;
    temporary.write_all(&Sha256::digest(&json))?;
    temporary.persist(path).map_err(|failed| failed.error)?;
    Ok(())
}
