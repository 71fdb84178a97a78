//! A table with its place on the page, and the joining of a table that goes on in the next page or column.

use super::fragment::{Fragment, push_wrapped};
use crate::cell::is_number;
use crate::clause::list_marker;
use crate::convert::content::TextLook;
use crate::table::{Emphasis, TableCell, TableRow};

/// How far apart the edges of a column may be on two pages, in points.
const EDGE_TOLERANCE: f64 = 6.0;
const MAX_REPEATED_ROWS: usize = 5;

#[derive(Default)]
pub(super) struct PlacedTable {
    pub rows: Vec<TableRow>,
    /// The left and right edge of each column. Without lines, they are the edges of its text.
    pub columns: Vec<(f64, f64)>,
    pub top: f64,
    pub bottom: f64,
    /// The position of its first glyph in the order of drawing.
    pub order: usize,
    pub is_ruled: bool,
    /// How most of its text looks.
    pub look: TextLook,
}

/// Returns the cell that has these lines of text.
pub(super) fn cell_of(lines: &[Fragment]) -> TableCell {
    let mut text = String::new();
    for line in lines {
        // Two numbers on two lines must not become one.
        if list_marker(&line.text).is_some()
            || text.ends_with(char::is_numeric) && line.text.starts_with(char::is_numeric)
        {
            text.push(' ');
        }
        push_wrapped(&mut text, &line.text);
    }
    TableCell::new(&text).with_emphasis(if lines.iter().all(|line| line.is_bold) {
        Emphasis::Bold
    } else {
        Emphasis::Plain
    })
}

impl PlacedTable {
    /// Adds the rows of `next` if it continues this table, and otherwise gives it back. `was_cut` says whether this
    /// table reaches the foot of its page.
    pub fn join(&mut self, mut next: Self, was_cut: bool) -> Option<Self> {
        let Some(sources) = self.matching_columns(&next) else { return Some(next) };
        let widen = |row: &TableRow| {
            let cell = |(at, &source): (usize, &usize)| {
                let cell = row.cells.get(source).cloned().unwrap_or_default();
                TableCell { joins_left: cell.joins_left || at > 0 && sources[at - 1] == source, ..cell }
            };
            TableRow::new(row.line, sources.iter().enumerate().map(cell).collect())
        };
        let mut rows: Vec<TableRow> = next.rows.iter().map(widen).collect();
        let repeated = self.count_repeated_header(&rows);
        if repeated == 0 && !self.is_continued_by(&rows, was_cut) {
            return Some(next);
        }
        rows.drain(..repeated);
        if self.is_ruled {
            self.mend_cut_cells(&mut rows);
        }
        self.rows.append(&mut rows);
        self.bottom = next.bottom;
        if next.columns.len() == self.columns.len() {
            self.columns = std::mem::take(&mut next.columns);
        }
        None
    }

    /// Counts the rows at the start of `rows` that repeat this table's header. A title inside the grid is not always
    /// repeated with it. Rows of data may be equal by chance, and are never counted.
    fn count_repeated_header(&self, rows: &[TableRow]) -> usize {
        let is_same = |a: &TableRow, b: &TableRow| a.texts().eq(b.texts());
        let titles = self.rows.iter().take_while(|row| row.filled().count() < 2).count();
        let start =
            self.rows.iter().take(titles + 1).position(|own| rows.first().is_some_and(|first| is_same(own, first)));
        let Some(start) = start else { return 0 };
        let is_header = |at: usize| {
            let is_under_merge = || self.rows[at - 1].cells.iter().any(|cell| cell.joins_left);
            at <= titles || self.rows[at].emphasis() > Emphasis::Plain || is_under_merge()
        };
        let pairs = (start..self.rows.len()).zip(rows).take(MAX_REPEATED_ROWS);
        pairs.take_while(|&(at, row)| is_same(&self.rows[at], row) && is_header(at)).count()
    }

