//! Finds the headings and tables in Markdown.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::heading::{Heading, end_sections};
use crate::table::{Table, TableCell, TableRow, split_tables};

/// The longest paragraph that counts as the caption of the table below it, in characters.
pub(crate) const MAX_CAPTION: usize = 60;

/// Returns the headings and the tables in `text`, each in the order in which they appear.
pub(super) fn parse(text: &str) -> (Vec<Heading>, Vec<Table>) {
    let text = fill_table_gaps(text);
    let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let line_at = |offset: usize| line_ends.partition_point(|&end| end < offset) + 1;
    let mut headings = Vec::<Heading>::new();
    let mut tables = Vec::new();
    // This collects the text of the current heading, paragraph or cell.
    let mut inline_text = String::new();
    let mut caption = String::new();
    let mut rows = Vec::<TableRow>::new();
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    for (event, range) in Parser::new_ext(&text, options).into_offset_iter() {
        match event {
            Event::Text(text) | Event::Code(text) => inline_text += &text,
            Event::SoftBreak | Event::HardBreak | Event::InlineHtml(_) => inline_text.push(' '),
            Event::Start(Tag::Heading { .. } | Tag::Paragraph | Tag::TableCell) => inline_text.clear(),
            Event::Start(Tag::TableHead | Tag::TableRow) => rows.push(TableRow::new(line_at(range.start), Vec::new())),
            Event::End(TagEnd::TableCell) => {
                if let Some(row) = rows.last_mut() {
                    row.cells.push(TableCell::new(&inline_text));
                }
            }
            Event::End(TagEnd::Paragraph) => {
                caption = if inline_text.chars().nth(MAX_CAPTION).is_none() {
                    inline_text.trim().to_owned()
                } else {
                    String::new()
                };
            }
            Event::End(TagEnd::Table) => {
                let caption = std::mem::take(&mut caption);
                let found = split_tables(std::mem::take(&mut rows));
                tables.extend(found.into_iter().map(|table| Table { caption: caption.clone(), ..table }));
            }
            Event::End(TagEnd::Heading(level)) => {
                let title = inline_text.trim().to_owned();
                headings.push(Heading { level: level as usize, title, line: line_at(range.start), end: 0 });
                caption.clear();
            }
            _ => {}
        }
    }
    end_sections(&mut headings, line_ends.len());
    (headings, tables)
}

/// Replaces each empty line between two table rows with an empty row. People leave such lines inside tables, but in
/// Markdown an empty line ends the table.
fn fill_table_gaps(text: &str) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    let is_row = |line: &str| line.trim_start().starts_with('|');
    let is_delimiter_row =
        |line: &&str| line.contains('-') && line.chars().all(|c| "|-: ".contains(c)) && line.contains("--");
    let mut last_row = None;
    for index in 0..lines.len() {
        if let Some(last) = last_row
            && is_row(lines[index])
            && !lines.get(index + 1).is_some_and(is_delimiter_row)
        {
            lines[last + 1..index].fill("| |");
        }
        if !lines[index].trim().is_empty() {
            last_row = is_row(lines[index]).then_some(index);
        }
    }
    lines.join("\n") + "\n"
}
