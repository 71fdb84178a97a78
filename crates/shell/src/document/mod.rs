//! The structure of a text: its headings and its tables, by line.

pub(crate) mod cell;
mod delimited;
pub(crate) mod grid;
mod markdown;
mod table;

use std::io;

pub(crate) use self::table::{Row, Table, split_tables};
use crate::convert::Format;
use crate::vfs::{Node, Vfs};

/// The largest text whose structure is worked out, in bytes.
pub(crate) const MAX_DOCUMENT: usize = 64 << 20;

#[derive(Debug)]
pub(crate) struct Document {
    pub text: String,
    pub headings: Vec<Heading>,
    pub tables: Vec<Table>,
}

#[derive(Debug)]
pub(crate) struct Heading {
    pub level: usize,
    pub title: String,
    /// Lines are counted from 1.
    pub line: usize,
    /// The last line of the section, with its subsections.
    pub end: usize,
}

/// What a file's name says about its structure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Markdown,
    Delimited,
    Other,
}

impl Syntax {
    pub fn of(path: &str) -> Self {
        match path.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).as_deref() {
            Some("md" | "markdown" | "mdx" | "txt") => Self::Markdown,
            Some("csv" | "tsv" | "tab") => Self::Delimited,
            _ if Format::of(path).is_some() => Self::Markdown,
            _ => Self::Other,
        }
    }
}

impl Document {
    /// Fails on a file that is binary or larger than `limit`.
    pub fn read(vfs: &Vfs, file: &Node, limit: usize) -> io::Result<Self> {
        let decoded = jineng_text::decode(&vfs.open(file)?.into_bytes(limit)?).map_err(io::Error::other)?;
        let text = decoded.text;
        let (headings, tables) = match Syntax::of(&file.path) {
            Syntax::Markdown => markdown::structure(&text),
            Syntax::Delimited => (Vec::new(), delimited::tables(&text)),
            Syntax::Other => Default::default(),
        };
        Ok(Self { text, headings, tables })
    }

    /// The nearest heading at or above a line.
    pub fn heading_at(&self, line: usize) -> Option<&Heading> {
        self.headings[..self.headings.partition_point(|heading| heading.line <= line)].last()
    }

    /// The headings that a line is under, as `Rates > Men`. The document's own title counts only if it is alone.
    pub fn trail(&self, line: usize) -> String {
        let above = self.headings.iter().take_while(|heading| heading.line <= line);
        let trail: Vec<&Heading> = above.filter(|heading| line <= heading.end).collect();
        let is_title = |heading: &Heading| {
            heading.line == self.headings[0].line && heading.end >= self.headings[self.headings.len() - 1].line
        };
        let skipped = usize::from(trail.len() > 1 && trail[0].level == 1 && is_title(trail[0]));
        trail[skipped..].iter().map(|heading| heading.title.as_str()).collect::<Vec<_>>().join(" > ")
    }

    /// What a table is about: the headings above it, then the title in its own first row.
    pub fn subject(&self, table: &Table) -> String {
        let parts = [self.trail(table.header.line), table.title.clone()];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" > ")
    }

    /// The table that a line is in, from its header to its last row.
    pub fn table_at(&self, line: usize) -> Option<&Table> {
        let candidate = self.tables[..self.tables.partition_point(|table| table.header.line <= line)].last();
        candidate.filter(|table| line <= table.last_line())
    }
}
