//! Names the columns of an unruled table, whose labels may wrap and may stand above several columns.

use std::ops::RangeInclusive;

use super::alignment::AlignedColumns;
use crate::cell::is_number;
use crate::convert::pdf::fragment::{Fragment, is_wide};
use crate::convert::pdf::rules::{PageRules, Rule};
use crate::table::{Emphasis, TableCell, TableRow};

const MAX_HEADER_LINES: usize = 7;

/// Returns true for a number that is unlikely to be a label, which a year or a footnote mark may be.
fn is_amount(fragment: &Fragment) -> bool {
    let is_year = fragment.text.parse::<u32>().is_ok_and(|year| (1900..2100).contains(&year));
    is_number(&fragment.text) && !is_year
}

/// Returns how many lines at the top of a run are captions, and how many lines after them are the header.
/// `is_ruled_above` says whether a line is drawn across the table above each line.
pub(super) fn count_lines(run: &[Vec<Fragment>], is_ruled_above: &[bool]) -> (usize, usize) {
    let mut counts: Vec<usize> = run.iter().map(Vec::len).collect();
    counts.sort_unstable();
    let width = counts[counts.len() * 4 / 5];
    let left = run.iter().map(|line| line[0].right).fold(f64::MAX, f64::min);
    let has_label = |at: usize| run[at][0].left < left;
    let is_data = |at: usize| {
        run[at].iter().filter(|cell| is_amount(cell)).count() * 3 >= run[at].len().max(2) + usize::from(has_label(at))
    };
    let first_data = (0..run.len()).find(|&at| is_data(at));
    let last = first_data.unwrap_or(run.len() - 1).min(MAX_HEADER_LINES);
    let is_full = |at: &usize| run[*at].len() + usize::from(!has_label(*at)) >= width - width / 4;
    let Some(full) = (0..last).find(is_full).or(first_data.filter(|&at| at == last).and_then(|at| at.checked_sub(1)))
    else {
        return (0, 0);
    };
    let pitch = |at: usize| (run[at][0].baseline - run[at - 1][0].baseline) / run[at][0].size;
    let continues = |&at: &usize| {
        let is_group_label =
            run[at].len() == 1 && has_label(at) && !is_ruled_above.get(at + 1).is_some_and(|is_ruled| *is_ruled);
        let is_tight =
            pitch(at) < 0.85 * pitch(at + 1) || run[at].iter().all(|cell| cell.is_bold) && !run[at + 1][0].is_bold;
        let is_boxed_in = is_ruled_above[at + 1]
            && is_ruled_above[at + 1..].iter().filter(|is_ruled| **is_ruled).count() * 3 < run.len();
        !is_ruled_above[at]
            && (is_tight && !is_group_label
                || is_boxed_in
                || first_data.is_some() && (!has_label(at) || run[at].len() > run[full].len()))
    };
    let end = full + 1 + (full + 1..last).take_while(continues).count();
    // Text above the table's top line is its caption. That line is the first of two, unless there is one above it all.
    let inner_rules: Vec<usize> = (1..=end).filter(|&at| is_ruled_above[at]).collect();
    let captions = if inner_rules.len() > 1 && !is_ruled_above[0] { inner_rules[0] } else { 0 };
    (captions, end - captions)
}

/// Returns the header as one row. Each column's name joins the labels above it, from the top.
pub(super) fn read(lines: &[Vec<Fragment>], columns: &AlignedColumns, rules: &PageRules, page: usize) -> TableRow {
    let mut names = vec![String::new(); columns.0.len()];
    for (index, line) in lines.iter().enumerate().rev() {
        let labels = columns.split_crowded(line);
        let spans: Vec<RangeInclusive<usize>> = labels.iter().map(|label| columns.span_of(label)).collect();
        let below = names.clone();
        let mut first_free = 1;
        let mut own = vec![Vec::new(); names.len()];
        for (at, label) in labels.iter().enumerate() {
            let last_free = spans.get(at + 1).map_or(names.len() - 1, |next| next.start().saturating_sub(1));
            let is_own_row =
                lines.get(index + 1).is_some_and(|next| next[0].baseline - label.baseline > 1.45 * label.size);
            let is_repeated = labels.iter().filter(|other| other.text == label.text).count() > 1;
            let place =
                LabelPlace { label, span: spans[at].clone(), free: first_free..=last_free, is_own_row, is_repeated };
            let span = if index + 1 == lines.len() {
                columns.nearest(label)..=columns.nearest(label)
            } else {
                place.widen(columns, rules, &below)
            };
            first_free = span.end() + 1;
            let is_wrapped = span.start() == span.end() && !is_own_row;
            span.for_each(|column| own[column].push((label.text.as_str(), is_wrapped)));
        }
        for (name, labels) in names.iter_mut().zip(own) {
            for (label, is_wrapped) in labels.into_iter().rev() {
                let is_unspaced =
                    name.is_empty() || is_wrapped && label.ends_with(is_wide) && name.starts_with(is_wide);
                *name = format!("{label}{}{name}", if is_unspaced { "" } else { " " });
            }
        }
    }
    let emphasis = if lines.iter().flatten().all(|label| label.is_bold) { Emphasis::Bold } else { Emphasis::Plain };
    TableRow::new(page, names.iter().map(|name| TableCell::new(name).with_emphasis(emphasis)).collect())
}

