//! Chooses the reader for a file, and runs it with a cache and with protection against panics.

use std::io;
use std::path::Path;

use encoding_rs::Encoding;
use sha2::{Digest, Sha256};

use super::cache::{self, ConversionOutcome};
use super::content::{Block, DocumentContent};
use super::conversion::Conversion;
use super::limits::{ConvertError, check_archive};
use super::workbook::HiddenSheets;
use super::{docx, html, pdf, slides, workbook, writer};

/// The name of the threads whose panics are caught and returned as errors. A panic hook should not print them.
pub const THREAD_NAME: &str = "jineng-guarded";
/// Changes whenever this crate's code does. Anything that is cached from its results must be keyed by it.
pub const CODE_VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "-", env!("SOURCE_HASH"));
const STACK_SIZE: usize = 64 << 20;
/// How the files of Office 2003 start, and any newer Office file that has a password.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0";

/// A file format that can be converted to Markdown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileFormat {
    /// An Excel workbook, with the extension `.xlsx`, `.xlsm` or `.xls`.
    Workbook,
    /// A Word document.
    Docx,
    /// A PowerPoint deck.
    Pptx,
    /// A web page.
    Html,
    /// A PDF file that contains text.
    Pdf,
}

/// How a file is converted.
#[derive(Debug, Clone, Copy, Default)]
pub struct ConvertOptions<'a> {
    /// The folder in which the result is stored, to be reused for any file with the same content.
    pub cache: Option<&'a Path>,
    /// The encoding of a web page that is not UTF-8 and does not declare its encoding.
    pub legacy_encoding: Option<&'static Encoding>,
}

impl FileFormat {
    /// Returns the format that the file extension of `path` indicates, if there is one.
    pub fn of(path: &str) -> Option<Self> {
        let (_, extension) = path.rsplit_once('.')?;
        match extension.to_ascii_lowercase().as_str() {
            "xlsx" | "xlsm" | "xls" => Some(Self::Workbook),
            "docx" | "docm" => Some(Self::Docx),
            "pptx" | "pptm" | "ppsx" => Some(Self::Pptx),
            "html" | "htm" | "xhtml" => Some(Self::Html),
            "pdf" => Some(Self::Pdf),
            _ => None,
        }
    }

    /// Converts the content of a file.
    ///
    /// The error is a clause, such as "it has a password", for the caller to put after the name of the file.
    pub fn convert(self, bytes: &[u8], options: ConvertOptions<'_>) -> Result<Conversion, String> {
        let cache_file = options.cache.map(|folder| folder.join(self.cache_key(bytes, options)));
        if let Some(outcome) = cache_file.as_deref().and_then(cache::load) {
            return outcome;
        }
        let outcome = guarded(|| self.read(bytes, options)).map_err(|error| error.to_string())?;
        if let Some((folder, file)) = options.cache.zip(cache_file) {
            // If the cache cannot be written, the only cost is that the file is converted again next time.
            let _ = cache::store(folder, &file, &outcome);
        }
        outcome
    }

    fn cache_key(self, bytes: &[u8], options: ConvertOptions<'_>) -> String {
        let encoding = options.legacy_encoding.map_or("", Encoding::name);
        let hasher = Sha256::new().chain_update(format!("{CODE_VERSION} {self:?} {encoding}\n"));
        hex::encode(hasher.chain_update(bytes).finalize())
    }

    fn read(self, bytes: &[u8], options: ConvertOptions<'_>) -> Result<DocumentContent, ConvertError> {
        // Banks and web applications often export a web page under the extension `.xls`.
        let is_markup = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).trim_ascii_start().starts_with(b"<");
        match self {
            _ if bytes.is_empty() => Err("it is empty".into()),
            Self::Workbook if bytes.starts_with(COMPOUND_FILE) => workbook::read_xls(bytes),
            Self::Workbook if is_markup => html::read_export(bytes, options.legacy_encoding),
            Self::Workbook => check_archive(bytes).and_then(|()| workbook::read_xlsx(bytes, HiddenSheets::Omit)),
            Self::Docx => check_archive(bytes).and_then(|()| docx::read(bytes)),
            Self::Pptx => check_archive(bytes).and_then(|()| slides::read(bytes)),
            Self::Html => html::read(bytes, options.legacy_encoding),
            Self::Pdf => pdf::read(bytes),
        }
    }
}

/// Converts an xlsx file, including the sheets that are hidden.
pub(crate) fn convert_all_sheets(bytes: &[u8]) -> Result<Conversion, String> {
    let read = || check_archive(bytes).and_then(|()| workbook::read_xlsx(bytes, HiddenSheets::Read));
    guarded(read).map_err(|error| error.to_string())?
}

/// Reads and writes a document on a thread named [`THREAD_NAME`], because a parser can panic on a damaged file. Fails
/// only if the thread cannot be started.
fn guarded(read: impl FnOnce() -> Result<DocumentContent, ConvertError> + Send) -> io::Result<ConversionOutcome> {
    let convert = || {
        let content = read()?;
        let has_text = content.blocks.iter().any(|block| !matches!(block, Block::Place(_) | Block::Pages(..)));
        match (has_text, content.gaps.first()) {
            (true, _) => writer::write(content),
            (false, Some(gap)) => Err(format!("it has no text, and {gap}").into()),
            (false, None) => Err("it has no text".into()),
        }
    };
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name(THREAD_NAME.into()).stack_size(STACK_SIZE);
        let thread = builder.spawn_scoped(scope, || convert().map_err(|error| error.to_string()))?;
        Ok(thread.join().unwrap_or_else(|panic| match panic.downcast::<pdf::TooComplex>() {
            Ok(cause) => Err(cause.to_string()),
            Err(_) => Err("it is damaged, or uses a feature that is not supported".into()),
        }))
    })
}
