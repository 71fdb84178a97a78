//! Any arrangement of text and lines on a page becomes a document or an error. The input is the page's content stream.
#![no_main]

use jineng_documents::{ConvertOptions, Document, FileFormat};

libfuzzer_sys::fuzz_target!(|content: &str| {
    let font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>";
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".into(),
        format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F {font}>>>>>>"),
        format!("<</Length {}>>\nstream\n{content}\nendstream", content.len()),
    ];
    let mut file = String::from("%PDF-1.4\n");
    let mut index = String::from("xref\n0 5\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        index += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let file = format!("{file}{index}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{}\n%%EOF", file.len());
    let _ = FileFormat::Pdf.convert(file.as_bytes(), ConvertOptions::default()).map(Document::from_conversion);
});
