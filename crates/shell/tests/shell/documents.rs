use rust_xlsxwriter::Workbook;

use crate::TestFolder;

fn workbook() -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("费率").unwrap();
    sheet.write(0, 0, "2026 年").unwrap();
    sheet.write_row(1, 0, ["性别", "保费"]).unwrap();
    sheet.write_column(2, 0, ["男", "男"]).unwrap();
    sheet.write_column(2, 1, [11964.0, 0.1 + 0.2]).unwrap();
    workbook.save_to_buffer().unwrap()
}

#[test]
fn commands_read_a_workbook_as_markdown_and_the_result_is_cached() {
    let folder = TestFolder::with(&[("a.xlsx", &workbook())]);
    let text = "## 费率\n\n### 2026 年\n\n| 性别 | 保费 |\n|---|---|\n| 男 | 11964 |\n| 男 | 0.3 |\n";
    assert_eq!(folder.stdout("cat a.xlsx"), format!("{text}\n"));
    assert_eq!(folder.stdout("section a.xlsx 费率"), text);
    assert_eq!(folder.stdout("tail -2 a.xlsx | wc -l; grep -rl 保费 ."), "2\n./a.xlsx\n");
    assert_eq!(
        folder.stdout("sql 'select heading, sum(保费) s from a group by 性别'"),
        "heading|s\n费率 > 2026 年|11964.3\n"
    );
    assert_eq!(std::fs::read_dir(folder.0.path().join("cache")).unwrap().count(), 1);
}

#[test]
fn a_document_that_cannot_be_converted_is_reported_and_other_files_are_still_searched() {
    let answer = TestFolder::with(&[("old.xlsx", b"\xD0\xCF\x11\xE0"), ("z.md", b"kiln")]).run("grep -rs kiln .");
    assert!(answer.stdout.contains("kiln") && answer.exit_code == 2, "{answer:?}");
    assert!(answer.stderr.contains("cannot be read") && answer.stderr.contains("old Office format"), "{answer:?}");
}
