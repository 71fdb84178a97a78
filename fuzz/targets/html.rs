//! Any web page becomes a document with headings and tables, or an error. Any text is a Markdown document.
#![no_main]

use jineng_documents::{ConvertOptions, Document, FileFormat, Syntax};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = FileFormat::Html.convert(text.as_bytes(), ConvertOptions::default()).map(Document::from_conversion);
    Document::parse(text.into(), Syntax::of("a.md"));
});
