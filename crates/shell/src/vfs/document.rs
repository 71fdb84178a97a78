//! Reads a mounted file as a [`Document`], which has headings and tables.

use std::io;

use jineng_documents::{Document, Syntax};

use super::content::{FileContent, NOT_UTF8, not_text, partly_read, unread_cause, unsupported_format};
use super::filesystem::Vfs;
use super::node::VfsNode;

const PICTURES: [&str; 10] = ["png", "jpg", "jpeg", "gif", "bmp", "webp", "tif", "tiff", "heic", "ico"];
const ARCHIVES: [&str; 6] = ["zip", "rar", "7z", "gz", "tar", "xz"];

/// A document, with what is known about the parts of its file that it lacks.
pub(crate) struct LoadedDocument {
    pub document: Document,
    /// Why some content is missing, as the words that follow the file's path.
    pub gap: Option<String>,
    /// What was left out on purpose.
    pub remarks: Vec<String>,
}

impl Vfs {
    /// Returns true if a file is of a kind that can have headings or tables, whether or not it can be read.
    pub fn is_document(&self, file: &VfsNode) -> bool {
        self.format_of(file).is_some() || Syntax::of(&file.path) != Syntax::Other || unsupported_format(file).is_some()
    }

    /// Like [`Self::load_document`], but records in the journal what could not be read.
    pub fn read_document(&self, file: &VfsNode, limit: usize) -> io::Result<Document> {
        let is_about_content = |error: &io::Error| error.kind() == io::ErrorKind::InvalidData;
        let loaded = self.load_document(file, limit);
        match &loaded {
            Ok(LoadedDocument { gap: Some(gap), .. }) => self.journal.add_unread(&file.path, gap),
            Err(error) if is_about_content(error) => self.journal.add_unread(&file.path, &unread_cause(error)),
            _ => {}
        }
        Ok(loaded?.document)
    }

    /// Reads and parses a file. Fails if the file is binary, or if its text is larger than `limit` bytes.
    pub fn load_document(&self, file: &VfsNode, limit: usize) -> io::Result<LoadedDocument> {
        if let Some(format) = self.format_of(file) {
            let mut conversion = self.convert(file, format)?;
            FileContent::check_size(conversion.markdown.len(), limit)?;
            let gap = partly_read(&conversion.gaps);
            let remarks = std::mem::take(&mut conversion.remarks);
            return Ok(LoadedDocument { document: Document::from_conversion(conversion), gap, remarks });
        }
        if let Some(advice) = unsupported_format(file) {
            return Err(not_text(&advice));
        }
        let (content, _) = self.open_text(file)?;
        // Text in UTF-16 has NUL bytes too, but it starts with a byte order mark.
        if content.is_binary() && encoding_rs::Encoding::for_bom(&content.head).is_none() {
            return Err(not_text(describe_binary(file)));
        }
        let decoded = jineng_text::decode(&content.into_bytes(limit)?).map_err(|cause| not_text(&cause.to_string()))?;
        let gap = decoded.damaged_line.map(|_| NOT_UTF8.to_owned());
        Ok(LoadedDocument { document: Document::parse(decoded.text, Syntax::of(&file.path)), gap, remarks: Vec::new() })
    }
}

fn describe_binary(file: &VfsNode) -> &'static str {
    let extension = file.name().rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    match extension.as_str() {
        picture if PICTURES.contains(&picture) => "it is a picture; run OCR on it if it has text",
        archive if ARCHIVES.contains(&archive) => "it is an archive; unpack it",
        _ => "it is a binary file",
    }
}
