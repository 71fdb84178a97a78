use std::io::{Cursor, Write};

use jineng_documents::FileFormat;
use lopdf::{Document, Object, Stream, dictionary};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

fn convert(name: &str, bytes: &[u8]) -> Result<String, String> {
    FileFormat::of(name).unwrap().to_markdown(bytes, None)
}

fn workbook(has_distant_cell: bool) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("费率").unwrap();
    sheet.merge_range(0, 1, 0, 3, "2026 年", &Format::new()).unwrap();
    sheet.write_row(2, 1, ["性别", "保费", "日期"]).unwrap();
    sheet.merge_range(3, 1, 4, 1, "男", &Format::new()).unwrap();
    sheet.write_column(3, 2, [11964.0, 0.1 + 0.2]).unwrap();
    let date = ExcelDateTime::from_ymd(2026, 3, 1).unwrap();
    sheet.write_with_format(3, 3, &date, &Format::new().set_num_format("yyyy/m/d")).unwrap();
    if has_distant_cell {
        sheet.write(1_000_000, 16_000, "far").unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

fn archive(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Returns a PDF with one page that draws `content`. The page can use a font `F`, and a form `X` that draws itself.
fn pdf(content: &str) -> Vec<u8> {
    let mut document = Document::with_version("1.5");
    let pages = document.new_object_id();
    let font = document.add_object(dictionary! {"Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica"});
    let form = document.add_object(Stream::new(dictionary! {"Subtype" => "Form"}, b"/X Do".to_vec()));
    let content = document.add_object(Stream::new(dictionary! {}, content.into()));
    let resources = dictionary! {"Font" => dictionary! {"F" => font}, "XObject" => dictionary! {"X" => form}};
    let page = document.add_object(dictionary! {
        "Type" => "Page", "Parent" => pages, "Contents" => content, "Resources" => resources,
        "MediaBox" => [0, 0, 600, 800].map(Object::from).to_vec(),
    });
    document.objects.insert(pages, dictionary! {"Type" => "Pages", "Kids" => vec![page.into()], "Count" => 1}.into());
    let catalog = document.add_object(dictionary! {"Type" => "Catalog", "Pages" => pages});
    document.trailer.set("Root", catalog);
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_workbook_is_converted_to_markdown_tables() {
    let text = "## 费率\n\n### 2026 年\n\n| 性别 | 保费 | 日期 |\n|---|---|---|\n| 男 | 11964 | 2026-03-01 |\n| 男 | 0.3 |  |\n\n";
    assert_eq!(convert("a.xlsx", &workbook(false)).unwrap(), text);
    assert!(convert("sparse.xlsx", &workbook(true)).unwrap().contains("far"));
}

#[test]
fn a_word_document_keeps_its_headings_lists_and_tables() {
    let paragraph =
        |properties: &str, text: &str| format!("<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>");
    let row = |cells: [&str; 2]| {
        format!("<w:tr>{}</w:tr>", cells.map(|cell| format!("<w:tc>{}</w:tc>", paragraph("", cell))).concat())
    };
    let body = [
        paragraph(r#"<w:pStyle w:val="2"/>"#, "犹豫期"),
        paragraph("<w:numPr/>", "十天 &amp; more"),
        format!("<w:tbl>{}{}</w:tbl>", row(["age", "fee"]), row(["45", "a|b"])),
    ];
    let document = format!(r#"<w:document xmlns:w="w"><w:body>{}</w:body></w:document>"#, body.concat());
    let styles = r#"<w:styles xmlns:w="w"><w:style w:styleId="2"><w:name w:val="heading 2"/></w:style></w:styles>"#;
    let docx = archive(&[("word/document.xml", document.as_bytes()), ("word/styles.xml", styles.as_bytes())]);
    let expected = "## 犹豫期\n\n- 十天 & more\n\n| age | fee |\n|---|---|\n| 45 | a\\|b |\n\n";
    assert_eq!(convert("a.docx", &docx).unwrap(), expected);
}

#[test]
fn a_pdf_is_converted_once_and_again_when_it_changes_or_the_cache_is_damaged() {
    let page = |text: &str| pdf(&format!("BT /F 12 Tf 50 700 Td ({text}) Tj ET"));
    let cache = tempfile::tempdir().unwrap();
    let convert = |text: &str| FileFormat::Pdf.to_markdown(&page(text), Some(cache.path())).unwrap();
    assert_eq!(convert("Cool slowly"), "## Page 1\n\nCool slowly\n\n");
    let cached = std::fs::read_dir(cache.path()).unwrap().next().unwrap().unwrap().path();
    let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
    std::fs::File::options().write(true).open(&cached).unwrap().set_modified(long_ago).unwrap();
    assert_eq!(convert("Cool slowly"), "## Page 1\n\nCool slowly\n\n");
    assert_eq!(cached.metadata().unwrap().modified().unwrap(), long_ago);
    std::fs::write(cached, "a damaged cache file that is longer than a digest").unwrap();
    assert_eq!(convert("Cool slowly"), "## Page 1\n\nCool slowly\n\n");
    assert_eq!(convert("Heat slowly"), "## Page 1\n\nHeat slowly\n\n");
}

#[test]
fn a_document_that_cannot_be_converted_says_why() {
    let deep = format!("{}{}", "<a>".repeat(500_000), "</a>".repeat(500_000));
    for (name, bytes, cause) in [
        ("junk.pdf", b"junk".to_vec(), "is not a PDF"),
        ("scan.pdf", pdf(""), "may be a scan"),
        ("circle.pdf", pdf("/X Do"), "circular references"),
        ("panic.pdf", pdf("BT /Absent 12 Tf (x) Tj ET"), "damaged"),
        ("old.xlsx", b"\xD0\xCF\x11\xE0".to_vec(), "old Office format"),
    ] {
        let error = convert(name, &bytes).unwrap_err();
        assert!(error.contains(cause), "{name}: {error}");
    }
    assert!(convert("deep.docx", &archive(&[("word/document.xml", deep.as_bytes())])).is_err());
}
