//! Converts files to Markdown, and finds the headings and tables in a text.
//!
//! The crate works on bytes and strings that the caller has read. The only files that it opens are those of its cache.
//! Data moves through it in three steps, and a caller can start at any of them:
//!
//! 1. [`FileFormat::convert`] converts a workbook, Word document, slide deck, web page or PDF to Markdown, and says
//!    what it could not read.
//! 2. [`Document::parse`] finds the [`Heading`]s and [`Table`]s in Markdown or CSV, with their line numbers.
//! 3. [`NumberFormat`] reads cells as numbers in the ways that people write them, such as `1,234.5` or `(12)`.
//!
//! [`rows_of_text`], [`rows_of_markdown`] and [`rows_of_workbook`] combine these steps for a caller that only wants
//! the rows of a spreadsheet.
//!
//! | To change | Open |
//! |---|---|
//! | Which file formats are converted | `convert/format.rs`, and one module beside it for each format |
//! | How a converted file is written as Markdown | `convert/writer.rs` |
//! | How headings and tables are found | `markdown.rs` and `delimited.rs` |
//! | How titles, headers and stacked tables are told apart | `table/` |
//! | What counts as a number or a blank | `cell.rs` |
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod cell;
mod clause;
mod convert;
mod delimited;
mod document;
mod grid;
mod heading;
mod markdown;
mod table;

pub use cell::{NumberFormat, is_blank, is_error, round_as_spreadsheet, unit_of};
pub use clause::list_marker;
pub use convert::{
    CODE_VERSION, Conversion, ConvertOptions, FileFormat, MAX_HTML_DEPTH, Place, THREAD_NAME, is_far_too_deep,
};
pub use document::{Document, Syntax};
pub use grid::{GridRow, rows_of_markdown, rows_of_text, rows_of_workbook};
pub use heading::Heading;
pub use table::{Table, TableCell, TableRow, total_rows};
