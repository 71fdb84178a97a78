//! The result of converting a file.

use serde::{Deserialize, Serialize};

use crate::heading::{Heading, end_sections};
use crate::markdown::MAX_CAPTION;
use crate::table::{Table, TableCell, TableRow};

/// A file as Markdown, with what Markdown cannot hold.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversion {
    /// The text. Each paragraph, heading and table row is one line.
    pub markdown: String,
    /// The pages, sheets or slides, in the order of the text.
    pub places: Vec<Place>,
    /// Content that could not be read, although it may answer a question. Each is a clause, such as `page 3 is a scan`.
    pub gaps: Vec<String>,
    /// What was left out on purpose, such as a running header. Each is a clause.
    pub remarks: Vec<String>,
    /// The cells about which more is known than their text, in the order of the text.
    pub(super) details: Vec<CellDetail>,
}

/// Where a page, sheet or slide starts in the text. It extends to the next place.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The number of the first line, counted from 1.
    pub line: usize,
    /// The name to cite, such as `page 3`, `pages 3-4`, `sheet Rates` or `slide 2`.
    pub name: String,
}

/// A cell's line, its column, its stored value, and whether it is merged with the cells to its left and above it.
pub(super) type CellDetail = (usize, usize, Option<String>, bool, bool);

impl Conversion {
    /// Returns the headings and tables. The writer's output is so regular that each line can be read by itself, and so
    /// nothing in a cell needs escaping except `|`.
    pub(crate) fn structure(&self) -> (Vec<Heading>, Vec<Table>) {
        let mut headings = Vec::new();
        let mut tables = Vec::<Table>::new();
        let mut details = self.details.iter().peekable();
        let mut caption = "";
        let mut is_in_table = false;
        let mut lines = 0;
        for (line, text) in (1..).zip(self.markdown.lines()) {
            lines = line;
            let was_in_table = std::mem::replace(&mut is_in_table, text.starts_with('|'));
            if let Some(cells) = text.strip_prefix("| ").and_then(|rest| rest.strip_suffix(" |")) {
                let cells = cells.split(" | ").map(|cell| TableCell::new(&cell.replace("\\|", "|")));
                let mut row = TableRow::new(line, cells.collect());
                while let Some((_, column, stored, left, above)) = details.next_if(|detail| detail.0 <= line) {
                    if let Some(cell) = row.cells.get_mut(*column) {
                        cell.stored = stored.as_deref().map(Into::into);
                        cell.joins_left = *left;
                        cell.joins_above = *above;
                    }
                }
                match tables.last_mut().filter(|_| was_in_table) {
                    Some(table) => table.rows.push(row),
                    None => {
                        let caption = std::mem::take(&mut caption).to_owned();
                        let has_stored_values =
                            self.places.first().is_some_and(|place| place.name.starts_with("sheet"));
                        tables.push(Table {
                            caption,
                            header: row,
                            header_end: line,
                            has_stored_values,
                            ..Table::default()
                        });
                    }
                }
            } else if let Some((marks, title)) = text.split_once(' ').filter(|_| text.starts_with('#')) {
                headings.push(Heading { level: marks.len(), title: title.to_owned(), line, end: 0 });
                caption = "";
            } else if !text.is_empty() && !is_in_table && !text.starts_with("<!--") {
                caption = if text.chars().nth(MAX_CAPTION).is_none() { text } else { "" };
            }
        }
        end_sections(&mut headings, lines);
        (headings, tables)
    }
}
