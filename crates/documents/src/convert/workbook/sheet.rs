//! Lays out the cells of one sheet as grids.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use crate::cell::is_number;
use crate::convert::content::{Block, DocumentContent, HeadingRank};
use crate::convert::limits::{ConvertError, check_grid};
use crate::table::{TableCell, TableRow, merge_cells};

/// How many rows later than its left side the right side of one table may start, because of a title or a group label.
const MAX_HEADER_OFFSET: usize = 1;

/// The cells of a sheet. They are kept sparse, because a single distant cell would make a dense grid enormous.
#[derive(Default)]
pub(super) struct SparseSheet {
    pub name: String,
    /// The cells that are not empty, by row and column.
    pub cells: BTreeMap<(u32, u32), TableCell>,
    /// The rows and columns of each merged region.
    pub merges: Vec<(RangeInclusive<u32>, RangeInclusive<u32>)>,
    /// The texts of comments and text boxes.
    pub notes: Vec<String>,
}

impl SparseSheet {
    pub fn insert(&mut self, row: u32, column: u32, cell: TableCell) {
        if !cell.text.is_empty() {
            self.cells.insert((row, column), cell);
        }
    }

    /// Adds a comment. It names its row by the row's first cell, because the Markdown has no cell addresses.
    pub fn add_comment(&mut self, row: u32, column: u32, text: &str) {
        let first = self.cells.range((row, 0)..=(row, column)).next().map(|(_, cell)| &*cell.text);
        let mut about: Vec<&str> =
            first.into_iter().chain(self.cells.get(&(row, column)).map(|cell| &*cell.text)).collect();
        about.dedup();
        self.notes.push(format!(
            "Comment on “{}”: {}",
            jineng_text::clip(&about.join(" … "), 80),
            jineng_text::one_line(text)
        ));
    }

    /// Adds the sheet to `content`, unless it is empty.
    pub fn add_to(self, content: &mut DocumentContent) -> Result<(), ConvertError> {
        if self.cells.is_empty() && self.notes.is_empty() {
            return Ok(());
        }
        content.blocks.push(Block::Place(format!("sheet {}", self.name)));
        content.blocks.push(Block::Heading(HeadingRank::Level(2), self.name.clone()));
        let rows = Vec::from_iter(BTreeSet::from_iter(self.cells.keys().map(|(row, _)| *row)));
        let columns = Vec::from_iter(BTreeSet::from_iter(self.cells.keys().map(|(_, column)| *column)));
        let what = format!("the sheet `{}`", self.name);
        check_grid(&what, rows.len(), columns.len())?;
        let mut grid = vec![TableRow::new(0, vec![TableCell::default(); columns.len()]); rows.len()];
        let first_at = |sorted: &[u32], number: u32| sorted.partition_point(|&known| known < number);
        for ((row, column), cell) in self.cells {
            grid[first_at(&rows, row)].cells[first_at(&columns, column)] = cell;
        }
        // These record the last row and column that a merged cell reaches, so that what it covers is not a gap.
        let mut row_ends = rows.clone();
        let mut column_ends = columns.clone();
        let mut merged_cells = 0;
        for (merged_rows, merged_columns) in self.merges {
            let corner =
                rows.binary_search(merged_rows.start()).ok().zip(columns.binary_search(merged_columns.start()).ok());
            let Some((top, left)) = corner.filter(|&(top, left)| !grid[top].text(left).is_empty()) else { continue };
            let bottom = first_at(&rows, merged_rows.end().saturating_add(1)).max(top + 1) - 1;
            let right = first_at(&columns, merged_columns.end().saturating_add(1)).max(left + 1) - 1;
            merged_cells += (bottom - top + 1) * (right - left + 1);
            check_grid(&what, merged_cells, 1)?;
            merge_cells(&mut grid, top..=bottom, left..=right);
            row_ends[bottom] = row_ends[bottom].max(*merged_rows.end());
            column_ends[right] = column_ends[right].max(*merged_columns.end());
        }
        for at in 1..rows.len() {
            grid[at].follows_gap = rows[at] - 1 > row_ends[at - 1];
        }
        let gaps = (1..columns.len()).filter(|&at| columns[at] - 1 > column_ends[at - 1]).collect();
        content.blocks.extend(side_by_side(grid, gaps).into_iter().map(Block::Sheet));
        content.blocks.extend(self.notes.into_iter().map(Block::Paragraph));
        Ok(())
    }
}

/// Splits a grid into the tables that stand side by side. `gaps` are the columns that follow an empty one.
///
/// An empty column may also be mere spacing inside one table. So the two sides are split only if they start or end on
/// different rows, or if their headers start alike.
fn side_by_side(mut grid: Vec<TableRow>, gaps: Vec<usize>) -> Vec<Vec<TableRow>> {
    let mut tables = Vec::new();
    for (index, &gap) in gaps.iter().enumerate().rev() {
        let start = index.checked_sub(1).map_or(0, |before| gaps[before]);
        let has_several = |cells: &[TableCell]| {
            cells.iter().filter(|cell| !cell.text.is_empty() && !cell.joins_left).nth(1).is_some()
        };
        let left: Vec<usize> = (0..grid.len()).filter(|&at| has_several(&grid[at].cells[..gap])).collect();
        let right: Vec<usize> = (0..grid.len()).filter(|&at| has_several(&grid[at].cells[gap..])).collect();
        if left.len() < 2 || right.len() < 2 {
            continue;
        }
        let header = &grid[right[0]];
        let has_own_labels = right.iter().all(|&at| !is_number(grid[at].text(gap)));
        let has_own_header = !header.texts().skip(gap).any(is_number) && right[0] > left[0] + MAX_HEADER_OFFSET;
        let starts_alike =
            !header.text(gap).is_empty() && [0, start].iter().any(|&at| header.text(at) == header.text(gap));
        let repeats_first_column = header.text(0) == header.text(gap);
        if repeats_first_column && starts_alike
            || has_own_header
            || has_own_labels && (starts_alike || left.last() != right.last())
        {
            let cut = |row: &mut TableRow| {
                let mut cells = row.cells.split_off(gap);
                // A title that is merged across both tables belongs to both.
                cells[0].joins_left = false;
                TableRow { cells, follows_gap: row.follows_gap, line: 0 }
            };
            tables.push(grid.iter_mut().map(cut).collect());
        }
    }
    tables.push(grid);
    tables.reverse();
    tables
}
