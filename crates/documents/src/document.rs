//! The structure of a text: its headings and its tables, by line.

use crate::convert::Format;
use crate::table::Table;
use crate::{delimited, markdown};

/// A text, with the headings and tables that were found in it.
#[derive(Debug)]
pub struct Document {
    /// The whole text. All line numbers refer to it.
    pub text: String,
    /// The headings, in the order of the text.
    pub headings: Vec<Heading>,
    /// The tables, in the order of the text.
    pub tables: Vec<Table>,
}

/// A Markdown heading, and the extent of its section.
#[derive(Debug)]
pub struct Heading {
    /// The level of the heading, from 1 for `#` to 6.
    pub level: usize,
    /// The text of the heading, without markup.
    pub title: String,
    /// Lines are counted from 1.
    pub line: usize,
    /// The last line of the section, with its subsections.
    pub end: usize,
}

/// What a file's name says about its structure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Markdown, plain text, or a file that is converted to Markdown.
    Markdown,
    /// Delimited text, such as CSV or TSV.
    Delimited,
    /// Any other text. It is not searched for headings or tables.
    Other,
}

impl Syntax {
    /// Returns the syntax that the file extension of `path` indicates.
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
    /// Finds the headings and tables in `text`.
    pub fn parse(text: String, syntax: Syntax) -> Self {
        let (headings, tables) = match syntax {
            Syntax::Markdown => markdown::structure(&text),
            Syntax::Delimited => (Vec::new(), delimited::tables(&text)),
            Syntax::Other => Default::default(),
        };
        Self { text, headings, tables }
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
