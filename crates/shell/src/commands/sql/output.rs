//! Runs a prepared query, and formats its rows.

use std::io::{self, Write};

use jineng_documents::round_as_spreadsheet;
use rusqlite::Statement;
use rusqlite::types::ValueRef;

use crate::limits::MAX_DOCUMENT;

/// A column of the relations in a query, with the sign that was removed from its values, such as `%`.
pub(super) struct KnownColumn {
    pub name: String,
    pub unit: Option<String>,
}

/// The names of the columns, followed by the rows.
pub(super) struct ResultRows(Vec<Vec<String>>);

impl ResultRows {
    /// Runs a statement. Returns `None` if the result is over [`MAX_DOCUMENT`] bytes.
    pub fn fetch(mut statement: Statement<'_>) -> rusqlite::Result<Option<Self>> {
        let mut table = vec![statement.column_names().map(String::from).collect::<Vec<_>>()];
        let width = table[0].len();
        let mut rows = statement.raw_query();
        let mut size = 0;
        while let Some(row) = rows.next()? {
            let cells: Vec<String> =
                (0..width).map(|at| row.get_ref(at).map(format_value).unwrap_or_default()).collect();
            size += cells.iter().map(|cell| cell.len() + size_of::<String>()).sum::<usize>();
            if size > MAX_DOCUMENT {
                return Ok(None);
            }
            table.push(cells);
        }
        Ok(Some(Self(table)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.len() == 1
    }

    /// Prints the rows. `SELECT *` over many different tables returns many columns that the selected rows do not have,
    /// and `drop_empty_columns` leaves those out.
    pub fn print(mut self, known: &[KnownColumn], drop_empty_columns: bool, out: &mut impl Write) -> io::Result<()> {
        let find = |name: &str| known.iter().find(|column| column.name == name);
        let is_used = |at: &usize| {
            !drop_empty_columns || self.0[1..].iter().any(|row| !row[*at].is_empty()) || find(&self.0[0][*at]).is_none()
        };
        let shown_columns: Vec<usize> = (0..self.0[0].len()).filter(is_used).collect();
        for name in &mut self.0[0] {
            if let Some(unit) = find(name).and_then(|column| column.unit.as_ref()) {
                *name = format!("{name}({unit})");
            }
        }
        for row in &self.0 {
            writeln!(out, "{}", shown_columns.iter().map(|&at| row[at].as_str()).collect::<Vec<_>>().join("|"))?;
        }
        Ok(())
    }
}

fn format_value(value: ValueRef<'_>) -> String {
    match value {
        ValueRef::Null => String::new(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => round_as_spreadsheet(number).to_string(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            String::from_utf8_lossy(bytes).replace('|', "\\|").replace('\n', " ")
        }
    }
}
