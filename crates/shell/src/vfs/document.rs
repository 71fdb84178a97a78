//! Reads a mounted file as a [`Document`], which has headings and tables.

use std::io;

use jineng_documents::{Document, Syntax};

use super::{Node, Vfs};

/// The largest text that is parsed for headings and tables, in bytes.
pub(crate) const MAX_DOCUMENT: usize = 64 << 20;

impl Vfs {
    /// Reads and parses a file. Fails if the file is binary or larger than `limit` bytes.
    pub fn read_document(&self, file: &Node, limit: usize) -> io::Result<Document> {
        let bytes = self.open(file)?.into_bytes(limit)?;
        let decoded = jineng_text::decode(&bytes).map_err(io::Error::other)?;
        Ok(Document::parse(decoded.text, Syntax::of(&file.path)))
    }
}
