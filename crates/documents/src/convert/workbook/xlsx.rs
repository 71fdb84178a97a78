//! Reads an xlsx workbook.

use std::collections::HashMap;
use std::io::Cursor;

use office_oxide::xlsx::{Cell, CellRef, CellValue, SheetState, Worksheet, XlsxDocument};

use super::display::{DisplayFormat, iso_text};
use super::sheet::SparseSheet;
use crate::convert::content::{DocumentContent, listed};
use crate::convert::limits::{ConvertError, MAX_UNPACKED, too_large};
use crate::table::{Emphasis, TableCell};

/// What to do with the sheets that Excel does not show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::convert) enum HiddenSheets {
    Read,
    Omit,
}

struct XlsxReader<'a> {
    workbook: &'a XlsxDocument,
    formats: HashMap<u32, DisplayFormat>,
    /// A shared string can be used by any number of cells, so the total is limited.
    bytes_left: usize,
}

pub(in crate::convert) fn read_xlsx(
    bytes: &[u8],
    hidden_sheets: HiddenSheets,
) -> Result<DocumentContent, ConvertError> {
    let mut workbook =
        XlsxDocument::from_reader(Cursor::new(bytes)).map_err(|error| format!("it is damaged ({error})"))?;
    workbook.ensure_styles();
    let mut reader = XlsxReader { workbook: &workbook, formats: HashMap::new(), bytes_left: MAX_UNPACKED };
    let mut content = DocumentContent::default();
    for sheet in &workbook.worksheets {
        let name = &sheet.name;
        if sheet.state != SheetState::Visible && hidden_sheets == HiddenSheets::Omit {
            let has_cells = sheet.rows.iter().any(|row| !row.cells.is_empty());
            content.gaps.extend(has_cells.then(|| format!("the sheet `{name}` is hidden; unhide it to have it read")));
            continue;
        }
        reader.read_sheet(sheet, &mut content)?;
        content.gaps.extend(sheet.damage.iter().map(|cause| format!("the sheet `{name}` is damaged ({cause})")));
    }
    for (part, cause) in workbook.unreadable_sheets.iter().chain(&workbook.unreadable_parts) {
        content.gaps.push(format!("its part `{part}` is damaged ({cause})"));
    }
    if hidden_sheets == HiddenSheets::Read && !workbook.unreadable_sheets.is_empty() {
        return Err(content.gaps.join("; ").into());
    }
    content
        .remark_on_pictures(workbook.worksheets.iter().map(|sheet| sheet.images.len() + sheet.cell_images.len()).sum());
    Ok(content)
}

impl XlsxReader<'_> {
    fn read_sheet(&mut self, source: &Worksheet, content: &mut DocumentContent) -> Result<(), ConvertError> {
        let mut sheet = SparseSheet { name: source.name.clone(), ..SparseSheet::default() };
        let mut not_calculated = Vec::new();
        for cell in source.rows.iter().flat_map(|row| &row.cells) {
            let CellRef { row, col } = cell.reference;
            if matches!(cell.value, CellValue::Empty) && cell.formula().is_some() {
                not_calculated.push(format!("{}{}", CellRef::col_name(col), row + 1));
            }
            let shown = self.cell(cell);
            self.bytes_left = self.bytes_left.checked_sub(shown.text.len()).ok_or_else(too_large)?;
            sheet.insert(row, col, shown);
        }
        if !not_calculated.is_empty() {
            content.gaps.push(format!(
                "on the sheet `{}`, no result is saved for the formula in {}; open the file in Excel and save it",
                source.name,
                listed("cell", &not_calculated)
            ));
        }
        let corners =
            |range: &String| range.split_once(':').and_then(|(a, b)| CellRef::parse(a).zip(CellRef::parse(b)));
        sheet.merges =
            source.merged_cells.iter().filter_map(corners).map(|(a, b)| (a.row..=b.row, a.col..=b.col)).collect();
        for comment in source.comments.iter() {
            if let Some(at) = CellRef::parse(&comment.cell_ref) {
                sheet.add_comment(at.row, at.col, &comment.text);
            }
        }
        sheet.notes.extend(source.text_shapes.iter().map(|shape| shape.text.clone()));
        sheet.add_to(content)
    }

    fn cell(&mut self, cell: &Cell) -> TableCell {
        let styles = self.workbook.styles.as_ref();
        let style = cell.style_index.unwrap_or(0);
        let mut shown = match &cell.value {
            CellValue::Empty => return TableCell::default(),
            CellValue::Number(number) => {
                let format = self.formats.entry(style).or_insert_with(|| {
                    let id = styles.and_then(|styles| styles.number_format_id_for(style)).unwrap_or(0);
                    let custom = styles.and_then(|styles| styles.number_format_override_for(style));
                    DisplayFormat::new(id, custom, self.workbook.workbook.date1904)
                });
                format.cell(*number)
            }
            CellValue::Date(date) => TableCell::new(&iso_text(date, false)),
            CellValue::Boolean(boolean) => TableCell::new(&boolean.to_string()),
            CellValue::String(text) | CellValue::Error(text) => TableCell::new(text),
            CellValue::SharedString(_) => TableCell::new(&self.workbook.format_cell_value(cell)),
        };
        let font = styles.and_then(|styles| styles.font_for(style));
        if font.is_some_and(|font| font.strike) && !shown.text.is_empty() {
            shown.stored = Some(shown.value().into());
            shown.text = format!("~~{}~~", shown.text).into();
        }
        shown.with_emphasis(if font.is_some_and(|font| font.bold) { Emphasis::Bold } else { Emphasis::Plain })
    }
}
