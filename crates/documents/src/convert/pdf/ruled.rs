//! Reads the tables whose cells are divided by lines. A missing line means that cells are merged.

use std::ops::Range;

use hayro_interpret::kurbo::Rect;

use super::fragment::{Fragment, Letter, fragments, into_rows, is_wide, join_row};
use super::rules::{PageRules, Rule, SNAP};
use super::table::{PlacedTable, cell_of};
use crate::cell::is_number;
use crate::convert::content::TextLook;
use crate::table::{TableCell, TableRow, merge_cells};

const MAX_GRID_CELLS: usize = 20_000;
/// A grid with a smaller share of filled cells is a chart or a diagram.
const MIN_FILLED: f64 = 0.12;
/// A cell with more lines than this, which also takes most of the page, is a frame around the page's text.
const FRAME_LINES: usize = 12;

/// A rectangle of the grid that no line divides.
struct RuledCell {
    rows: Range<usize>,
    columns: Range<usize>,
    /// The lines of text, each as its fragments.
    lines: Vec<Vec<Fragment>>,
}

struct RuledGrid {
    xs: Vec<f64>,
    ys: Vec<f64>,
    cells: Vec<RuledCell>,
}

/// Finds the ruled tables, and removes their letters from `letters`. `take_turned` gives the text in a rectangle that
/// runs in another direction.
pub(super) fn take_ruled_tables(
    rules: &PageRules,
    letters: &mut Vec<Letter>,
    page: usize,
    page_height: f64,
    take_turned: &mut dyn FnMut(Rect) -> String,
) -> Vec<PlacedTable> {
    let mut grids: Vec<(RuledGrid, Vec<usize>)> = rules.grids().iter().filter_map(RuledGrid::new).collect();
    // A table inside a frame takes its letters before the frame can.
    grids.sort_by(|a, b| a.0.bounds().area().total_cmp(&b.0.bounds().area()));
    let mut tables = Vec::new();
    for (mut grid, owners) in grids {
        grid.fill(&owners, letters);
        let bounds = grid.bounds();
        if grid.is_table(page_height) {
            let order =
                letters.extract_if(.., |letter| bounds.contains(letter.middle())).map(|letter| letter.order).min();
            let columns = grid.xs.windows(2).map(|pair| (pair[0], pair[1])).collect();
            let look =
                TextLook::of_body(grid.cells.iter().flat_map(|cell| &cell.lines).map(|line| (line[0].look(), 1)));
            let rows = grid.into_rows(page, take_turned);
            tables.push(PlacedTable {
                rows,
                columns,
                top: bounds.y0,
                bottom: bounds.y1,
                order: order.unwrap_or(0),
                is_ruled: true,
                look,
            });
        }
    }
    tables
}

impl RuledGrid {
    /// Returns the grid that some lines make, and the index of the cell that owns each place in it, row by row.
    fn new(rules: &PageRules) -> Option<(Self, Vec<usize>)> {
        let xs = edges(&rules.down, &rules.across);
        let ys = edges(&rules.across, &rules.down);
        let width = xs.len() - 1;
        let height = ys.len() - 1;
        if width < 2 || height < 1 || width * height > MAX_GRID_CELLS {
            return None;
        }
        let is_drawn = |rules: &[Rule], at: f64, between: &[f64]| {
            rules.iter().any(|rule| (rule.at - at).abs() <= SNAP && rule.covers((between[0] + between[1]) / 2.0))
        };
        let has_left = |row: usize, column: usize| is_drawn(&rules.down, xs[column], &ys[row..]);
        let has_top = |row: usize, column: usize| is_drawn(&rules.across, ys[row], &xs[column..]);
        let mut owners = vec![usize::MAX; width * height];
        let mut cells = Vec::new();
        for place in 0..owners.len() {
            if owners[place] != usize::MAX {
                continue;
            }
            let top = place / width;
            let left = place % width;
            let is_edge = |&column: &usize| has_left(top, column) || owners[top * width + column] != usize::MAX;
            let right = (left + 1..width).find(is_edge).unwrap_or(width);
            let is_edge = |&row: &usize| {
                (left..right).any(|column| has_top(row, column) || column > left && has_left(row, column))
            };
            let bottom = (top + 1..height).find(is_edge).unwrap_or(height);
            (top..bottom).for_each(|row| owners[row * width..][left..right].fill(cells.len()));
            cells.push(RuledCell { rows: top..bottom, columns: left..right, lines: Vec::new() });
        }
        Some((Self { xs, ys, cells }, owners))
    }

    fn bounds(&self) -> Rect {
        Rect::new(self.xs[0], self.ys[0], self.xs[self.xs.len() - 1], self.ys[self.ys.len() - 1])
    }

    fn place_of(&self, (x, y): (f64, f64)) -> (usize, usize) {
        let index = |edges: &[f64], at: f64| edges.partition_point(|&edge| edge <= at).clamp(1, edges.len() - 1) - 1;
        (index(&self.ys, y), index(&self.xs, x))
    }

