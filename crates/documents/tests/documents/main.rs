//! Tests of the conversion of files to Markdown. Files made by LibreOffice and Chromium are tested in the repository's
//! `tests/peers`.
#![allow(clippy::unwrap_used)]

mod failures;
mod pdf;
mod web_pages;
mod word;
mod workbooks;

use std::io::{Cursor, Write};

use jineng_documents::{Conversion, ConvertOptions, FileFormat};

fn convert(name: &str, bytes: &[u8]) -> Result<Conversion, String> {
    FileFormat::of(name).unwrap().convert(bytes, ConvertOptions::default())
}

/// Returns the lines of a file's Markdown, without the empty ones, page markers and the rules of tables.
#[track_caller]
fn lines(name: &str, bytes: &[u8]) -> Vec<String> {
    let is_content = |line: &&str| !line.is_empty() && !line.starts_with("|-") && !line.starts_with("<!--");
    convert(name, bytes).unwrap().markdown.lines().filter(is_content).map(String::from).collect()
}

fn archive(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