    /// Returns, for each column of this table, the column of `next` that lies under it. On a page where cells are
    /// merged or empty all the way down, a table has fewer columns.
    fn matching_columns(&self, next: &Self) -> Option<Vec<usize>> {
        if self.columns.len() == next.columns.len() {
            return Some(Vec::from_iter(0..self.columns.len()));
        }
        if !self.is_ruled {
            let overlaps = |a: &(f64, f64), b: &(f64, f64)| a.0 < b.1 && b.0 < a.1;
            let sources: Vec<usize> = self
                .columns
                .iter()
                .map(|own| next.columns.iter().position(|other| overlaps(own, other)).unwrap_or(usize::MAX))
                .collect();
            let is_used_once = |at: usize| sources.iter().filter(|&&source| source == at).count() == 1;
            let distinct =
                |(at, source): (usize, &usize)| if *source == usize::MAX { usize::MAX - at } else { *source };
            return (0..next.columns.len())
                .all(is_used_once)
                .then(|| sources.iter().enumerate().map(distinct).collect());
        }
        let shift = next.columns.first()?.0 - self.columns.first()?.0;
        let is_own_edge =
            |column: &(f64, f64)| self.columns.iter().any(|own| (own.1 + shift - column.1).abs() < EDGE_TOLERANCE);
        let under = |own: &(f64, f64)| {
            next.columns.iter().position(|other| (other.0..other.1).contains(&((own.0 + own.1) / 2.0 + shift)))
        };
        next.columns.iter().all(is_own_edge).then(|| self.columns.iter().map(under).collect())?
    }

    /// Returns true if rows without this table's header are more of its data.
    fn is_continued_by(&self, rows: &[TableRow], was_cut: bool) -> bool {
        let (Some(last), Some(first)) = (self.rows.last(), rows.first()) else { return false };
        let columns = 0..self.columns.len();
        let is_word = |text: &str| !text.is_empty() && !is_number(text);
        let words_over_numbers = |below: &TableRow| {
            columns.clone().filter(|&at| is_word(first.text(at)) && is_number(below.text(at))).count()
        };
        let has_numbers = first.texts().any(is_number);
        let is_header = first.emphasis() > Emphasis::Plain
            && first.filled().count() > 1
            && last.emphasis() == Emphasis::Plain
            && self.rows.len() > 1
            || !has_numbers
                && !first.text(0).is_empty()
                && first.filled().count() > 1
                && rows.get(1).is_some_and(|second| words_over_numbers(second) > 0);
        let has_same_kinds = columns.clone().all(|at| is_number(first.text(at)) == is_number(last.text(at)));
        !is_header && (was_cut || has_numbers && has_same_kinds)
    }

    /// Mends the cells that the end of the page cut: a merged label that goes on, and a row that is split in two.
    fn mend_cut_cells(&mut self, rows: &mut Vec<TableRow>) {
        let is_header_only = self.rows.len() == 1;
        let Some((last, first)) = self.rows.last_mut().filter(|_| !is_header_only).zip(rows.first()) else { return };
        let is_rest_of_row = first.text(0).is_empty()
            && !first.texts().any(is_number)
            && first.filled().count() < last.filled_cells().filter(|cell| !cell.joins_above).count().max(2);
        if is_rest_of_row {
            for (cell, rest) in last.cells.iter_mut().zip(&first.cells).filter(|(_, rest)| !rest.text.is_empty()) {
                let mut text = cell.text.to_string();
                push_wrapped(&mut text, &rest.text);
                cell.text = text.into();
            }
        }
        let labels =
            (0..last.cells.len()).take_while(|&at| first.text(at).is_empty() && !is_number(last.text(at))).count();
        for (column, label) in last.cells.iter().enumerate().take(labels) {
            let covered = rows.iter_mut().enumerate().take_while(|(at, row)| *at == 0 || row.cells[column].joins_above);
            covered.for_each(|(_, row)| row.cells[column] = TableCell { joins_above: true, ..label.clone() });
        }
        rows.drain(..usize::from(is_rest_of_row));
    }
}
