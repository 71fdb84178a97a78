//! Office documents and PDFs as Markdown, cached by their content.

mod docx;
mod pdf;
mod xlsx;

use std::fmt::Write as _;
use std::io::{self, Cursor, Read, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

/// The name of the threads whose panics are caught and returned as errors. A panic hook should not print them.
pub const THREAD_NAME: &str = "jineng-guarded";
/// The most that a file may unpack or convert to, in bytes.
const MAX_UNPACKED: usize = 256 << 20;

type Cause = Box<dyn std::error::Error>;

/// A binary file format that can be converted to Markdown.
#[derive(Debug, Clone, Copy)]
pub enum Format {
    /// An Excel workbook, with the extension `.xlsx` or `.xlsm`.
    Xlsx,
    /// A Word document.
    Docx,
    /// A PDF file that contains text.
    Pdf,
}

impl Format {
    /// Returns the format that the file extension of `path` indicates, if there is one.
    pub fn of(path: &str) -> Option<Self> {
        let (_, extension) = path.rsplit_once('.')?;
        let formats = [("xlsx", Self::Xlsx), ("xlsm", Self::Xlsx), ("docx", Self::Docx), ("pdf", Self::Pdf)];
        formats.into_iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|(_, format)| format)
    }

    /// Converts the content of a file to Markdown. If a `cache` folder is given, the result is stored there and reused.
    ///
    /// The error is a clause, such as "it has a password", for the caller to put after the name of the file.
    pub fn to_markdown(self, bytes: &[u8], cache: Option<&Path>) -> Result<String, String> {
        // A new version may convert differently.
        let digest = Sha256::new()
            .chain_update(env!("CARGO_PKG_VERSION"))
            .chain_update([self as u8])
            .chain_update(bytes)
            .finalize();
        let cached = cache.map(|folder| folder.join(hex::encode(digest)));
        if let Some(text) = cached.as_deref().and_then(recall) {
            return Ok(text);
        }
        let convert = || match self {
            Self::Xlsx => check_archive(bytes).and_then(|()| xlsx::to_markdown(bytes)),
            Self::Docx => check_archive(bytes).and_then(|()| docx::to_markdown(bytes)),
            Self::Pdf => pdf::to_markdown(bytes),
        };
        // The parsers can panic, which on a thread of this name is expected and not printed.
        let text = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().name(THREAD_NAME.into()).stack_size(16 << 20);
            let converting = thread.spawn_scoped(scope, || convert().map_err(|cause| cause.to_string()));
            converting
                .map_err(|error| error.to_string())?
                .join()
                .map_err(|_| "it is damaged, or uses a feature that is not supported")?
        })?;
        if text.trim().is_empty() {
            return Err("it has no text".into());
        }
        // A cache that cannot be written costs only time.
        let _ = cache.zip(cached).map(|(folder, path)| keep(folder, &path, &text));
        Ok(text)
    }
}

/// A file of the cache is a text followed by its digest, so a damaged one is converted again.
fn recall(path: &Path) -> Option<String> {
    let mut text = std::fs::read(path).ok()?;
    let digest = text.split_off(text.len().checked_sub(Sha256::output_size())?);
    if Sha256::digest(&text)[..] == digest { String::from_utf8(text).ok() } else { None }
}

fn keep(folder: &Path, path: &Path, text: &str) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    draft.write_all(&Sha256::digest(text))?;
    draft.persist(path).map(drop).map_err(|failed| failed.error)
}

/// Unpacks an Office file's XML to nowhere, counting, before a parser is trusted with it.
fn check_archive(bytes: &[u8]) -> Result<(), Cause> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))
        .map_err(|_| "it is damaged, has a password, or is in the old Office format")?;
    let mut left = MAX_UNPACKED as u64;
    for index in 0..archive.len() {
        let size = io::copy(&mut archive.by_index(index)?.take(left + 1), &mut io::sink())?;
        left = left.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(())
}

fn too_large() -> Cause {
    format!("it unpacks to more than {} MiB", MAX_UNPACKED >> 20).into()
}

/// Appends rows as a Markdown table, the first as its header.
fn write_table<'a>(out: &mut String, rows: impl Iterator<Item = &'a [String]> + Clone) {
    let width = rows.clone().map(<[String]>::len).max().unwrap_or(0);
    for (index, row) in rows.enumerate() {
        for cell in
            row.iter().map(String::as_str).chain(std::iter::repeat("")).take(if index == 0 { width } else { row.len() })
        {
            let _ = write!(out, "| {} ", jineng_text::one_line(cell).replace('|', "\\|").replace('*', "\\*"));
        }
        out.push_str("|\n");
        if index == 0 {
            let _ = writeln!(out, "{}|", "|---".repeat(width));
        }
    }
    out.push('\n');
}
