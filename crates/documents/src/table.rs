//! Rows as people lay them out, cut into tables: titles above, empty rows between, one table below another.

use crate::cell::Reading;

/// How many rows are looked at to learn how wide a table is.
const SAMPLE: usize = 50;

/// One row of a table.
#[derive(Debug, Clone, Default)]
pub struct Row {
    /// The number of the line that the row starts on, counted from 1.
    pub line: usize,
    /// Trimmed.
    pub cells: Vec<String>,
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }
}

/// A table with a header, found in Markdown or in delimited text.
#[derive(Debug, Default)]
pub struct Table {
    /// What stands above the header in the same grid.
    pub title: String,
    /// A short line of prose just above the table, which often names a group or a unit.
    pub caption: String,
    /// The row that names the columns.
    pub header: Row,
    /// The rows below the header, without the empty ones.
    pub rows: Vec<Row>,
    /// How a column is read whose own cells do not tell.
    pub reading: Reading,
}

impl Table {
    /// Returns the line number of the last row, or of the header if there are no rows.
    pub fn last_line(&self) -> usize {
        self.rows.last().unwrap_or(&self.header).line
    }
}

/// The first row that is not a title is the header, and each repeat of it starts another table.
pub(crate) fn split_tables(mut rows: Vec<Row>) -> Vec<Table> {
    rows.retain(|row| row.filled().next().is_some());
    let width = rows.iter().take(SAMPLE).map(|row| row.filled().count()).max().unwrap_or(0);
    let margin = rows.iter().map(|row| row.cells.iter().take_while(|cell| cell.is_empty()).count()).min().unwrap_or(0);
    // A header whose corner cell is empty is still a header.
    let is_title = |row: &Row| {
        let filled = row.filled().count();
        filled * 2 <= width && (!row.cells[0].is_empty() || filled == 1 && width > 2)
    };
    let words = |rows: &[Row]| rows.iter().flat_map(Row::filled).collect::<Vec<_>>().join(" ");
    rows.iter_mut().for_each(|row| drop(row.cells.drain(..margin)));
    let titles = rows.iter().take_while(|row| is_title(row)).count();
    let titles = if titles == rows.len() { 0 } else { titles };
    let (mut title, mut tables) = (words(&rows[..titles]), Vec::<Table>::new());
    for row in rows.into_iter().skip(titles) {
        match tables.last_mut() {
            Some(table) if !row.filled().eq(table.header.filled()) => table.rows.push(row),
            Some(table) => {
                title = words(table.rows.pop_if(|last| width > 1 && last.filled().count() == 1).as_slice());
                tables.push(Table { title: std::mem::take(&mut title), header: row, ..Table::default() });
            }
            None => tables.push(Table { title: std::mem::take(&mut title), header: row, ..Table::default() }),
        }
    }
    tables
}
