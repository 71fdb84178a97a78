//! A text with its headings and tables, which can be looked up by line number.

use crate::convert::FileFormat;
use crate::heading::Heading;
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

/// How a text is parsed for headings and tables.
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
            _ if FileFormat::of(path).is_some() => Self::Markdown,
            _ => Self::Other,
        }
    }
}

impl Document {
    /// Finds the headings and tables in `text`.
    pub fn parse(text: String, syntax: Syntax) -> Self {
        let (headings, tables) = match syntax {
            Syntax::Markdown => markdown::parse(&text),
            Syntax::Delimited => (Vec::new(), delimited::tables(&text)),
            Syntax::Other => Default::default(),
        };
        Self { text, headings, tables }
    }

    /// Returns the nearest heading at or above a line.
    pub fn heading_at(&self, line: usize) -> Option<&Heading> {
        self.headings[..self.headings.partition_point(|heading| heading.line <= line)].last()
    }

    /// Returns the headings that a line is under, joined as in `Rates > Men`. The document's own title is included only
    /// if the line is under no other heading.
    pub fn heading_path(&self, line: usize) -> String {
        let above = self.headings.iter().take_while(|heading| heading.line <= line);
        let path: Vec<&Heading> = above.filter(|heading| line <= heading.end).collect();
        let is_title = |heading: &Heading| {
            heading.line == self.headings[0].line && heading.end >= self.headings[self.headings.len() - 1].line
        };
        let skipped = usize::from(path.len() > 1 && path[0].level == 1 && is_title(path[0]));
        path[skipped..].iter().map(|heading| heading.title.as_str()).collect::<Vec<_>>().join(" > ")
    }

    /// Returns the full title of a table: the headings above it, followed by its own [`Table::title`].
    pub fn full_title(&self, table: &Table) -> String {
        let parts = [self.heading_path(table.header.line), table.title.clone()];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" > ")
    }

    /// Returns the table that contains a line. A table extends from its header to its last row.
    pub fn table_at(&self, line: usize) -> Option<&Table> {
        let candidate = self.tables[..self.tables.partition_point(|table| table.header.line <= line)].last();
        candidate.filter(|table| line <= table.last_line())
    }
}