    /// Gives each cell its text. A merged cell is divided again if its text shows that only the lines are missing.
    fn fill(&mut self, owners: &[usize], letters: &[Letter]) {
        let mut by_cell = vec![Vec::new(); self.cells.len()];
        for letter in letters.iter().filter(|letter| self.bounds().contains(letter.middle())) {
            let (row, column) = self.place_of(letter.middle());
            by_cell[owners[row * (self.xs.len() - 1) + column]].push(letter.clone());
        }
        for (mut cell, letters) in std::mem::take(&mut self.cells).into_iter().zip(by_cell) {
            cell.lines = into_rows(fragments(&letters));
            if let Some(shares) = self.equal_shares(&cell) {
                self.cells.extend(shares);
                continue;
            }
            if !self.holds_several_cells(&cell) {
                self.cells.push(cell);
                continue;
            }
            let mut parts = std::collections::BTreeMap::<(usize, usize), Vec<Fragment>>::new();
            for fragment in cell.lines.into_iter().flatten() {
                parts.entry(self.place_of_fragment(&fragment)).or_default().push(fragment);
            }
            let part = |((row, column), fragments)| RuledCell {
                rows: row..row + 1,
                columns: column..column + 1,
                lines: into_rows(fragments),
            };
            self.cells.extend(parts.into_iter().map(part));
        }
    }

    /// Divides a cell whose one line has a label for each equal group of its columns.
    fn equal_shares(&self, cell: &RuledCell) -> Option<Vec<RuledCell>> {
        let [labels] = &cell.lines[..] else { return None };
        let share = cell.columns.len() / labels.len();
        let part = |(at, label): (usize, &Fragment)| {
            let columns = cell.columns.start + at * share..cell.columns.start + (at + 1) * share;
            let is_inside = self.xs[columns.start] <= label.left && label.right <= self.xs[columns.end];
            let is_label = label.text.chars().count() > 1 && (!is_number(&label.text) || cell.rows.start == 0);
            (is_inside && is_label).then(|| RuledCell {
                rows: cell.rows.clone(),
                columns,
                lines: vec![vec![label.clone()]],
            })
        };
        (labels.len() > 1 && share > 1 && share * labels.len() == cell.columns.len())
            .then(|| labels.iter().enumerate().map(part).collect())?
    }

    fn place_of_fragment(&self, fragment: &Fragment) -> (usize, usize) {
        self.place_of((fragment.center(), fragment.baseline - 0.3 * fragment.size))
    }

    fn holds_several_cells(&self, cell: &RuledCell) -> bool {
        let is_spread_label = |line: &Vec<Fragment>| {
            line.iter().all(|part| part.text.chars().count() == 1 && part.text.starts_with(is_wide))
        };
        let column_of = |x: f64| self.place_of((x, 0.0)).1;
        let is_in_columns = |line: &Vec<Fragment>| {
            let is_inside_one = |part: &Fragment| column_of(part.left + 1.0) == column_of(part.right - 1.0);
            line.iter().skip(1).all(is_inside_one)
                && column_of(line[0].center()) != column_of(line[line.len() - 1].center())
        };
        let mut rows: Vec<usize> = cell.lines.iter().map(|line| self.place_of_fragment(&line[0]).0).collect();
        rows.dedup();
        let are_numbers = cell.lines.iter().all(|line| is_number(&line[0].text));
        let is_one_per_row = rows.len() > 2
            && rows.len() == cell.lines.len()
            && rows.len() == cell.rows.len()
            && cell.lines.iter().all(|line| line[0].text.chars().count() > 1)
            && cell.lines.windows(2).all(|pair| pair[1][0].baseline - pair[0][0].baseline > 1.45 * pair[0][0].size);
        cell.lines.iter().any(|line| is_in_columns(line) && !is_spread_label(line))
            || rows.len() > 1 && are_numbers
            || is_one_per_row
    }

    fn is_table(&self, page_height: f64) -> bool {
        let filled: Vec<&RuledCell> = self.cells.iter().filter(|cell| !cell.lines.is_empty()).collect();
        let lines = || filled.iter().flat_map(|cell| &cell.lines);
        let has_columns = filled
            .iter()
            .any(|a| filled.iter().any(|b| b.columns.start >= a.columns.end && b.rows.contains(&a.rows.start)));
        let is_frame = |cell: &&RuledCell| {
            let height = self.ys[cell.rows.end] - self.ys[cell.rows.start];
            let width = self.xs[cell.columns.end] - self.xs[cell.columns.start];
            let is_alone = width > 0.85 * self.bounds().width()
                || filled.len() <= 4 && self.unruled_rows_in(cell.rows.start).is_empty();
            cell.lines.len() > FRAME_LINES && height > 0.5 * page_height && is_alone
        };
        // If cells hold numbers far from their other text, the lines divide only groups of columns.
        let is_two_cells = |pair: &[Fragment]| {
            is_number(&pair[1].text)
                && pair[0].text.chars().count() > 1
                && (is_number(&pair[0].text) || pair[1].left - pair[0].right > 2.0 * pair[0].size)
        };
        let crowded = lines().filter(|line| line.windows(2).any(is_two_cells)).count();
        has_columns
            && filled.len() as f64 >= MIN_FILLED * self.cells.len() as f64
            && !filled.iter().any(is_frame)
            && (crowded < 2 || crowded * 15 < lines().count())
    }

