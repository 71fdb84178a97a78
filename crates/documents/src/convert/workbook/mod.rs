//! Reads Excel workbooks: a heading for each sheet, followed by the sheet's tables.
//!
//! `xlsx` and `xls` each collect a `sheet`, which lays its cells out as grids. `display` shows numbers as Excel does.

mod display;
mod sheet;
mod xls;
mod xlsx;

pub(super) use xls::read_xls;
pub(super) use xlsx::{HiddenSheets, read_xlsx};
