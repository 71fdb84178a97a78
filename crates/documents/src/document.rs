//! A text with its headings and tables, which can be looked up by line number.

use crate::clause::clause_number;
use crate::convert::{Conversion, Place};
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
    /// The pages, sheets or slides of a converted file, in the order of the text.
    pub places: Vec<Place>,
    /// The number of each clause, such as `第三条`, with the line that it starts on.
    pub clauses: Vec<(usize, String)>,
}

/// How a text is parsed for headings and tables.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Markdown or plain text.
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
        let clauses = if syntax == Syntax::Markdown { find_clauses(&text) } else { Vec::new() };
        Self { text, headings, tables, places: Vec::new(), clauses }
    }

    /// Returns the document that a file was converted to.
    pub fn from_conversion(conversion: Conversion) -> Self {
        let (headings, tables) = conversion.structure();
        let clauses = find_clauses(&conversion.markdown);
        Self { text: conversion.markdown, headings, tables, places: conversion.places, clauses }
    }

    /// Returns the page, sheet or slide that a line is on, as in `page 3`.
    pub fn place_at(&self, line: usize) -> Option<&str> {
        let place = self.places[..self.places.partition_point(|place| place.line <= line)].last();
        place.map(|place| place.name.as_str())
    }

    /// Returns the number of the clause that a line is in, unless a heading has come between them.
    pub fn clause_at(&self, line: usize) -> Option<&str> {
        let (start, number) = self.clauses[..self.clauses.partition_point(|(start, _)| *start <= line)].last()?;
        self.heading_at(line).is_none_or(|heading| heading.line <= *start).then_some(number)
    }

    /// Returns the nearest heading at or above a line.
    pub fn heading_at(&self, line: usize) -> Option<&Heading> {
        self.headings[..self.headings.partition_point(|heading| heading.line <= line)].last()
    }

    /// Returns the headings that a line is under, joined as in `Rates > Men`. The document's own title is included only
    /// if the line is under no other heading.
    pub fn heading_path(&self, line: usize) -> String {
        let above = &self.headings[..self.headings.partition_point(|heading| heading.line <= line)];
        let path: Vec<&Heading> = above.iter().filter(|heading| line <= heading.end).collect();
        let is_title = |heading: &Heading| {
            heading.line == self.headings[0].line && heading.end >= self.headings[self.headings.len() - 1].line
        };
        let skipped = usize::from(path.len() > 1 && path[0].level == 1 && is_title(path[0]));
        path[skipped..].iter().map(|heading| heading.title.as_str()).collect::<Vec<_>>().join(" > ")
    }

    /// Returns the full title of a table: the headings above it, followed by its own titles and group.
    pub fn full_title(&self, table: &Table) -> String {
        let parts = [self.heading_path(table.header.line), table.titles.join(" "), table.group.clone()];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" > ")
    }

    /// Returns the table that contains a line. A table extends from its header to its last row.
    pub fn table_at(&self, line: usize) -> Option<&Table> {
        let candidate = self.tables.get(self.tables.partition_point(|table| table.last_line() < line));
        candidate.filter(|table| table.header.line <= line)
    }
}

fn find_clauses(text: &str) -> Vec<(usize, String)> {
    (1..).zip(text.lines()).filter_map(|(number, line)| Some((number, clause_number(line)?.to_owned()))).collect()
}
