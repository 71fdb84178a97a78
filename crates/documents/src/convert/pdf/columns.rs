//! Puts a page in reading order, by cutting it at the gutters between columns of text.
//!
//! A table has gutters too. Two things tell them apart: a column holds sentences that wrap, and it is nearly always
//! drawn from top to bottom before the next one, whereas a table is drawn row by row.

use std::collections::BTreeMap;
use std::ops::Range;

use super::fragment::{Fragment, into_rows, is_wide};
use crate::cell::is_number;
use crate::clause::ends_sentence;

/// The narrowest gutter, in ems.
const MIN_GUTTER: f64 = 0.6;
/// The narrowest column of prose, in ems.
const MIN_COLUMN: f64 = 7.0;
/// How many of the most common left edges are tried as the start of a column.
const MAX_CANDIDATES: usize = 12;
const MAX_CUTS: usize = 12;

/// A part of a page that is read from top to bottom.
pub(super) struct PageRegion {
    pub rows: Vec<Vec<Fragment>>,
    /// Whether the region is narrower than the page, because it is one of several columns.
    pub is_column: bool,
}

/// Returns the regions of a page, in reading order.
pub(super) fn regions(fragments: Vec<Fragment>) -> Vec<PageRegion> {
    let mut regions = Vec::new();
    cut(fragments, false, MAX_CUTS, &mut regions);
    regions
}

fn cut(fragments: Vec<Fragment>, is_column: bool, cuts_left: usize, regions: &mut Vec<PageRegion>) {
    let mut rows = into_rows(fragments);
    let Some((x, range)) = Some(&rows).filter(|_| cuts_left > 0).and_then(|rows| best_gutter(rows)) else {
        regions.extend((!rows.is_empty()).then_some(PageRegion { rows, is_column }));
        return;
    };
    let below = rows.split_off(range.end).concat();
    let (left, right) = rows.split_off(range.start).into_iter().flatten().partition(|fragment| fragment.left < x);
    for (part, is_column) in [(rows.concat(), is_column), (left, true), (right, true), (below, is_column)] {
        cut(part, is_column, cuts_left - 1, regions);
    }
}

/// Returns the x of the gutter that divides the most rows into columns, and those rows.
fn best_gutter(rows: &[Vec<Fragment>]) -> Option<(f64, Range<usize>)> {
    let mut edges = BTreeMap::<i64, (usize, f64)>::new();
    for fragment in rows.iter().flatten() {
        let edge = edges.entry((fragment.left / 2.0).floor() as i64).or_insert((0, fragment.size));
        edge.0 += 1;
    }
    let mut candidates: Vec<(i64, (usize, f64))> =
        edges.into_iter().skip(1).filter(|(_, (count, _))| *count > 1).collect();
    candidates.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
    let gutters = candidates.into_iter().take(MAX_CANDIDATES).flat_map(|(edge, (_, em))| {
        let x = edge as f64 * 2.0 - 1.5;
        let clear = clear_stretches(rows, x - MIN_GUTTER * em.min(12.0) + 2.0..x);
        clear.into_iter().filter(move |range| divides_columns(&rows[range.clone()], x)).map(move |range| (x, range))
    });
    gutters.max_by(|a, b| a.1.len().cmp(&b.1.len()).then(b.0.total_cmp(&a.0)))
}

/// Returns the ranges of rows that leave a strip empty. A range also ends at a wide gap across the page, if all that is
/// below the gap was drawn after all that is above it.
fn clear_stretches(rows: &[Vec<Fragment>], strip: Range<f64>) -> Vec<Range<usize>> {
    let is_clear =
        |row: &Vec<Fragment>| row.iter().all(|fragment| fragment.right <= strip.start || fragment.left >= strip.end);
    let mut stretches = Vec::new();
    let mut start = 0;
    for stretch in rows.chunk_by(|a, b| is_clear(a) == is_clear(b)) {
        let end = start + stretch.len();
        if is_clear(&stretch[0]) {
            let orders = |range: Range<usize>| rows[range].iter().flatten().map(|fragment| fragment.order);
            for at in start + 1..end {
                let is_gap = rows[at][0].baseline - rows[at - 1][0].baseline > 2.3 * rows[at - 1][0].size;
                let is_below_headings = at == start + 1 && rows[start].len() == 2;
                if is_gap && !is_below_headings && orders(start..at).max() < orders(at..end).min() {
                    stretches.push(start..at);
                    start = at;
                }
            }
            stretches.push(start..end);
        }
        start = end;
    }
    stretches
}

fn divides_columns(rows: &[Vec<Fragment>], x: f64) -> bool {
    let left: Vec<&Fragment> = rows.iter().filter_map(|row| row.iter().rfind(|fragment| fragment.left < x)).collect();
    let right: Vec<&Fragment> = rows.iter().filter_map(|row| row.iter().find(|fragment| fragment.left >= x)).collect();
    let (Some((left_top, left_end)), Some((right_top, right_end))) =
        (left.first().zip(left.last()), right.first().zip(right.last()))
    else {
        return false;
    };
    if left_end.baseline < right_top.baseline - right_top.size && left_end.table.is_none()
        || right_end.baseline < left_top.baseline - left_top.size && right_end.table.is_none()
    {
        return false;
    }
    let mut drawn: Vec<&Fragment> = rows.iter().flatten().collect();
    drawn.sort_by_key(|fragment| fragment.order);
    let crossings = drawn.windows(2).filter(|pair| (pair[0].left < x) != (pair[1].left < x)).count();
    let shorter = left.len().min(right.len());
    let level_rows = left.len() + right.len() - rows.len();
    // Two lists side by side are drawn one after the other, except perhaps for their headings.
    let is_cell = |fragment: &&Fragment| fragment.table.is_some() || is_number(&fragment.text);
    let is_only_two_texts = drawn.len() == left.len() + right.len() && !drawn.iter().any(is_cell);
    if shorter > 2 && is_only_two_texts && left_end.order < right[1].order {
        true
    } else if crossings <= 1 + shorter / 6 {
        is_prose(&left) || is_prose(&right) || shorter > 2 && level_rows * 2 < shorter
    } else {
        // A few programs draw the page line by line, across both columns.
        let is_only_text = drawn.len() * 10 <= (left.len() + right.len()) * 21;
        crossings * 2 > shorter * 3 && shorter > 3 && is_only_text && is_prose(&left) && is_prose(&right)
    }
}

/// Returns true if many of the lines are full and run on into the next one.
fn is_prose(lines: &[&Fragment]) -> bool {
    let mut widths: Vec<f64> = lines.iter().filter(|line| line.table.is_none()).map(|line| line.width()).collect();
    widths.sort_by(f64::total_cmp);
    let Some(&full) = widths.get(widths.len() * 4 / 5) else { return false };
    let wraps = |pair: &&[&Fragment]| {
        let (line, next) = (pair[0], pair[1]);
        let runs_on = match next.text.starts_with(is_wide) {
            true => line.width() > full - 1.5 * line.size,
            false => {
                next.text.starts_with(char::is_lowercase) && (!ends_sentence(&line.text) || line.text.ends_with(','))
            }
        };
        runs_on
            && line.width() > (0.7 * full).max(MIN_COLUMN * line.size)
            && next.baseline - line.baseline < 2.3 * line.size
    };
    let count = lines.windows(2).filter(wraps).count();
    count >= 2 && count * 5 >= lines.len()
}
