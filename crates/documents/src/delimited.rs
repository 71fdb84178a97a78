//! CSV and TSV, with whichever separator the spreadsheet chose.

use std::collections::HashMap;

use crate::cell::Reading;
use crate::table::{Row, Table, split_tables};

/// Of two that fit equally, the later wins: a comma is the likeliest to be part of a value.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];

pub(super) fn tables(text: &str) -> Vec<Table> {
    let declared = text.lines().next().and_then(|line| line.trim_matches('"').strip_prefix("sep=")?.bytes().next());
    let separator = declared.or_else(|| SEPARATORS.into_iter().max_by_key(|&separator| agreement(text, separator)));
    let mut tables =
        split_tables(rows(text, separator.unwrap_or(b',')).skip(usize::from(declared.is_some())).collect());
    // Spreadsheets use semicolons where the comma is decimal, so there one column speaks for all. Elsewhere `1,2` may be a list.
    for table in tables.iter_mut().filter(|_| separator == Some(b';')) {
        let cells = table.rows.iter().flat_map(|row| &row.cells).filter(|cell| cell.contains(['.', ',']));
        table.reading = Reading::Point.of(cells.map(String::as_str));
    }
    tables
}

/// How many of the first rows have the same number of cells, if that is more than one.
fn agreement(text: &str, separator: u8) -> usize {
    let mut widths = HashMap::<usize, usize>::new();
    for row in rows(text, separator).take(100).filter(|row| row.cells.len() > 1) {
        *widths.entry(row.cells.len()).or_default() += 1;
    }
    // Any separator that splits nothing yields to the comma.
    widths.into_values().max().map_or(usize::from(separator == b','), |rows| rows + 1)
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_records().flatten().map(|record| {
        // The reader's position is before the empty lines that it skipped.
        let (line, byte) = record.position().map_or((1, 0), |position| (position.line(), position.byte() as usize));
        let skipped = text.bytes().skip(byte).take_while(|&byte| byte == b'\n').count();
        Row { line: line as usize + skipped, cells: record.iter().map(|cell| cell.trim().to_owned()).collect() }
    })
}
