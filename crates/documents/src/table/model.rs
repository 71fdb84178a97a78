//! Tables, rows and cells.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::cell::NumberFormat;

/// How strongly a file marks a cell as part of a header.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Emphasis {
    #[default]
    Plain,
    Bold,
    /// The file says that the cell is a header, as HTML does with `<th>`.
    Header,
}

/// One cell. A merged cell is repeated in each place that it covers.
#[derive(Debug, Clone, Default)]
pub struct TableCell {
    /// The text as it is displayed, without surrounding whitespace.
    pub text: Arc<str>,
    /// The number or ISO date that a workbook stores, if it is displayed differently: `0.035` for `3.50%`.
    pub stored: Option<Arc<str>>,
    /// Whether the cell is merged with the one to its left.
    pub joins_left: bool,
    /// Whether the cell is merged with the one above it.
    pub joins_above: bool,
    pub(crate) emphasis: Emphasis,
}

impl TableCell {
    pub(crate) fn new(text: &str) -> Self {
        match text.trim() {
            "" => Self::default(),
            text => Self { text: text.into(), ..Self::default() },
        }
    }

    pub(crate) fn with_emphasis(self, emphasis: Emphasis) -> Self {
        Self { emphasis, ..self }
    }

    /// Returns the stored value if there is one, and otherwise the displayed text.
    pub fn value(&self) -> &str {
        self.stored.as_deref().unwrap_or(&self.text)
    }
}

/// One row of a table.
#[derive(Debug, Clone, Default)]
pub struct TableRow {
    /// The number of the line that the row starts on, counted from 1. While a PDF is converted, it is the page number.
    pub line: usize,
    /// The cells, from left to right. A row may be shorter than its header.
    pub cells: Vec<TableCell>,
    /// Whether there is an empty row above this one.
    pub(crate) follows_gap: bool,
}

impl TableRow {
    pub(crate) fn new(line: usize, cells: Vec<TableCell>) -> Self {
        Self { line, cells, follows_gap: false }
    }

    /// Returns the displayed text in a column, which is empty if the row is shorter.
    pub fn text(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| &cell.text)
    }

    /// Returns the displayed text of each cell.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| &*cell.text)
    }

    /// Returns the cells that are not empty. A cell that is merged across columns is returned once.
    pub(crate) fn filled_cells(&self) -> impl Iterator<Item = &TableCell> {
        self.cells.iter().filter(|cell| !cell.text.is_empty() && !cell.joins_left)
    }

    /// Returns the texts of [`Self::filled_cells`].
    pub(crate) fn filled(&self) -> impl Iterator<Item = &str> {
        self.filled_cells().map(|cell| &*cell.text)
    }

    /// Returns the weakest emphasis of the cells that are not empty.
    pub(crate) fn emphasis(&self) -> Emphasis {
        self.filled_cells().map(|cell| cell.emphasis).min().unwrap_or_default()
    }

    /// Returns the number of columns up to the last cell that is not empty.
    pub(crate) fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.text.is_empty()).map_or(0, |last| last + 1)
    }

    /// Returns the texts of the row as one line.
    pub(crate) fn joined(&self) -> String {
        self.filled().collect::<Vec<_>>().join(" ")
    }
}

/// A table with a header.
#[derive(Debug, Clone, Default)]
pub struct Table {
    /// The text of each title row above the header in the same grid.
    pub titles: Vec<String>,
    /// The label that stands across the table above these rows, such as a region's name. It may be empty.
    pub group: String,
    /// A short paragraph just above the table, which often names a group or a unit. It is empty if there is none.
    pub caption: String,
    /// The names of the columns. If the header has several rows, their labels are joined, as in `20年交 女`.
    pub header: TableRow,
    /// The number of the header's last line.
    pub header_end: usize,
    /// The rows below the header, without the empty ones.
    pub rows: Vec<TableRow>,
    /// The text of each row of notes below the table.
    pub(crate) notes: Vec<String>,
    /// The number format for a column whose own cells fit more than one format.
    pub default_format: NumberFormat,
    /// Whether the file gives reason to doubt [`Self::default_format`]: it has semicolons between cells, as files with
    /// a decimal comma do, but no cell shows which mark it uses.
    pub is_format_uncertain: bool,
    /// Whether the table is from a workbook, which stores its numbers and so leaves no doubt about them.
    pub has_stored_values: bool,
}

impl Table {
    /// Returns the line number of the last row, or of the header if there are no rows.
    pub fn last_line(&self) -> usize {
        self.rows.last().map_or(self.header_end, |row| row.line)
    }

    /// Returns the rows of delimited text that were probably not split as they were meant to be: the few that are
    /// longer than the header, and a last one whose only cell holds the rest of the file.
    pub fn malformed_rows(&self) -> impl Iterator<Item = &TableRow> {
        let is_long = |row: &&TableRow| row.extent() > self.header.cells.len();
        let are_few = self.rows.iter().filter(is_long).count() * 2 <= self.rows.len();
        let is_unclosed = |row: &&TableRow| {
            row.cells.len() < self.header.cells.len() && row.texts().last().is_some_and(|text| text.contains('\n'))
        };
        self.rows.iter().filter(move |row| are_few && is_long(row)).chain(self.rows.last().filter(is_unclosed))
    }

    /// Returns the number of cells in the widest row.
    pub fn width(&self) -> usize {
        self.rows.iter().chain([&self.header]).map(|row| row.cells.len()).max().unwrap_or(0)
    }
}

/// Repeats the top left cell of a region in the rest of the region. Rows are widened as needed, but none is added.
pub(crate) fn merge_cells(grid: &mut [TableRow], rows: RangeInclusive<usize>, columns: RangeInclusive<usize>) {
    let (top, left) = (*rows.start(), *columns.start());
    let first = grid.get(top).and_then(|row| row.cells.get(left)).cloned().unwrap_or_default();
    for (index, row) in grid.iter_mut().enumerate().take(rows.end().saturating_add(1)).skip(top) {
        row.cells.resize(row.cells.len().max(columns.end() + 1), TableCell::default());
        for column in columns.clone() {
            row.cells[column] = TableCell { joins_left: column > left, joins_above: index > top, ..first.clone() };
        }
    }
}
