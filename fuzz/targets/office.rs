//! Any Word, Excel or PowerPoint file becomes a document or an error. The input is the parts of the archive as text, each
//! starting with a line `@@PATH`, because a mutation of the archive's own bytes would only break its checksums.
#![no_main]

use std::io::{Cursor, Write};

use jineng_documents::{ConvertOptions, Document, FileFormat};
use zip::write::SimpleFileOptions;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in text.split("@@").filter_map(|part| part.split_once('\n')) {
        if archive.start_file(path, SimpleFileOptions::default()).is_ok() {
            archive.write_all(content.as_bytes()).expect("memory takes it");
        }
    }
    let bytes = archive.finish().expect("memory takes it").into_inner();
    for (folder, format) in
        [("@@word/", FileFormat::Docx), ("@@xl/", FileFormat::Workbook), ("@@ppt/", FileFormat::Pptx)]
    {
        if text.contains(folder) {
            let _ = format.convert(&bytes, ConvertOptions::default()).map(Document::from_conversion);
        }
    }
});
