//! Chooses the converter for a file, and runs it with a cache and with protection against panics.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::limits::check_archive;
use super::{cache, docx, pdf, xlsx};

/// The name of the threads whose panics are caught and returned as errors. A panic hook should not print them.
pub const THREAD_NAME: &str = "jineng-guarded";
const STACK_SIZE: usize = 16 << 20;

/// A binary file format that can be converted to Markdown.
#[derive(Debug, Clone, Copy)]
pub enum FileFormat {
    /// An Excel workbook, with the extension `.xlsx` or `.xlsm`.
    Xlsx,
    /// A Word document.
    Docx,
    /// A PDF file that contains text.
    Pdf,
}

impl FileFormat {
    /// Returns the format that the file extension of `path` indicates, if there is one.
    pub fn of(path: &str) -> Option<Self> {
        let (_, extension) = path.rsplit_once('.')?;
        match extension.to_ascii_lowercase().as_str() {
            "xlsx" | "xlsm" => Some(Self::Xlsx),
            "docx" => Some(Self::Docx),
            "pdf" => Some(Self::Pdf),
            _ => None,
        }
    }

    /// Converts the content of a file to Markdown. If `cache_folder` is given, the result is stored there, and is
    /// reused for any file with the same content.
    ///
    /// The error is a clause, such as "it has a password", for the caller to put after the name of the file.
    pub fn to_markdown(self, bytes: &[u8], cache_folder: Option<&Path>) -> Result<String, String> {
        let cache_file = cache_folder.map(|folder| folder.join(self.cache_key(bytes)));
        if let Some(text) = cache_file.as_deref().and_then(cache::load) {
            return Ok(text);
        }
        let text = self.convert(bytes)?;
        if text.trim().is_empty() {
            return Err("it has no text".into());
        }
        if let Some((folder, file)) = cache_folder.zip(cache_file) {
            // If the cache cannot be written, the only cost is that the file is converted again next time.
            let _ = cache::store(folder, &file, &text);
        }
        Ok(text)
    }

    /// Returns the name of the cache file. It depends on the crate's version, which may change the conversion.
    fn cache_key(self, bytes: &[u8]) -> String {
        let hasher = Sha256::new().chain_update(env!("CARGO_PKG_VERSION")).chain_update([self as u8]);
        hex::encode(hasher.chain_update(bytes).finalize())
    }

    /// Runs the converter on a thread named [`THREAD_NAME`], because the parsers can panic on a damaged file.
    fn convert(self, bytes: &[u8]) -> Result<String, String> {
        let convert = || match self {
            Self::Xlsx => check_archive(bytes).and_then(|()| xlsx::to_markdown(bytes)),
            Self::Docx => check_archive(bytes).and_then(|()| docx::to_markdown(bytes)),
            Self::Pdf => pdf::to_markdown(bytes),
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new()
                .name(THREAD_NAME.into())
                .stack_size(STACK_SIZE)
                .spawn_scoped(scope, || convert().map_err(|error| error.to_string()))
                .map_err(|error| error.to_string())?;
            thread.join().map_err(|_| "it is damaged, or uses a feature that is not supported")?
        })
    }
}
