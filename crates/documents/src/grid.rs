//! A spreadsheet's rows for a program, read as `sql` reads them.

use crate::cell::Reading;
use crate::convert::Format;
use crate::table::Table;
use crate::{delimited, markdown};

/// One row that is not empty. A header is a row like any other.
#[derive(Debug, Clone, PartialEq)]
pub struct GridRow {
    /// As written, leading zeros included.
    pub cells: Vec<String>,
    /// For each cell, its value if it is a number.
    pub numbers: Vec<Option<f64>>,
}

/// The rows of a CSV or TSV file.
pub fn rows_of_text(text: &str) -> Vec<GridRow> {
    delimited::tables(text).into_iter().flat_map(rows).collect()
}

/// The rows of every sheet of an xlsx file, or why it cannot be read.
pub fn rows_of_workbook(bytes: Vec<u8>) -> Result<Vec<GridRow>, String> {
    let text = Format::Xlsx.to_markdown(&bytes, None)?;
    Ok(rows_of_markdown(&text))
}

/// The rows of every table in a Markdown text.
pub fn rows_of_markdown(text: &str) -> Vec<GridRow> {
    markdown::structure(text).1.into_iter().flat_map(rows).collect()
}

fn rows(table: Table) -> Vec<GridRow> {
    // Brokers write a code as the formula ="000001", so that Excel keeps its zeros.
    let plain = |cell: String| {
        cell.strip_prefix("=\"")
            .and_then(|rest| rest.strip_suffix('"'))
            .map(|inner| inner.trim().to_owned())
            .unwrap_or(cell)
    };
    let grid: Vec<Vec<String>> =
        [table.header].into_iter().chain(table.rows).map(|row| row.cells.into_iter().map(plain).collect()).collect();
    let width = grid.iter().map(Vec::len).max().unwrap_or(0);
    let readings: Vec<Reading> =
        (0..width).map(|at| table.reading.of(grid.iter().filter_map(|row| Some(row.get(at)?.as_str())))).collect();
    let typed = |cells: Vec<String>| GridRow {
        numbers: cells.iter().zip(&readings).map(|(cell, reading)| reading.number(cell)).collect(),
        cells,
    };
    grid.into_iter().map(typed).collect()
}
