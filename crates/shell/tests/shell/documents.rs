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
    let answer = TestFolder::with(&[("old.docx", b"\xD0\xCF\x11\xE0"), ("z.md", b"kiln")]).run("grep -rs kiln .");
    assert!(answer.stdout.contains("kiln") && answer.exit_code == 2, "{answer:?}");
    assert!(answer.stderr.contains("cannot be read") && answer.stderr.contains("old Office format"), "{answer:?}");
}

#[test]
fn inventory_says_what_was_read_from_each_file_with_the_problems_first() {
    let folder = TestFolder::with(&[("a.xlsx", &workbook()), ("b.doc", b"\xD0\xCF\x11\xE0\0"), ("c.png", b"PNG\0")]);
    let answer = folder.run("inventory");
    let expected = "3 files: 1 read, 0 partly read, 2 not read\n\
                    b.doc cannot be read as text: .doc files are not converted; save it as docx\n\
                    c.png cannot be read as text: it is a picture; run OCR on it if it has text\n\
                    a.xlsx: 1 sheet, 44 characters, 2 headings, 1 table with 2 rows\n";
    assert_eq!((answer.exit_code, &*answer.stdout), (1, expected));
}

#[test]
fn a_file_that_was_not_searched_is_named_by_every_search_and_not_only_the_first() {
    let folder = TestFolder::with(&[("old.doc", b"\xD0\xCF\x11\xE0\0"), ("a.md", crate::RATES.as_bytes())]).settled();
    for command in
        ["search guests", "search guests", "grep -r Guests .", "sql 'select fee from t'", "sql 'select fee from t'"]
    {
        let answer = folder.run(&format!("{command} 2>/dev/null"));
        assert!(answer.stderr.contains("/knowledge/old.doc cannot be read as text"), "{command}: {answer:?}");
    }
}

#[test]
fn a_hit_is_cited_by_its_sheet_or_clause_and_a_clause_can_be_printed() {
    let terms = "<h1>条款</h1><p>第一条 窑炉每周一装窑。<p>第二条 逾期未取的作品将被回收。<p>第三条 其他。";
    let folder = TestFolder::with(&[("a.xlsx", &workbook()), ("b.html", terms.as_bytes())]);
    assert!(folder.stdout("search 保费").lines().next().unwrap().ends_with("[sheet 费率]"));
    assert_eq!(folder.stdout("search 逾期"), "b.html:5-5 条款 [第二条]\n  第二条 逾期未取的作品将被回收。\n");
    assert_eq!(folder.stdout("section b.html 第二条"), "第二条 逾期未取的作品将被回收。\n");
    assert_eq!(folder.stdout("sql 'select distinct place from a'"), "place\nsheet 费率\n");
}
