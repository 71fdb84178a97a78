//! Splits a grid of rows into tables. People put titles above a table, leave empty rows in it, and stack one table
//! below another.

use crate::cell::NumberFormat;

/// How many rows are examined to find the width of a table.
const SAMPLE_ROWS: usize = 50;

/// One row of a table.
#[derive(Debug, Clone, Default)]
pub struct TableRow {
    /// The number of the line that the row starts on, counted from 1.
    pub line: usize,
    /// The text of each cell, without surrounding whitespace.
    pub cells: Vec<String>,
}

impl TableRow {
    /// Returns the cells that are not empty.
    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }
}

/// A table with a header, found in Markdown or in delimited text.
#[derive(Debug, Default)]
pub struct Table {
    /// The text of any title rows above the header in the same grid. It is empty if there are none.
    pub title: String,
    /// A short paragraph just above the table, which often names a group or a unit. It is empty if there is none.
    pub caption: String,
    /// The row that names the columns.
    pub header: TableRow,
    /// The rows below the header, without the empty ones.
    pub rows: Vec<TableRow>,
    /// The number format for a column whose own cells fit more than one format.
    pub default_format: NumberFormat,
}

impl Table {
    /// Returns the line number of the last row, or of the header if there are no rows.
    pub fn last_line(&self) -> usize {
        self.rows.last().unwrap_or(&self.header).line
    }
}

/// Splits rows into tables. The first row that is not a title is the header, and each repeat of that header starts
/// another table.
pub(crate) fn split_tables(mut rows: Vec<TableRow>) -> Vec<Table> {
    rows.retain(|row| row.filled().next().is_some());
    let width = rows.iter().take(SAMPLE_ROWS).map(|row| row.filled().count()).max().unwrap_or(0);
    let empty_columns =
        rows.iter().map(|row| row.cells.iter().take_while(|cell| cell.is_empty()).count()).min().unwrap_or(0);
    // A header whose corner cell is empty is still a header.
    let is_title = |row: &TableRow| {
        let filled = row.filled().count();
        filled * 2 <= width && (!row.cells[0].is_empty() || filled == 1 && width > 2)
    };
    let join_cells = |rows: &[TableRow]| rows.iter().flat_map(TableRow::filled).collect::<Vec<_>>().join(" ");
    for row in &mut rows {
        row.cells.drain(..empty_columns);
    }
    let title_rows = rows.iter().take_while(|row| is_title(row)).count();
    let title_rows = if title_rows == rows.len() { 0 } else { title_rows };
    let mut title = join_cells(&rows[..title_rows]);
    let mut tables = Vec::<Table>::new();
    for row in rows.into_iter().skip(title_rows) {
        match tables.last_mut() {
            Some(table) if !row.filled().eq(table.header.filled()) => table.rows.push(row),
            Some(table) => {
                // A row with a single cell just above a repeated header is the title of the next table.
                let title_row = table.rows.pop_if(|last| width > 1 && last.filled().count() == 1);
                title = join_cells(title_row.as_slice());
                tables.push(Table { title: std::mem::take(&mut title), header: row, ..Table::default() });
            }
            None => tables.push(Table { title: std::mem::take(&mut title), header: row, ..Table::default() }),
        }
    }
    tables
}
