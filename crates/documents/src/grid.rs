//! Returns the rows of a spreadsheet as one flat list, for a program to use. Numbers are read by the same rules as in
//! any other table.

use crate::cell::NumberFormat;
use crate::convert::convert_all_sheets;
use crate::table::{Table, TableCell};
use crate::{delimited, markdown};

/// A row that is not empty. A table's header is returned as an ordinary row.
#[derive(Debug, Clone, PartialEq)]
pub struct GridRow {
    /// The text of each cell as it is written, including any leading zeros. For a workbook it is the stored value.
    pub cells: Vec<String>,
    /// The numeric value of each cell, or `None` for a cell that is not a number.
    pub numbers: Vec<Option<f64>>,
}

/// Returns the rows of a CSV or TSV text.
pub fn rows_of_text(text: &str) -> Vec<GridRow> {
    delimited::tables(text).into_iter().flat_map(rows).collect()
}

/// Returns the rows of every sheet of an xlsx file, or the reason why the file cannot be read.
pub fn rows_of_workbook(bytes: Vec<u8>) -> Result<Vec<GridRow>, String> {
    let (_, tables) = convert_all_sheets(&bytes)?.structure();
    Ok(tables.into_iter().flat_map(rows).collect())
}

/// Returns the rows of every table in a Markdown text.
pub fn rows_of_markdown(text: &str) -> Vec<GridRow> {
    let (_, tables) = markdown::parse(text);
    tables.into_iter().flat_map(rows).collect()
}

fn rows(table: Table) -> Vec<GridRow> {
    // Stock brokers export a code as the formula ="000001", so that Excel keeps its leading zeros.
    let unwrap_formula = |cell: TableCell| {
        let inner = cell.value().strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
        inner.map_or(cell.value(), str::trim).to_owned()
    };
    let grid: Vec<Vec<String>> = [table.header]
        .into_iter()
        .chain(table.rows)
        .map(|row| row.cells.into_iter().map(unwrap_formula).collect())
        .collect();
    let width = grid.iter().map(Vec::len).max().unwrap_or(0);
    let formats: Vec<NumberFormat> = (0..width)
        .map(|column| {
            NumberFormat::detect(grid.iter().filter_map(|row| Some(row.get(column)?.as_str())), table.default_format)
        })
        .collect();
    let with_numbers = |cells: Vec<String>| GridRow {
        numbers: cells.iter().zip(&formats).map(|(cell, format)| format.parse(cell)).collect(),
        cells,
    };
    grid.into_iter().map(with_numbers).collect()
}
