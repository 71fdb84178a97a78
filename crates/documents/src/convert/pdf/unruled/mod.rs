//! Finds the tables whose columns are only aligned, with no grid around the cells.
//!
//! A run of rows with several fragments is a candidate. `alignment` finds its columns and rejects mere gaps in prose,
//! `header` names the columns, and `cells` joins wrapped lines into rows.

mod alignment;
mod cells;
mod header;

use super::fragment::{Fragment, is_wide, join_row};
use super::rules::{PageRules, Rule};
use super::table::PlacedTable;
use crate::cell::is_number;
use crate::clause::{is_bullet, list_marker};

/// The greatest distance between the baselines of two rows of a table, in ems.
const MAX_PITCH: f64 = 4.2;
/// The most consecutive lines that may have text only in a table's first column.
const MAX_LABEL_LINES: usize = 3;

/// A part of a region.
pub(super) enum Piece {
    /// A line of text, as its fragments.
    Line(Vec<Fragment>),
    /// A whole paragraph, made of a label and the text that wraps beside it.
    Entry(Fragment),
    Table(PlacedTable),
}

/// Divides the rows of a region into lines and tables. `ruled` holds the tables whose places some fragments keep.
pub(super) fn pieces(
    rows: Vec<Vec<Fragment>>,
    rules: &PageRules,
    ruled: &mut [PlacedTable],
    page: usize,
) -> Vec<Piece> {
    let rows: Vec<Vec<Fragment>> = rows.into_iter().map(attach_marks).collect();
    let mut pieces = Vec::new();
    let mut at = 0;
    while at < rows.len() {
        let end = if rows[at].len() > 1 && !is_form_line(&rows[at]) { end_of_run(&rows, at) } else { at };
        let has_label_above = at > 0
            && end > at
            && matches!(pieces.last(), Some(Piece::Line(_)))
            && is_group_label(&rows[at - 1], &rows[at..end], rules);
        let start = at - usize::from(has_label_above);
        match Some(&rows[start..end]).filter(|run| run.len() > 1).and_then(|run| cells::read(run, rules, page)) {
            Some(found) => {
                pieces.truncate(pieces.len() - usize::from(has_label_above));
                pieces.extend(found);
                at = end;
            }
            None => {
                pieces.push(match rows[at][0].table {
                    Some(index) => Piece::Table(std::mem::take(&mut ruled[index])),
                    None => Piece::Line(rows[at].clone()),
                });
                at += 1;
            }
        }
    }
    untangle(pieces)
}

/// Puts lines in the order of drawing where two texts stand side by side without a straight gutter between them, as
/// they do around a sidebar. Reading across would mix their sentences.
fn untangle(pieces: Vec<Piece>) -> Vec<Piece> {
    let mut untangled = Vec::new();
    let mut pieces = pieces.into_iter().peekable();
    while pieces.peek().is_some() {
        let mut lines = Vec::new();
        while let Some(Piece::Line(line)) = pieces.next_if(|piece| matches!(piece, Piece::Line(_))) {
            lines.push(line);
        }
        let mut drawn: Vec<Fragment> = lines.concat();
        drawn.sort_by_key(|fragment| fragment.order);
        let rank = |fragment: &Fragment| drawn.partition_point(|other| other.order < fragment.order);
        let is_long = |fragment: &Fragment| fragment.width() > 7.0 * fragment.size;
        let is_tangled = |pair: &[Fragment]| pair.iter().all(is_long) && rank(&pair[0]).abs_diff(rank(&pair[1])) > 1;
        if lines.iter().filter(|line| line.windows(2).any(is_tangled)).count() > 1 {
            let is_same_line =
                |a: &Fragment, b: &Fragment| (a.baseline - b.baseline).abs() < 0.4 * a.size && a.left < b.left;
            lines = drawn.chunk_by(is_same_line).map(<[Fragment]>::to_vec).collect();
        }
        untangled.extend(lines.into_iter().map(Piece::Line).chain(pieces.next()));
    }
    untangled
}

