//! Converts Office documents and PDFs to Markdown. Each file format has a module with a `to_markdown` function, and
//! `format` chooses among them.

mod cache;
mod docx;
mod format;
mod limits;
mod markdown_table;
mod pdf;
mod xlsx;

pub use self::format::{FileFormat, THREAD_NAME};
