//! Finds where each table in a grid starts and ends.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;

use super::header::read_head;
use super::model::{Emphasis, Table, TableRow};
use crate::cell::{is_blank, is_number};

/// The most rows of a single cell, such as notes and titles, that are looked past to find the next header.
const MAX_LABEL_ROWS: usize = 12;
/// The longest row that is taken as the name of a group of rows, in characters. A longer one is a note.
const MAX_GROUP_LABEL: usize = 40;

/// Splits rows into tables, and leaves out the empty rows.
pub(crate) fn split_tables(rows: Vec<TableRow>) -> Vec<Table> {
    let mut pending = VecDeque::from(without_empty_rows(rows));
    let mut tables = Vec::new();
    while !pending.is_empty() {
        let head = read_head(pending.make_contiguous());
        let titles = pending.drain(..head.title_rows).map(|row| row.joined()).collect();
        let header_rows: Vec<TableRow> = pending.drain(..head.header_rows).collect();
        let empty = Table {
            titles,
            header: TableRow::new(header_rows[0].line, head.names),
            header_end: header_rows[head.header_rows - 1].line,
            ..Table::default()
        };
        let mut table = empty.clone();
        while !starts_table(&header_rows[0], &table, pending.make_contiguous())
            && let Some(row) = pending.pop_front()
        {
            if !is_across(&row, &table) {
                table.rows.push(row);
            } else if is_note(&row) || pending.is_empty() {
                table.notes.push(row.joined());
            } else {
                let group = Table { group: row.joined(), ..empty.clone() };
                let finished = std::mem::replace(&mut table, group);
                let has_content = !finished.rows.is_empty() || !finished.notes.is_empty() || !finished.group.is_empty();
                tables.extend(has_content.then_some(finished));
            }
        }
        let is_wide = table.header.filled().count() > 1;
        while let Some(row) = table.rows.pop_if(|row| is_wide && is_label(row) && is_note(row)) {
            table.notes.insert(0, row.joined());
        }
        tables.push(table);
    }
    tables
}

/// Removes the empty rows, and the empty columns on the left. Each remaining row records whether it follows a gap.
fn without_empty_rows(mut rows: Vec<TableRow>) -> Vec<TableRow> {
    let mut is_after_gap = false;
    rows.retain_mut(|row| {
        let is_empty = row.filled().next().is_none();
        row.follows_gap |= std::mem::replace(&mut is_after_gap, is_empty);
        !is_empty
    });
    let indent = rows.iter().map(|row| row.texts().take_while(|text| text.is_empty()).count()).min().unwrap_or(0);
    for row in &mut rows {
        row.cells.drain(..indent);
    }
    rows
}

/// Returns true if the row has a single cell, as a title or a note does.
fn is_label(row: &TableRow) -> bool {
    row.filled().nth(1).is_none()
}

/// Returns true if the row is one cell that is merged across the table.
fn is_across(row: &TableRow, table: &Table) -> bool {
    let width = table.header.extent();
    width > 1 && is_label(row) && !row.text(0).is_empty() && row.extent() >= width
}

fn is_note(row: &TableRow) -> bool {
    static NOTE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(\*|※|(注|备注|说明|注意|注释|(数据|资料)?来源|(?i:notes?|sources?)) ?[0-9]*[:：])|。$")
            .expect("the pattern is valid")
    });
    let is_merged = row.cells.get(1).is_some_and(|cell| cell.joins_left);
    let text = row.joined();
    NOTE.is_match(&text) || is_merged && text.chars().nth(MAX_GROUP_LABEL).is_some()
}

/// Returns true if another table starts at the first of `rows`, with its titles or its header.
fn starts_table(first_header_row: &TableRow, table: &Table, rows: &[TableRow]) -> bool {
    let is_wide = table.header.filled().nth(1).is_some();
    let labels = rows.iter().take(MAX_LABEL_ROWS).take_while(|row| is_wide && is_label(row)).count();
    let Some(candidate) = rows.get(labels) else { return false };
    if labels > 0 && is_note(&rows[0]) {
        return false;
    }
    if candidate.filled().eq(first_header_row.filled()) {
        return true;
    }
    // Some programs write an empty line after every row, and then a gap means nothing.
    let gaps_count = table
        .rows
        .first()
        .is_some_and(|first| !first.follows_gap || table.rows.len() > 1 && !table.rows[1].follows_gap);
    let has_gap = gaps_count && rows[..=labels].iter().any(|row| row.follows_gap);
    let has_title = labels > 0 && (has_gap || is_across(&rows[0], table));
    let Some(next) = rows.get(labels + 1) else { return false };
    let is_bold = |row: &TableRow| row.emphasis() >= Emphasis::Bold;
    if !(has_gap || has_title) {
        let labels_numbers = |at: usize| is_number(next.text(at)) && !candidate.text(at).is_empty();
        let is_words = || candidate.filled().all(|text| !is_number(text) && !is_blank(text));
        let stands_out = is_bold(candidate) && !is_bold(next) && table.rows.last().is_some_and(|last| !is_bold(last));
        return labels == 0
            && stands_out
            && is_bold(first_header_row)
            && is_words()
            && (1..next.cells.len()).any(labels_numbers);
    }
    // Where headers are bold, a plain row of the same width is data even if it has no numbers.
    if !has_title
        && is_bold(first_header_row)
        && !is_bold(candidate)
        && candidate.extent() == table.header.extent()
        && candidate.text(0) != first_header_row.text(0)
    {
        return false;
    }
    let has_same_corner = !candidate.text(0).is_empty() && candidate.text(0) == first_header_row.text(0);
    has_same_corner || is_other_header(candidate, table, has_title, has_gap)
}

/// Returns true if a row after a gap or a title is unlike the rows of `table`, in the way that a header is.
fn is_other_header(row: &TableRow, table: &Table, has_title: bool, has_gap: bool) -> bool {
    let Some(last) = table.rows.iter().rev().take(MAX_LABEL_ROWS).find(|row| !is_label(row)) else { return false };
    let is_bold = row.emphasis() >= Emphasis::Bold && table.rows[0].emphasis() < row.emphasis();
    let texts: Vec<&str> = row.filled().collect();
    if texts.iter().any(|text| is_number(text) || is_blank(text)) {
        return is_bold && has_title && has_gap;
    }
    let has_repeats = texts.windows(2).any(|pair| pair[0] == pair[1]);
    let numbers_replaced =
        (0..last.cells.len()).filter(|&at| is_number(last.text(at)) && !row.text(at).is_empty()).count();
    let width = table.header.extent();
    let is_wider = row.extent() > width;
    let differs = row.extent() != width && (has_gap || numbers_replaced > 0);
    texts.len() > 1
        && !has_repeats
        && (is_bold || is_wider || numbers_replaced > 1 || has_title && (differs || has_gap && numbers_replaced > 0))
}
