//! Converts files to Markdown, and finds the headings and tables in a text.
//!
//! The crate works on bytes and strings that the caller has read. The only files that it opens are those of its cache.
//! Data moves through it in three steps, and a caller can start at any of them:
//!
//! 1. [`FileFormat::to_markdown`] converts an xlsx, docx or PDF file to Markdown, within limits on size.
//! 2. [`Document::parse`] finds the [`Heading`]s and [`Table`]s in Markdown or CSV, with their line numbers.
//! 3. [`NumberFormat`] reads cells as numbers in the ways that people write them, such as `1,234.5` or `(12)`.
//!
//! [`rows_of_text`], [`rows_of_markdown`] and [`rows_of_workbook`] combine these steps for a caller that only wants
//! the rows of a spreadsheet.
//!
//! | To change | Open |
//! |---|---|
//! | Which file formats are converted | `convert/format.rs`, and one module beside it for each format |
//! | How headings and tables are found | `markdown.rs` and `delimited.rs` |
//! | How titles, headers and stacked tables are told apart | `table.rs` |
//! | What counts as a number or a blank | `cell.rs` |
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod cell;
mod convert;
mod delimited;
mod document;
mod grid;
mod heading;
mod markdown;
mod table;

pub use cell::{NumberFormat, is_blank, unit_of};
pub use convert::{FileFormat, THREAD_NAME};
pub use document::{Document, Syntax};
pub use grid::{GridRow, rows_of_markdown, rows_of_text, rows_of_workbook};
pub use heading::Heading;
pub use table::{Table, TableRow};
