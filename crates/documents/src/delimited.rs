//! Finds the tables in CSV or TSV text, and detects which separator it uses.

use std::collections::HashMap;

use crate::cell::NumberFormat;
use crate::table::{Table, TableCell, TableRow, split_tables};

/// The separators to try. If two fit equally well, the later one wins. The comma is first because it is the most likely
/// to be part of a value.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];

/// Returns the tables in `text`. A first line such as `sep=;` sets the separator.
pub(super) fn tables(text: &str) -> Vec<Table> {
    let declared = text.lines().next().and_then(|line| line.trim_matches('"').strip_prefix("sep=")?.bytes().next());
    let separator = declared.or_else(|| SEPARATORS.into_iter().max_by_key(|&separator| score(text, separator)));
    let mut tables =
        split_tables(rows(text, separator.unwrap_or(b',')).skip(usize::from(declared.is_some())).collect());
    // Spreadsheets use semicolons in locales with a decimal comma, so there any column can decide the format of the
    // whole table. With other separators that would be wrong, because a cell such as `1,2` may be a list.
    if separator == Some(b';') {
        for table in &mut tables {
            let detect = |default: NumberFormat| {
                let cells = table.rows.iter().flat_map(TableRow::texts).filter(|cell| cell.contains(['.', ',']));
                NumberFormat::detect(cells, default)
            };
            let format = detect(NumberFormat::DecimalPoint);
            table.is_format_uncertain = format != detect(NumberFormat::DecimalComma);
            table.default_format = format;
        }
    }
    tables
}

/// Scores a separator by how many of the first 100 rows it splits into the same number of cells. Rows with only one
/// cell do not count.
fn score(text: &str, separator: u8) -> usize {
    let mut widths = HashMap::<usize, usize>::new();
    for row in rows(text, separator).take(100).filter(|row| row.cells.len() > 1) {
        *widths.entry(row.cells.len()).or_default() += 1;
    }
    // If no separator splits any row, the comma wins.
    match widths.into_values().max() {
        Some(rows) => rows + 1,
        None => usize::from(separator == b','),
    }
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = TableRow> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_records().flatten().map(|record| {
        // The reader reports the position before any empty lines that it skipped, so those are added.
        let (line, byte) = record.position().map_or((1, 0), |position| (position.line(), position.byte() as usize));
        let skipped = text.bytes().skip(byte).take_while(|&byte| byte == b'\n').count();
        let row = TableRow::new(line as usize + skipped, record.iter().map(TableCell::new).collect());
        TableRow { follows_gap: skipped > 0, ..row }
    })
}
