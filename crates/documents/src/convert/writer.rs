//! Writes the document model as Markdown. This is the one place where tables are written, whatever the format.

use std::cmp::Reverse;

use jineng_text::{clip, one_line};

use super::content::{Block, DocumentContent, HeadingRank};
use super::conversion::{Conversion, Place};
use super::limits::{ConvertError, MAX_UNPACKED, too_large};
use crate::clause::{ends_sentence, heading_depth};
use crate::markdown::MAX_CAPTION;
use crate::table::{Table, TableRow, split_tables};

/// The most characters of a merged cell that are repeated in the other places that it covers.
const MAX_REPEATED: usize = 300;
const DEEPEST_LEVEL: usize = 6;

/// The order of headings that only look like headings: larger ones first, and then by the style of their number.
type HeadingOrder = (Reverse<i32>, usize);

#[derive(Default)]
struct MarkdownWriter {
    out: Conversion,
    lines: usize,
    /// The page that the last marker named.
    marked_page: usize,
    /// The level of the last heading whose level the file states.
    stated_level: usize,
    /// The headings that only look like headings and whose sections are still open, from the outermost.
    open_headings: Vec<HeadingOrder>,
    is_in_list: bool,
}

pub(super) fn write(content: DocumentContent) -> Result<Conversion, ConvertError> {
    let mut writer = MarkdownWriter::default();
    for block in content.blocks {
        writer.write_block(block)?;
    }
    writer.end_list()?;
    Ok(Conversion { gaps: content.gaps, remarks: content.remarks, ..writer.out })
}

impl MarkdownWriter {
    fn write_block(&mut self, block: Block) -> Result<(), ConvertError> {
        if !matches!(block, Block::Item(..)) {
            self.end_list()?;
        }
        match block {
            Block::Place(name) => self.start_place(one_line(&name)),
            Block::Pages(first, last) => {
                self.start_pages(first, last);
                if std::mem::replace(&mut self.marked_page, first) != first {
                    self.write_line(&format!("<!-- page {first} -->"))?;
                    self.write_line("")?;
                }
            }
            Block::Heading(rank, text) if !text.trim().is_empty() => {
                let level = self.level_of(rank, &text);
                self.write_heading(level, &text)?;
            }
            Block::Heading(..) => {}
            Block::Paragraph(text) => self.write_paragraph(&text)?,
            Block::Item(depth, text) => {
                self.is_in_list = true;
                self.write_line(&format!("{}{}", "  ".repeat(depth.min(DEEPEST_LEVEL)), as_text(&text)))?;
            }
            Block::Grid(rows) => self.write_grid(rows, false)?,
            Block::Sheet(rows) => self.write_grid(rows, true)?,
        }
        Ok(())
    }

    fn level_of(&mut self, rank: HeadingRank, text: &str) -> usize {
        match rank {
            HeadingRank::Level(level) => {
                self.stated_level = level;
                self.open_headings.clear();
                level
            }
            HeadingRank::Size(size) => {
                let order = (Reverse((size * 2.0).round() as i32), heading_depth(text));
                self.open_headings.retain(|open| *open < order);
                self.open_headings.push(order);
                self.stated_level + self.open_headings.len()
            }
        }
    }

    fn start_pages(&mut self, first: usize, last: usize) {
        self.start_place(if first == last { format!("page {first}") } else { format!("pages {first}-{last}") });
    }

    fn start_place(&mut self, name: String) {
        let line = self.lines + 1;
        self.out.places.pop_if(|place| place.line == line);
        if self.out.places.last().is_none_or(|place| place.name != name) {
            self.out.places.push(Place { line, name });
        }
    }

    fn write_heading(&mut self, level: usize, text: &str) -> Result<(), ConvertError> {
        self.write_line(&format!("{} {}", "#".repeat(level.clamp(1, DEEPEST_LEVEL)), one_line(text)))?;
        self.write_line("")
    }

