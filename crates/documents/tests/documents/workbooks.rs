use jineng_documents::Document;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet};

use crate::{convert, lines};

fn workbook(fill: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut workbook = Workbook::new();
    fill(workbook.add_worksheet().set_name("费率").unwrap());
    workbook.save_to_buffer().unwrap()
}

#[test]
fn stacked_headers_are_joined_merged_labels_fill_down_and_the_title_is_lifted_out() {
    let bytes = workbook(|sheet| {
        let mut merge = |top, left, bottom, right, text| {
            _ = sheet.merge_range(top, left, bottom, right, text, &Format::new()).unwrap()
        };
        merge(0, 0, 0, 5, "2026 年");
        merge(1, 0, 2, 0, "计划");
        merge(1, 1, 2, 1, "年龄");
        merge(1, 2, 1, 3, "10年交");
        merge(1, 4, 1, 5, "20年交");
        merge(3, 0, 4, 0, "甲");
        sheet.write_row(2, 2, ["男", "女", "男", "女"]).unwrap();
        sheet.write_row_matrix(3, 1, [[30, 61, 52, 33, 27], [45, 98, 84, 55, 46]]).unwrap();
    });
    let header = "| 计划 | 年龄 | 10年交 男 | 10年交 女 | 20年交 男 | 20年交 女 |";
    let expected =
        ["## 费率", "### 2026 年", header, "| 甲 | 30 | 61 | 52 | 33 | 27 |", "| 甲 | 45 | 98 | 84 | 55 | 46 |"];
    assert_eq!(lines("a.xlsx", &bytes), expected);
}

#[test]
fn numbers_read_as_displayed_and_keep_their_stored_values() {
    let bytes = workbook(|sheet| {
        let format = |code: &str| Format::new().set_num_format(code);
        sheet.write_row(0, 0, ["rate", "fee", "code", "day", "sum"]).unwrap();
        sheet.write_with_format(1, 0, 0.03456, &format("0.0%")).unwrap();
        sheet.write_with_format(1, 1, -11964.5, &format("#,##0.00;(#,##0.00)")).unwrap();
        sheet.write_with_format(1, 2, 7, &format("000")).unwrap();
        sheet
            .write_with_format(
                1,
                3,
                ExcelDateTime::from_ymd(2026, 3, 1).unwrap(),
                &Format::new().set_num_format_index(14),
            )
            .unwrap();
        sheet.write(1, 4, 0.1 + 0.2).unwrap();
    });
    assert_eq!(lines("a.xlsx", &bytes)[2], "| 3.5% | (11,964.50) | 007 | 2026-03-01 | 0.3 |");
    let document = Document::from_conversion(convert("a.xlsx", &bytes).unwrap());
    assert_eq!(document.tables[0].rows[0].cells[0].value(), "0.03456");
    assert_eq!(document.place_at(document.tables[0].rows[0].line), Some("sheet 费率"));
}

#[test]
fn a_distant_cell_is_read_without_filling_the_space_before_it() {
    let bytes = workbook(|sheet| _ = sheet.write(0, 0, "near").unwrap().write(1_000_000, 16_000, "far").unwrap());
    let markdown = convert("a.xlsx", &bytes).unwrap().markdown;
    assert!(markdown.contains("near") && markdown.contains("far") && markdown.len() < 200, "{markdown}");
}

#[test]
fn a_hidden_sheet_is_left_out_and_named() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "current").unwrap();
    workbook.add_worksheet().set_name("2019").unwrap().set_hidden(true).write(0, 0, "withdrawn").unwrap();
    let conversion = convert("a.xlsx", &workbook.save_to_buffer().unwrap()).unwrap();
    assert!(!conversion.markdown.contains("withdrawn"));
    assert_eq!(conversion.gaps, ["the sheet `2019` is hidden; unhide it to have it read"]);
}

#[test]
fn a_bold_header_is_found_below_the_fields_of_a_form_and_directly_below_another_table() {
    let bytes = workbook(|sheet| {
        let bold = Format::new().set_bold();
        sheet.write_row(0, 0, ["Customer:", "Acme", "Date:", "1 March"]).unwrap();
        sheet
            .write_row_with_format(1, 0, ["Gas", "Half", "Full"], &bold)
            .unwrap()
            .write_row(2, 0, [6, 12, 20])
            .unwrap();
        sheet
            .write_row_with_format(3, 0, ["Wood", "Day", "Night"], &bold)
            .unwrap()
            .write_row(4, 0, [6, 30, 45])
            .unwrap();
    });
    let document = Document::from_conversion(convert("a.xlsx", &bytes).unwrap());
    let headers = Vec::from_iter(document.tables.iter().map(|table| Vec::from_iter(table.header.texts()).join(" ")));
    assert_eq!(headers, ["Gas Half Full", "Wood Day Night"]);
}
