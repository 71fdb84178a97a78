//! Cuts a document into the passages that `search` ranks and cites.

use jineng_documents::Document;
use serde::{Deserialize, Serialize};

/// A longer section is cut into several passages, at the end of a line.
const MAX_LINES: usize = 80;
const MAX_CHARACTERS: usize = 1_500;

/// A part of a document that has one heading, and is on one page and in one clause.
#[derive(Default, Hash, Serialize, Deserialize)]
pub(crate) struct Passage {
    /// The headings that it is under, as in `Rates > Men`.
    pub heading: String,
    /// Its page, sheet or slide, and its clause, as in `page 3, 第三条`. It may be empty.
    pub citation: String,
    /// Its lines. The heading's own line and any page marker are left empty.
    pub text: String,
    /// The tables that have rows in it.
    pub tables: Vec<PassageTable>,
}

#[derive(Hash, Serialize, Deserialize)]
pub(crate) struct PassageTable {
    /// The indices of the first and the last of the passage's lines that are in the table.
    pub lines: (usize, usize),
    /// The caption, which may be empty, and the lines of the header.
    pub labels: Vec<String>,
    /// Whether the header is in an earlier passage.
    pub is_continued: bool,
}

impl Passage {
    /// Returns the text to match, which includes the header of a table that started earlier.
    pub fn searched_text(&self) -> String {
        let labels = self.tables.iter().filter(|table| table.is_continued).flat_map(|table| &table.labels);
        labels.chain([&self.text]).map(String::as_str).collect::<Vec<_>>().join("\n")
    }

    pub fn embedded_text(&self) -> String {
        format!("{}\n{}", self.heading, self.searched_text().trim())
    }
}

/// Returns the passages of a document, each with the number of its first line. Those without content are left out,
/// except for a heading that has nothing below it, such as the title of a slide.
pub(super) fn split(document: &Document) -> Vec<(u32, Passage)> {
    let lines: Vec<&str> = document.text.lines().collect();
    let headings = document.headings.iter().map(|heading| heading.line);
    let places = document.places.iter().map(|place| place.line);
    let mut starts: Vec<usize> = headings.chain(places).chain(document.clauses.iter().map(|(line, _)| *line)).collect();
    starts.sort_unstable();
    let mut passages = Vec::new();
    let mut first = 1;
    while first <= lines.len() {
        let limit = starts.get(starts.partition_point(|&start| start <= first)).map_or(lines.len(), |next| next - 1);
        let mut characters = 0;
        let fits = |&line: &usize| {
            characters += lines[line - 1].chars().count();
            line == first || characters <= MAX_CHARACTERS
        };
        let last = (first..=limit.min(lines.len())).take(MAX_LINES).take_while(fits).last().unwrap_or(first);
        let passage = read(document, &lines, first, last);
        let is_bare_heading =
            document.heading_at(first).is_some_and(|heading| heading.line == first && heading.end <= last);
        passages.extend((!passage.text.is_empty() || is_bare_heading).then_some((first as u32, passage)));
        first = last + 1;
    }
    passages
}

fn read(document: &Document, lines: &[&str], first: usize, last: usize) -> Passage {
    let heading_line = document.heading_at(first).map(|heading| heading.line);
    let shown = |line: usize| {
        Some(lines[line - 1])
            .filter(|text| Some(line) != heading_line && !text.starts_with("<!-- page"))
            .unwrap_or_default()
    };
    let mut text = (first..=last).map(shown).collect::<Vec<_>>().join("\n");
    text.truncate(text.trim_end().len());
    let heading = document.heading_path(first);
    let clause = document.clause_at(first).filter(|clause| !heading.contains(clause));
    let citation = document.place_at(first).into_iter().chain(clause).collect::<Vec<_>>().join(", ");
    let tables = document.tables[document.tables.partition_point(|table| table.last_line() < first)..].iter();
    let tables = tables.take_while(|table| table.header.line <= last).map(|table| {
        let header = lines[table.header.line - 1..table.header_end.min(lines.len())]
            .iter()
            .filter(|line| line.chars().any(char::is_alphanumeric));
        let caption = [&table.titles[..], &[table.group.clone(), table.caption.clone()]].concat().join(" ");
        PassageTable {
            lines: (table.header.line.saturating_sub(first), table.last_line() - first),
            labels: [caption.trim()].iter().chain(header).map(|line| line.to_string()).collect(),
            is_continued: table.header.line < first,
        }
    });
    Passage { heading, citation, text, tables: tables.collect() }
}