    fn write_paragraph(&mut self, text: &str) -> Result<(), ConvertError> {
        let lines: Vec<String> = text.lines().map(as_text).filter(|line| !line.is_empty()).collect();
        for line in &lines {
            self.write_line(line)?;
        }
        if lines.is_empty() { Ok(()) } else { self.write_line("") }
    }

    fn end_list(&mut self) -> Result<(), ConvertError> {
        if std::mem::take(&mut self.is_in_list) { self.write_line("") } else { Ok(()) }
    }

    fn write_grid(&mut self, rows: Vec<TableRow>, has_headings: bool) -> Result<(), ConvertError> {
        let mut previous_titles = Vec::new();
        for table in split_tables(rows) {
            // The groups of one table share its titles, which are written once.
            if table.group.is_empty() || table.titles != previous_titles {
                self.write_titles(&table.titles, has_headings)?;
            }
            match has_headings && !table.group.is_empty() {
                true => {
                    self.write_heading(self.stated_level + 1 + usize::from(!table.titles.is_empty()), &table.group)?
                }
                false => self.write_paragraph(&table.group)?,
            }
            self.write_table(&table)?;
            for note in &table.notes {
                self.write_paragraph(note)?;
            }
            previous_titles = table.titles;
        }
        Ok(())
    }

    fn write_titles(&mut self, titles: &[String], has_headings: bool) -> Result<(), ConvertError> {
        for (index, title) in titles.iter().enumerate() {
            let is_short = title.chars().nth(MAX_CAPTION).is_none() && !ends_sentence(title);
            match has_headings && index == 0 && is_short {
                true => self.write_heading(self.stated_level + 1, title)?,
                false => self.write_paragraph(title)?,
            }
        }
        Ok(())
    }

    fn write_table(&mut self, table: &Table) -> Result<(), ConvertError> {
        let rows = || [&table.header].into_iter().chain(&table.rows);
        // A column is left out if it is empty, or if merged cells only repeat its neighbour in it.
        let has_content = |&column: &usize| {
            let is_named = !table.header.text(column).is_empty()
                && (column == 0 || table.header.text(column) != table.header.text(column - 1));
            is_named
                || table
                    .rows
                    .iter()
                    .filter_map(|row| row.cells.get(column))
                    .any(|cell| !cell.text.is_empty() && !cell.joins_left)
        };
        let columns: Vec<usize> = (0..table.width()).filter(has_content).collect();
        for (index, row) in rows().enumerate() {
            if row.line > 0 && index > 0 {
                self.start_pages(row.line, row.line);
            }
            self.write_row(row, &columns)?;
            if index == 0 {
                self.write_line(&format!("{}|", "|---".repeat(columns.len())))?;
            }
        }
        self.write_line("")
    }

    fn write_row(&mut self, row: &TableRow, columns: &[usize]) -> Result<(), ConvertError> {
        let mut line = String::from("|");
        for (position, &column) in columns.iter().enumerate() {
            let mut text = row.text(column).into();
            if let Some(cell) = row.cells.get(column) {
                let is_repeated = cell.joins_left || cell.joins_above;
                if is_repeated {
                    text = clip(&cell.text, MAX_REPEATED);
                }
                if cell.stored.is_some() || is_repeated && !text.is_empty() {
                    let stored = cell.stored.as_deref().map(String::from);
                    self.out.details.push((self.lines + 1, position, stored, cell.joins_left, cell.joins_above));
                }
            }
            line.extend([" ", &one_line(&text).replace('|', "\\|"), " |"]);
        }
        self.write_line(&line)
    }

    fn write_line(&mut self, line: &str) -> Result<(), ConvertError> {
        self.out.markdown.extend([line, "\n"]);
        self.lines += 1;
        if self.out.markdown.len() > MAX_UNPACKED { Err(too_large()) } else { Ok(()) }
    }
}

/// Returns text as one line that cannot be mistaken for a heading, a table row or a page marker.
fn as_text(text: &str) -> String {
    let line = one_line(text);
    if line.starts_with(['#', '|']) || line.starts_with("<!--") { format!("\\{line}") } else { line }
}
