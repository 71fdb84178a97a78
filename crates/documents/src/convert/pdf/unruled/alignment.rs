//! Finds the columns in which the fragments of some rows line up.

use std::ops::RangeInclusive;

use crate::cell::is_number;
use crate::convert::pdf::fragment::Fragment;

/// How far a cell may be from its column's common edge or centre, in ems.
const TOLERANCE: f64 = 0.5;

/// The left and right edge of each column's text, from left to right.
pub(super) struct AlignedColumns(pub Vec<(f64, f64)>);

impl AlignedColumns {
    /// Finds the columns of `rows`, starting from the rows that have the most cells.
    pub fn of(rows: &[Vec<Fragment>]) -> Self {
        let mut fullest_first: Vec<&Vec<Fragment>> = rows.iter().collect();
        fullest_first.sort_by_key(|row| std::cmp::Reverse(row.len()));
        let mut columns = Self(Vec::new());
        for fragment in fullest_first.into_iter().flatten() {
            let first = columns.0.partition_point(|column| column.1 <= fragment.left);
            match columns.0[first..].iter().take_while(|column| column.0 < fragment.right).count() {
                0 => columns.0.insert(first, (fragment.left, fragment.right)),
                1 => columns.0[first] = (columns.0[first].0.min(fragment.left), columns.0[first].1.max(fragment.right)),
                _ => {}
            }
        }
        columns.join_halves(rows);
        columns
    }

    /// Joins neighbours that are one column: a label on the left above numbers on the right, or the other way round.
    fn join_halves(&mut self, rows: &[Vec<Fragment>]) {
        let mut at = 0;
        while at + 1 < self.0.len() {
            let is_in = |row: &Vec<Fragment>, column: usize| {
                row.iter().any(|fragment| self.span_of(fragment) == (column..=column))
            };
            let count = |column: usize| rows.iter().filter(|row| is_in(row, column)).count();
            let is_apart = rows.iter().all(|row| !(is_in(row, at) && is_in(row, at + 1)));
            let is_lone =
                |column: usize, other: usize| count(column) == 1 && is_in(&rows[0], column) != is_in(&rows[0], other);
            // A lone cell belongs to the nearer of its neighbours.
            let gap = |left: usize| self.0.get(left + 1).map_or(f64::MAX, |right| right.0 - self.0[left].1);
            let prefers_right = count(at + 1) == 1
                && gap(at + 1) < gap(at)
                && at + 2 < self.0.len()
                && rows.iter().all(|row| !(is_in(row, at + 1) && is_in(row, at + 2)));
            if is_apart && (is_lone(at, at + 1) || is_lone(at + 1, at) && !prefers_right) {
                self.0[at].1 = self.0.remove(at + 1).1;
            } else {
                at += 1;
            }
        }
    }

    /// Returns the columns that a fragment overlaps. One that lies in a gutter spans the columns on both sides.
    pub fn span_of(&self, fragment: &Fragment) -> RangeInclusive<usize> {
        let last_column = self.0.len() - 1;
        let first = self.0.partition_point(|column| column.1 <= fragment.left).min(last_column);
        let last = self.0.partition_point(|column| column.0 < fragment.right).max(1) - 1;
        first.min(last)..=first.max(last)
    }

    /// Returns the column that a fragment overlaps most, or else the one that it is closest to.
    pub fn nearest(&self, fragment: &Fragment) -> usize {
        let overlap = |at: &usize| self.0[*at].1.min(fragment.right) - self.0[*at].0.max(fragment.left);
        self.span_of(fragment).max_by(|a, b| overlap(a).total_cmp(&overlap(b))).unwrap_or(0)
    }

    /// Cuts the fragments in which neighbouring cells ran together, at the spaces that lie in a gutter.
    pub fn split_crowded(&self, row: &[Fragment]) -> Vec<Fragment> {
        let mut cells = Vec::new();
        for mut fragment in row.iter().cloned() {
            while let span = self.span_of(&fragment)
                && span.start() < span.end()
                && let gutter = (self.0[*span.start()].1, self.0[span.start() + 1].0)
                && let Some(space) = fragment.spaces.iter().position(|&(at, from, to)| {
                    let is_wide =
                        to - from > 0.42 * fragment.size || is_number(&fragment.text[at + 1..]) && row.len() > 2;
                    is_wide && from < gutter.1 + 1.0 && to > gutter.0 - 1.0
                })
            {
                let rest = fragment.split_off(space);
                cells.push(std::mem::replace(&mut fragment, rest));
            }
            cells.push(fragment);
        }
        cells
    }

    /// Returns true if the rows line up as a table does. In justified prose, wide spaces fall anywhere.
    pub fn fit(&self, rows: &[Vec<Fragment>]) -> bool {
        let mut by_column = vec![Vec::<&Fragment>::new(); self.0.len()];
        let mut misfits = 0;
        for row in rows {
            for (at, fragment) in row.iter().enumerate() {
                let span = self.span_of(fragment);
                let is_second = at > 0 && self.span_of(&row[at - 1]).end() == span.start();
                match span.start() == span.end() && !is_second {
                    true => by_column[*span.start()].push(fragment),
                    false => misfits += 1,
                }
            }
        }
        let aligned = by_column.iter().filter(|cells| is_aligned(cells)).count();
        let total: usize = rows.iter().map(Vec::len).sum();
        aligned >= 2 && aligned * 3 >= self.0.len() * 2 && misfits * 5 <= total
    }
}

/// Returns true if most of a column's cells share a left edge, a right edge or a centre, or if they are numbers.
fn is_aligned(cells: &[&Fragment]) -> bool {
    let edges: [fn(&Fragment) -> f64; 3] = [|cell| cell.left, |cell| cell.right, Fragment::center];
    let most_sharing = |edge: fn(&Fragment) -> f64| {
        let sharing = |cell: &&Fragment| {
            cells.iter().filter(|other| (edge(other) - edge(cell)).abs() < TOLERANCE * cell.size).count()
        };
        cells.iter().take(8).map(sharing).max().unwrap_or(0)
    };
    let numbers = cells.iter().filter(|cell| is_number(&cell.text)).count();
    let best = edges.into_iter().map(most_sharing).max().unwrap_or(0).max(numbers + usize::from(numbers > 0));
    cells.len() > 1 && best > 1 && best * 2 >= cells.len()
}
