use jineng_documents::Document;

use crate::{archive, convert, lines};

/// Returns a Word document. Each of `parts` is the name of another part, with the elements inside its root.
fn docx(body: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    let body = format!("<w:body>{body}</w:body>");
    let file = |(name, inner): &(&str, &str)| {
        (format!("word/{name}.xml"), format!(r#"<w:{name} xmlns:w="w">{inner}</w:{name}>"#))
    };
    let files = Vec::from_iter([("document", body.as_str())].iter().chain(parts).map(file));
    archive(&Vec::from_iter(files.iter().map(|(name, xml)| (name.as_str(), xml.as_bytes()))))
}

fn paragraph(properties: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
}

#[test]
fn headings_lists_and_tables_are_kept() {
    let row = |cells: [&str; 2]| {
        format!("<w:tr>{}</w:tr>", cells.map(|cell| format!("<w:tc>{}</w:tc>", paragraph("", cell))).concat())
    };
    let body = [
        paragraph(r#"<w:pStyle w:val="2"/>"#, "犹豫期"),
        paragraph(r#"<w:numPr><w:numId w:val="1"/></w:numPr>"#, "十天 &amp; more"),
        format!("<w:tbl>{}{}</w:tbl>", row(["age", "fee"]), row(["45", "a|b"])),
    ];
    let styles = r#"<w:style w:styleId="2"><w:name w:val="heading 2"/></w:style>"#;
    let bytes = docx(&body.concat(), &[("styles", styles), ("numbering", &numbering("bullet", "•"))]);
    assert_eq!(lines("a.docx", &bytes), ["## 犹豫期", "- 十天 & more", "| age | fee |", "| 45 | a\\|b |"]);
}

fn numbering(format: &str, pattern: &str) -> String {
    format!(
        r#"<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="9"/><w:numFmt w:val="{format}"/>
        <w:lvlText w:val="{pattern}"/></w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"#
    )
}

#[test]
fn automatic_clause_numbers_are_written_out_and_can_be_cited() {
    let clause = |text| paragraph(r#"<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>"#, text);
    let body = ["先升温。", "再保温。", "后冷却。"].map(clause).concat();
    let bytes = docx(&body, &[("numbering", &numbering("chineseCounting", "第%1条"))]);
    assert_eq!(lines("a.docx", &bytes), ["第九条 先升温。", "第十条 再保温。", "第十一条 后冷却。"]);
    let document = Document::from_conversion(convert("a.docx", &bytes).unwrap());
    let line = document.text.lines().position(|line| line.contains("保温")).unwrap() + 1;
    assert_eq!(document.clause_at(line), Some("第十条"));
}

#[test]
fn a_short_bold_paragraph_is_a_heading_and_a_bold_sentence_is_not() {
    let bold = |text: &str| format!("<w:p><w:r><w:rPr><w:b/></w:rPr><w:t>{text}</w:t></w:r></w:p>");
    let plain = "The kiln is loaded on Mondays, and it is opened on Thursdays once it has cooled.";
    let body = [bold("Firing days"), paragraph("", plain), bold("Never open it early.")].concat();
    assert_eq!(lines("a.docx", &docx(&body, &[])), ["# Firing days", plain, "Never open it early."]);
}

#[test]
fn a_footnote_and_a_text_box_follow_their_paragraph_and_deleted_text_is_left_out() {
    let body = format!(
        r#"<w:p><w:r><w:t>A shelf costs 12</w:t></w:r><w:r><w:footnoteReference w:id="5"/></w:r>
        <w:r><w:pict><w:txbxContent>{}</w:txbxContent></w:pict></w:r><w:del><w:r><w:delText> yuan</w:delText></w:r></w:del>
        <w:ins><w:r><w:t> euros.</w:t></w:r></w:ins></w:p>"#,
        paragraph("", "Closed in August.")
    );
    let footnotes = format!(r#"<w:footnote w:id="5">{}</w:footnote>"#, paragraph("", "Without glaze."));
    let expected = ["A shelf costs 12[^1] euros.", "[^1]: Without glaze.", "Closed in August."];
    assert_eq!(lines("a.docx", &docx(&body, &[("footnotes", &footnotes)])), expected);
}