/// Joins the fragments that are not cells of their own: a bullet, a currency sign, the number of a list item, and the
/// characters of a Chinese label that is spread out.
fn attach_marks(row: Vec<Fragment>) -> Vec<Fragment> {
    if let [marker, text] = &row[..]
        && list_marker(&marker.text) == Some(&marker.text)
        && !is_number(&text.text)
        && text.left - marker.right < 5.0 * text.size
    {
        return vec![join_row(&row)];
    }
    let is_character = |fragment: &Fragment| fragment.text.chars().count() == 1 && fragment.text.starts_with(is_wide);
    let mut joined = Vec::<Fragment>::new();
    for (at, fragment) in row.iter().enumerate() {
        let is_near = |last: &Fragment, ems: f64| fragment.left - last.right < ems * fragment.size;
        match joined.last_mut() {
            Some(last) if ["$", "¥", "￥", "€", "£"].contains(&&*last.text) && is_number(&fragment.text) => {
                last.append(fragment, "")
            }
            Some(last) if ["%", ")"].contains(&&*fragment.text) && last.text.ends_with(char::is_numeric) => {
                last.append(fragment, "")
            }
            Some(last) if is_bullet(&last.text) && !["-", "–", "✓"].contains(&&*last.text) && is_near(last, 2.5) => {
                last.append(fragment, " ")
            }
            Some(last)
                if at == 1
                    && is_character(last)
                    && is_character(fragment)
                    && is_near(last, 2.2)
                    && row.get(2).is_none_or(|next| !is_character(next)) =>
            {
                last.append(fragment, "");
            }
            _ => joined.push(fragment.clone()),
        }
    }
    joined
}

/// Returns true for a line of fields such as `Name: Li`, which does not start a table however well it lines up with one.
fn is_form_line(row: &[Fragment]) -> bool {
    let is_field = |fragment: &&Fragment| {
        fragment.text.split_once([':', '：']).is_some_and(|(label, _)| label.ends_with(char::is_alphabetic))
    };
    row.iter().filter(is_field).count() * 2 >= row.len()
}

/// Returns where the run of rows that starts at `start` ends.
fn end_of_run(rows: &[Vec<Fragment>], start: usize) -> usize {
    let pitch = |at: usize| rows[at][0].baseline - rows[at - 1][0].baseline;
    let mut fullest = &rows[start];
    let mut end = start + 1;
    let mut widest_pitch = 0.0_f64;
    let mut last_cells = start;
    let mut label_lines = 0;
    for at in start + 1..rows.len() {
        let row = &rows[at];
        let em = fullest[0].size;
        let straddles = |fragment: &&Fragment| {
            fullest.iter().filter(|cell| cell.left < fragment.right && fragment.left < cell.right).count() > 1
        };
        let straddling = row.iter().filter(straddles).count();
        let is_far =
            pitch(at) > MAX_PITCH * em || at > start + 2 && pitch(at) > 1.9 * widest_pitch && pitch(at) > 2.6 * em;
        let is_other_size = !(0.7..1.25).contains(&(row[0].size / em));
        let is_in_first_column = row[0].left < fullest[0].right;
        let is_prose = row.len() == 1 && (straddling > 0 || is_in_first_column && row[0].right > fullest[1].left);
        label_lines = if row.len() == 1 && is_in_first_column { label_lines + 1 } else { 0 };
        let is_other_table = at > start + 2 && straddling > 1 && row.len() != fullest.len();
        if row[0].table.is_some()
            || is_far
            || is_other_size
            || is_prose
            || is_other_table
            || label_lines > MAX_LABEL_LINES
        {
            break;
        }
        // A line of one fragment ends the table only as the rest of a cell that wraps.
        let is_wrapped = || {
            let is_tight = pitch(at) < 1.75 * em && (!is_in_first_column || pitch(at) < 0.88 * widest_pitch);
            let is_in_line =
                rows[last_cells].iter().chain(fullest).any(|cell| cell.left < row[0].right && row[0].left < cell.right);
            end == at && is_tight && is_in_line
        };
        if row.len() > 1 || is_wrapped() {
            end = at + 1;
        }
        if row.len() > 1 {
            last_cells = at;
        }
        if row.len() >= fullest.len() {
            fullest = row;
        }
        widest_pitch = widest_pitch.max(pitch(at));
    }
    end
}

/// Returns true if a single fragment above a run is the top of its header, and not its caption. Either a line under it
/// spans only some columns, or the table's top line is above it.
fn is_group_label(above: &[Fragment], run: &[Vec<Fragment>], rules: &PageRules) -> bool {
    let [label] = above else { return false };
    let first = &run[0][0];
    let left = run.iter().map(|row| row[0].left).fold(f64::MAX, f64::min);
    let between = |top: f64, bottom: f64| {
        rules.across.iter().filter(move |rule| (top..bottom).contains(&rule.at) && rule.covers(label.center()))
    };
    let is_full = |rule: &Rule| rule.from < left + label.size;
    let is_inside = match between(label.baseline, first.baseline - 0.5 * first.size).next() {
        Some(rule) => !is_full(rule),
        None => between(label.baseline - 2.2 * label.size, label.baseline).any(is_full),
    };
    is_inside && label.left > left + 2.0 * label.size && first.baseline - label.baseline < 2.6 * label.size
}
