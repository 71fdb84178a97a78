//! Finds the tables in a grid of cells, by the same rules for every file format.
//!
//! People put titles above a table, stack its header in several rows, leave empty rows in it, and place one table
//! below another. `split` finds where each table starts and ends, and `header` reads its titles and column names.

mod header;
mod model;
mod split;
mod totals;

pub(crate) use model::{Emphasis, merge_cells};
pub use model::{Table, TableCell, TableRow};
pub(crate) use split::split_tables;
pub use totals::total_rows;
