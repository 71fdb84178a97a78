//! The size limits and the error type that all converters share.

use std::io::{Cursor, Read};

use aho_corasick::AhoCorasick;

/// The most that a file may unpack or convert to, in bytes.
pub(super) const MAX_UNPACKED: usize = 256 << 20;

/// The most cells that one sheet or table may have, including empty cells.
const MAX_CELLS: usize = 5_000_000;

/// The reason why a file cannot be converted. Its message is shown after the name of the file.
pub(super) type ConvertError = Box<dyn std::error::Error>;

/// Fails if an Office file is not a zip archive, or unpacks to more than [`MAX_UNPACKED`] bytes.
///
/// This runs before a parser sees the file. It unpacks every part, counts the bytes and discards them. It also
/// counts the values in a worksheet, because the parser would need gigabytes for a sheet that is far over the limit.
pub(super) fn check_archive(bytes: &[u8]) -> Result<(), ConvertError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))
        .map_err(|_| "it is damaged, has a password, or is in the old Office format")?;
    let value_ends = AhoCorasick::new(["</v>", "</is>"])?;
    let mut remaining = MAX_UNPACKED as u64;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index)?.take(remaining + 1);
        let values = value_ends.stream_find_iter(&mut part).try_fold(0, |count, found| found.map(|_| count + 1))?;
        check_grid("a sheet", values, 1)?;
        remaining = part.limit().checked_sub(1).ok_or_else(too_large)?;
    }
    Ok(())
}

pub(super) fn too_large() -> ConvertError {
    format!("it unpacks to more than {} MiB", MAX_UNPACKED >> 20).into()
}

/// Fails if a grid of this size is over the limit. `what` names the grid in the message.
pub(super) fn check_grid(what: &str, rows: usize, columns: usize) -> Result<(), ConvertError> {
    match rows.saturating_mul(columns) > MAX_CELLS {
        true => Err(format!("{what} has more than {MAX_CELLS} cells; split it, or save it as CSV").into()),
        false => Ok(()),
    }
}
