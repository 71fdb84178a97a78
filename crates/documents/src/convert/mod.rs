//! Converts business documents to Markdown.
//!
//! `format` chooses the reader for a file. Each reader takes the file's structure from a library and fills the one
//! document model, `content`. `writer` turns that into a `conversion`: Markdown, with the page of each line, the stored
//! value of each cell, and a list of what was not read.

mod cache;
mod content;
mod conversion;
mod docx;
mod format;
mod html;
mod limits;
mod pdf;
mod slides;
mod workbook;
mod writer;

pub use self::conversion::{Conversion, Place};
pub(crate) use self::format::convert_all_sheets;
pub use self::format::{CODE_VERSION, ConvertOptions, FileFormat, THREAD_NAME};
pub use self::html::{MAX_HTML_DEPTH, is_far_too_deep};
