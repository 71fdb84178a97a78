//! Reads a mounted file as a [`Document`], which has headings and tables.

use std::io;

use jineng_documents::{Document, Syntax};

use super::filesystem::Vfs;
use super::node::VfsNode;

impl Vfs {
    /// Reads and parses a file. Fails if the file is binary or larger than `limit` bytes.
    pub fn read_document(&self, file: &VfsNode, limit: usize) -> io::Result<Document> {
        let bytes = self.open(file)?.into_bytes(limit)?;
        let decoded = jineng_text::decode(&bytes).map_err(io::Error::other)?;
        Ok(Document::parse(decoded.text, Syntax::of(&file.path)))
    }
}
