//! A workbook: a heading for each sheet, and its tables.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, Xlsx};

use super::{Cause, MAX_UNPACKED, too_large, write_table};
use crate::table::{Row, split_tables};

/// The most cells in a sheet's grid, empty ones included.
const MAX_CELLS: usize = 5_000_000;

pub(super) fn to_markdown(bytes: &[u8]) -> Result<String, Cause> {
    let mut workbook = Xlsx::new(Cursor::new(bytes))?;
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut out = String::new();
    for name in sheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let _ = writeln!(out, "## {name}\n");
        for table in split_tables(rows(&mut workbook, &name, MAX_UNPACKED.saturating_sub(out.len()))?) {
            if !table.title.is_empty() {
                let _ = writeln!(out, "### {}\n", jineng_text::one_line(&table.title));
            }
            write_table(&mut out, [&table.header].into_iter().chain(&table.rows).map(|row| &row.cells[..]));
        }
    }
    Ok(out)
}

/// The sheet's rows, without those and the columns that are empty. Cells are read one by one, because a single
/// far-off cell would make a whole grid enormous.
fn rows(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str, mut room: usize) -> Result<Vec<Row>, Cause> {
    let merged = workbook.merge_cells_by_sheet_name(sheet)?;
    let (mut grid, mut columns) = (BTreeMap::<u32, BTreeMap<u32, String>>::new(), BTreeSet::new());
    let mut spend = |text: &str| room.checked_sub(text.len() + 32).map(|left| room = left).ok_or_else(too_large);
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    while let Some(cell) = cells.next_cell()? {
        let ((row, column), text) = (cell.get_position(), text(cell.get_value()));
        if !text.is_empty() {
            spend(&text)?;
            columns.insert(column);
            grid.entry(row).or_default().insert(column, text);
        }
    }
    if grid.len() * columns.len() > MAX_CELLS {
        return Err(format!("the sheet `{sheet}` has more than {MAX_CELLS} cells").into());
    }
    // A cell merged downwards holds for each of its rows.
    for region in merged.iter().filter(|region| region.start.0 < region.end.0) {
        let Some(text) = grid.get(&region.start.0).and_then(|row| row.get(&region.start.1)).cloned() else { continue };
        for (_, row) in grid.range_mut(region.start.0..=region.end.0) {
            spend(&text)?;
            row.insert(region.start.1, text.clone());
        }
    }
    let in_order =
        |mut row: BTreeMap<u32, String>| columns.iter().map(|column| row.remove(column).unwrap_or_default()).collect();
    Ok(grid.into_values().map(|row| Row { line: 0, cells: in_order(row) }).collect())
}

fn text(value: &DataRef<'_>) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        // Excel keeps 15 digits, and so shows 0.1 + 0.2 as 0.3.
        DataRef::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::SharedString(text) => text.trim().to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.trim().to_owned(),
        DataRef::DateTime(moment) => match moment.to_ymd_hms_milli() {
            (.., minute, second, _) if moment.is_duration() || moment.as_f64() < 1.0 => {
                format!("{:02}:{minute:02}:{second:02}", (moment.as_f64() * 24.0 + 1e-9) as i64)
            }
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
    }
}