    fn into_rows(self, page: usize, take_turned: &mut dyn FnMut(Rect) -> String) -> Vec<TableRow> {
        let width = self.xs.len() - 1;
        // Each row of the grid becomes one row of the table for each of these baselines, or one if there are none.
        let baselines: Vec<Vec<f64>> = (0..self.ys.len() - 1).map(|row| self.unruled_rows_in(row)).collect();
        let mut starts = vec![0];
        baselines.iter().for_each(|lines| starts.push(starts[starts.len() - 1] + lines.len().max(1)));
        let mut rows = vec![TableRow::new(page, vec![TableCell::default(); width]); starts[baselines.len()]];
        for cell in &self.cells {
            let top = starts[cell.rows.start];
            let columns = cell.columns.start..=cell.columns.end - 1;
            let lines: Vec<Fragment> = cell.lines.iter().map(|line| join_row(line)).collect();
            let anchors = &baselines[cell.rows.start];
            // One line in the middle of the row, before any cell that has several, is the label of all those rows.
            let is_label = |middle: f64| {
                let is_first = self.cells.iter().all(|other| {
                    other.rows != cell.rows || other.columns.start > cell.columns.start || other.lines.len() < 2
                });
                matches!(&lines[..], [line] if (line.baseline - middle).abs() < 0.4 * line.size) && is_first
            };
            if cell.rows.len() == 1
                && anchors.first().zip(anchors.last()).is_some_and(|(first, last)| !is_label((first + last) / 2.0))
            {
                let row_of = |line: &Fragment| {
                    anchors.partition_point(|&anchor| anchor <= line.baseline + 0.4 * line.size).max(1) - 1
                };
                for part in lines.chunk_by(|a, b| row_of(a) == row_of(b)) {
                    let row = top + row_of(&part[0]);
                    rows[row].cells[cell.columns.start] = cell_of(part);
                    merge_cells(&mut rows, row..=row, columns.clone());
                }
                continue;
            }
            let area = Rect::new(
                self.xs[cell.columns.start],
                self.ys[cell.rows.start],
                self.xs[cell.columns.end],
                self.ys[cell.rows.end],
            );
            rows[top].cells[cell.columns.start] =
                if lines.is_empty() { TableCell::new(&take_turned(area)) } else { cell_of(&lines) };
            merge_cells(&mut rows, top..=starts[cell.rows.end] - 1, columns);
        }
        rows
    }

    /// Returns the baselines of the rows inside one row of the grid, if it has lines between its columns but none
    /// between its rows, as a bank statement does. Such rows have a number with other text beside it.
    fn unruled_rows_in(&self, row: usize) -> Vec<f64> {
        let cells: Vec<&RuledCell> = self.cells.iter().filter(|cell| cell.rows == (row..row + 1)).collect();
        let is_numeric = |line: &&Vec<Fragment>| is_number(&join_row(line).text);
        if !cells.iter().any(|cell| cell.lines.iter().filter(is_numeric).count() > 1) {
            return Vec::new();
        }
        let is_level = |a: &Fragment, b: &Fragment| (a.baseline - b.baseline).abs() < 0.4 * a.size;
        let has_neighbour = |number: &&Fragment| {
            cells.iter().filter(|cell| cell.lines.iter().any(|line| is_level(&line[0], number))).count() > 1
        };
        let is_only_one_between = |cell: &RuledCell| {
            let mut others = cells.iter().filter(|other| other.lines.len() > 1).flat_map(|other| &other.lines);
            matches!(&cell.lines[..], [line] if !others.any(|other| is_level(&other[0], &line[0])))
        };
        let mut numbers: Vec<&Fragment> = cells
            .iter()
            .filter(|cell| !is_only_one_between(cell))
            .flat_map(|cell| cell.lines.iter().filter(is_numeric))
            .map(|line| &line[0])
            .filter(has_neighbour)
            .collect();
        numbers.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
        numbers.dedup_by(|a, b| is_level(a, b));
        if numbers.len() > 1 { numbers.iter().map(|number| number.baseline).collect() } else { Vec::new() }
    }
}

/// Returns the positions of `rules`, in order. A table may be open at its sides, so the ends of the `crossing` lines are
/// edges too.
fn edges(rules: &[Rule], crossing: &[Rule]) -> Vec<f64> {
    let mut edges: Vec<f64> = rules.iter().map(|rule| rule.at).collect();
    edges.push(crossing.iter().map(|rule| rule.from).fold(f64::MAX, f64::min));
    edges.push(crossing.iter().map(|rule| rule.to).fold(f64::MIN, f64::max));
    edges.sort_by(f64::total_cmp);
    edges.dedup_by(|later, earlier| *later - *earlier <= SNAP);
    edges
}
