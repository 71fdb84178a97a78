//! Reads a workbook in the format of Excel 97 to 2003.

use std::io::Cursor;

use office_oxide::xls::{CellValue, XlsDocument};
use office_oxide::xlsx::DateTimeValue;

use super::display::{iso_text, plain, shown_and_stored};
use super::sheet::SparseSheet;
use crate::convert::content::DocumentContent;
use crate::convert::limits::{ConvertError, MAX_UNPACKED, too_large};
use crate::table::TableCell;

pub(in crate::convert) fn read_xls(bytes: &[u8]) -> Result<DocumentContent, ConvertError> {
    let workbook = XlsDocument::from_reader(Cursor::new(bytes))
        .map_err(|error| format!("it is damaged, or has a password ({error})"))?;
    let mut content = DocumentContent::default();
    let mut bytes_left = MAX_UNPACKED;
    for source in &workbook.sheets {
        if source.hidden {
            content.gaps.push(format!("the sheet `{}` is hidden; unhide it to have it read", source.name));
            continue;
        }
        let mut sheet = SparseSheet { name: source.name.clone(), ..SparseSheet::default() };
        for (row, values) in source.rows.iter().enumerate() {
            for (column, value) in values.iter().enumerate() {
                let shown = source.display_text(row, column).unwrap_or_default();
                bytes_left = bytes_left.checked_sub(shown.len()).ok_or_else(too_large)?;
                sheet.insert(row as u32, column as u32, cell(value, &shown));
            }
        }
        let region = |&(top, bottom, left, right): &(u16, u16, u16, u16)| {
            (top.into()..=bottom.into(), left.into()..=right.into())
        };
        sheet.merges = source.merged_cells.iter().map(region).collect();
        for comment in &source.comments {
            sheet.add_comment(comment.row.into(), comment.col.into(), &comment.text);
        }
        sheet.add_to(&mut content)?;
    }
    if workbook.truncated() {
        content.gaps.push("its end is missing or too large to read".into());
    }
    content.gaps.extend(workbook.warnings().iter().map(|cause| format!("a part of it is damaged ({cause})")));
    content.remark_on_pictures(workbook.images().len());
    Ok(content)
}

/// Returns the cell for a value that the library displays as `shown`. It shows every date and time in the ISO form.
fn cell(value: &CellValue, shown: &str) -> TableCell {
    let CellValue::Number(number) = *value else { return TableCell::new(shown) };
    let is_date = shown.len() >= "2026-01-01".len() && shown.split('-').count() == 3;
    match DateTimeValue::parse_iso8601(shown).filter(|_| is_date) {
        Some(date) => {
            let stored = iso_text(&date, number < 1.0);
            shown_and_stored(stored.strip_suffix(":00").unwrap_or(&stored), &stored)
        }
        None if shown.parse() == Ok(number) && shown.len() > 16 => TableCell::new(&plain(number)),
        None => shown_and_stored(shown, &plain(number)),
    }
}
