//! Headings and tables of Markdown.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::document::Heading;
use crate::table::{Row, Table, split_tables};

/// In characters. A longer paragraph above a table is prose.
const MAX_CAPTION: usize = 60;

pub(super) fn structure(text: &str) -> (Vec<Heading>, Vec<Table>) {
    let text = bridge_gaps(text);
    let ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let line_at = |offset: usize| ends.partition_point(|&end| end < offset) + 1;
    let (mut headings, mut tables) = (Vec::<Heading>::new(), Vec::new());
    let (mut words, mut caption, mut rows, mut open) =
        (String::new(), String::new(), Vec::<Row>::new(), Vec::<usize>::new());
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    for (event, range) in Parser::new_ext(&text, options).into_offset_iter() {
        match event {
            Event::Text(text) | Event::Code(text) => words += &text,
            Event::SoftBreak | Event::HardBreak | Event::InlineHtml(_) => words.push(' '),
            Event::Start(Tag::Heading { .. } | Tag::Paragraph | Tag::TableCell) => words.clear(),
            Event::Start(Tag::TableHead | Tag::TableRow) => {
                rows.push(Row { line: line_at(range.start), cells: Vec::new() })
            }
            Event::End(TagEnd::TableCell) => {
                rows.last_mut().into_iter().for_each(|row| row.cells.push(words.trim().to_owned()))
            }
            Event::End(TagEnd::Paragraph) => {
                caption =
                    if words.chars().nth(MAX_CAPTION).is_none() { words.trim().to_owned() } else { String::new() };
            }
            Event::End(TagEnd::Table) => {
                let caption = std::mem::take(&mut caption);
                let found = split_tables(std::mem::take(&mut rows));
                tables.extend(found.into_iter().map(|table| Table { caption: caption.clone(), ..table }));
            }
            Event::End(TagEnd::Heading(level)) => {
                let (level, line) = (level as usize, line_at(range.start));
                while let Some(closed) = open.pop_if(|&mut at| headings[at].level >= level) {
                    headings[closed].end = line - 1;
                }
                open.push(headings.len());
                headings.push(Heading { level, title: words.trim().to_owned(), line, end: ends.len() });
                caption.clear();
            }
            _ => {}
        }
    }
    (headings, tables)
}

/// An empty line ends a Markdown table, but people leave them between rows. Each becomes an empty row.
fn bridge_gaps(text: &str) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    let is_row = |line: &str| line.trim_start().starts_with('|');
    let is_rule = |line: &&str| line.contains('-') && line.chars().all(|c| "|-: ".contains(c)) && line.contains("--");
    let mut last_row = None;
    for at in 0..lines.len() {
        if let Some(last) = last_row.filter(|_| is_row(lines[at]) && !lines.get(at + 1).is_some_and(is_rule)) {
            lines[last + 1..at].fill("| |");
        }
        if !lines[at].trim().is_empty() {
            last_row = is_row(lines[at]).then_some(at);
        }
    }
    lines.join("\n") + "\n"
}
