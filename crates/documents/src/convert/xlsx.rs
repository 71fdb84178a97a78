//! Converts an Excel workbook to Markdown: a heading for each sheet, followed by the sheet's tables.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, Xlsx};

use super::limits::{ConvertError, MAX_UNPACKED, too_large};
use super::markdown_table::write_table;
use crate::table::{TableRow, split_tables};

/// The most cells that a sheet's grid may have, including empty cells.
const MAX_CELLS: usize = 5_000_000;

pub(super) fn to_markdown(bytes: &[u8]) -> Result<String, ConvertError> {
    let mut workbook = Xlsx::new(Cursor::new(bytes))?;
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut out = String::new();
    for name in sheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let _ = writeln!(out, "## {name}\n");
        let rows = read_rows(&mut workbook, &name, MAX_UNPACKED.saturating_sub(out.len()))?;
        for table in split_tables(rows) {
            if !table.title.is_empty() {
                let _ = writeln!(out, "### {}\n", jineng_text::one_line(&table.title));
            }
            write_table(&mut out, [&table.header].into_iter().chain(&table.rows).map(|row| &row.cells[..]));
        }
    }
    Ok(out)
}

/// Returns the rows of a sheet, leaving out empty rows and columns. Fails if they need more than `budget` bytes.
///
/// Cells are read one by one, because a single distant cell would make a dense grid enormous.
fn read_rows(
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    mut budget: usize,
) -> Result<Vec<TableRow>, ConvertError> {
    let merged = workbook.merge_cells_by_sheet_name(sheet)?;
    let mut grid = BTreeMap::<u32, BTreeMap<u32, String>>::new();
    let mut columns = BTreeSet::new();
    let mut spend = |text: &str| -> Result<(), ConvertError> {
        budget = budget.checked_sub(text.len() + 32).ok_or_else(too_large)?;
        Ok(())
    };
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    while let Some(cell) = cells.next_cell()? {
        let (row, column) = cell.get_position();
        let text = cell_text(cell.get_value());
        if !text.is_empty() {
            spend(&text)?;
            columns.insert(column);
            grid.entry(row).or_default().insert(column, text);
        }
    }
    if grid.len() * columns.len() > MAX_CELLS {
        return Err(format!("the sheet `{sheet}` has more than {MAX_CELLS} cells").into());
    }
    // The value of a vertically merged cell applies to each of its rows.
    for region in merged.iter().filter(|region| region.start.0 < region.end.0) {
        let Some(text) = grid.get(&region.start.0).and_then(|row| row.get(&region.start.1)).cloned() else { continue };
        for (_, row) in grid.range_mut(region.start.0..=region.end.0) {
            spend(&text)?;
            row.insert(region.start.1, text.clone());
        }
    }
    let dense_cells =
        |mut row: BTreeMap<u32, String>| columns.iter().map(|column| row.remove(column).unwrap_or_default()).collect();
    Ok(grid.into_values().map(|row| TableRow { line: 0, cells: dense_cells(row) }).collect())
}

fn cell_text(value: &DataRef<'_>) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        // Excel rounds to 15 significant digits, so it shows 0.1 + 0.2 as 0.3.
        DataRef::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        DataRef::Bool(boolean) => boolean.to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::SharedString(text) => text.trim().to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.trim().to_owned(),
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (.., minute, second, _) if time.is_duration() || time.as_f64() < 1.0 => {
                format!("{:02}:{minute:02}:{second:02}", (time.as_f64() * 24.0 + 1e-9) as i64)
            }
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
    }
}
