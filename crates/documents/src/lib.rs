//! Converts files to Markdown, and finds the headings and tables in a text.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod cell;
mod convert;
mod delimited;
mod document;
mod grid;
mod markdown;
mod table;

pub use cell::{Reading, is_blank, unit};
pub use convert::{Format, THREAD_NAME};
pub use document::{Document, Heading, Syntax};
pub use grid::{GridRow, rows_of_markdown, rows_of_text, rows_of_workbook};
pub use table::{Row, Table};