/// A label above the last line of a header.
struct LabelPlace<'a> {
    label: &'a Fragment,
    /// The columns that the label overlaps.
    span: RangeInclusive<usize>,
    /// The columns between its neighbours.
    free: RangeInclusive<usize>,
    /// Whether the line below is too far away to be the rest of this label.
    is_own_row: bool,
    /// Whether another label on the same line has the same text.
    is_repeated: bool,
}

impl LabelPlace<'_> {
    /// Returns the columns that the label stands for. `below` holds what the lower lines say about each column.
    fn widen(self, columns: &AlignedColumns, rules: &PageRules, below: &[String]) -> RangeInclusive<usize> {
        let Self { label, span, free, is_own_row, is_repeated: is_label_repeated } = self;
        let center = |at: usize| (columns.0[at].0 + columns.0[at].1) / 2.0;
        let candidates = || {
            (*free.start()..=*span.start()).flat_map(|first| (*span.end()..=*free.end()).map(move |last| first..=last))
        };
        let widest = |fits: &dyn Fn(&RangeInclusive<usize>) -> bool| {
            candidates().filter(|wider| fits(wider)).max_by_key(|wider| wider.end() - wider.start())
        };
        let is_just_below = |rule: &Rule| {
            (label.baseline..label.baseline + 1.2 * label.size).contains(&rule.at) && rule.covers(label.center())
        };
        let walls: Vec<f64> = rules.walls_at(label.baseline - 0.3 * label.size).collect();
        let room = |x: f64| walls.partition_point(|&wall| wall < x);
        let enclosed: Vec<usize> = (0..below.len()).filter(|&at| room(center(at)) == room(label.center())).collect();
        if let (Some(&first), Some(&last)) = (enclosed.first(), enclosed.last())
            && free.contains(&first)
            && free.contains(&last)
            && (is_own_row || rules.across.iter().any(is_just_below))
        {
            return first..=last;
        }
        let is_underline = |rule: &&Rule| {
            let is_partial = (0..below.len()).all(|at| !rule.covers(center(at)) || free.contains(&at));
            is_just_below(rule) && is_partial
        };
        if let Some(rule) = rules.across.iter().find(is_underline) {
            return widest(&|wider| wider.clone().all(|at| rule.covers(center(at)))).unwrap_or(span);
        }
        // If the names below are not unique, this label must be what tells them apart.
        let is_repeated =
            |at: usize| !below[at].is_empty() && below.iter().filter(|name| **name == below[at]).count() > 1;
        let is_distinct = |wider: &RangeInclusive<usize>| {
            wider.clone().all(|at| !below[at].is_empty() && !below[*wider.start()..at].contains(&below[at]))
        };
        let is_centred = |wider: &RangeInclusive<usize>| {
            let (left, right) = (columns.0[*wider.start()].0, columns.0[*wider.end()].1);
            ((left + right) / 2.0 - label.center()).abs()
                < 0.2 * (right - left) / wider.clone().count() as f64 + label.size
        };
        let is_group = is_own_row || span.start() < span.end();
        let tells_apart = |wider: &RangeInclusive<usize>| is_distinct(wider) && wider.clone().all(is_repeated);
        let found = match is_repeated(*span.start()) && (is_group || !is_label_repeated) {
            true => {
                let centred = widest(&|wider| tells_apart(wider) && is_centred(wider))
                    .filter(|wider| wider.start() < wider.end());
                centred.or_else(|| widest(&|wider| tells_apart(wider) && wider.start() == span.start()))
            }
            false => widest(&|wider| is_group && is_distinct(wider) && is_centred(wider)),
        };
        found.unwrap_or(span)
    }
}
