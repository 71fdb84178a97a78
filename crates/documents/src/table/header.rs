//! Reads the top of a table: which rows are titles, which are the header, and what each column is called.

use std::ops::Range;

use super::model::{Emphasis, TableCell, TableRow};
use crate::cell::{is_blank, is_number};

/// How many rows are examined to find the width of a table.
const SAMPLE_ROWS: usize = 50;
const MAX_HEADER_ROWS: usize = 5;
/// With more rows of several cells than this, what looks like titles is a narrow table above a wide one.
const MAX_TITLES_OF_SEVERAL_CELLS: usize = 4;

/// The rows at the top of a table.
pub(super) struct TableHead {
    pub title_rows: usize,
    pub header_rows: usize,
    /// The name of each column.
    pub names: Vec<TableCell>,
}

/// Reads the head of the table that starts at the first of `rows`, none of which is empty.
pub(super) fn read_head(rows: &[TableRow]) -> TableHead {
    let rows = &rows[..rows.len().min(SAMPLE_ROWS)];
    let title_rows = count_titles(rows);
    let rows = &rows[title_rows..];
    let mut levels = Vec::<Vec<TableCell>>::new();
    let mut current = rows.first().cloned().unwrap_or_default();
    while levels.len() + 1 < MAX_HEADER_ROWS
        && let Some(labels) =
            labels_above_more_header(&current, &rows[(levels.len() + 1).min(rows.len())..], levels.last())
    {
        levels.push(labels);
        current = rows[levels.len()].clone();
    }
    levels.push(current.cells);
    let width = levels.iter().map(Vec::len).max().unwrap_or(0);
    let name = |column: usize| {
        let mut labels: Vec<&str> = levels.iter().filter_map(|level| Some(&*level.get(column)?.text)).collect();
        labels.retain(|label| !label.is_empty());
        labels.dedup();
        TableCell::new(&labels.join(" "))
    };
    TableHead { title_rows, header_rows: levels.len(), names: (0..width).map(name).collect() }
}

fn count_titles(rows: &[TableRow]) -> usize {
    let count = |sample: &[TableRow]| {
        let width = sample.iter().map(|row| row.filled().count()).max().unwrap_or(0);
        let is_title = |at: &usize| {
            let row = &rows[*at];
            let filled = row.filled().count();
            // A header whose corner cell is empty is still a header, and so is one that merged cells fill.
            let is_sparse = filled * 2 <= width && (!row.text(0).is_empty() || filled == 1 && width > 2);
            let is_solid = filled > 1 && row.texts().filter(|text| !text.is_empty()).count() * 2 > width;
            let is_captions = row.filled().all(|text| text.contains('：'));
            is_form_above_header(&rows[*at..])
                || is_sparse
                    && (is_captions || !is_solid && labels_above_more_header(row, &rows[at + 1..], None).is_none())
        };
        (0..rows.len()).take_while(is_title).count()
    };
    let mut titles = count(rows);
    if rows[..titles].iter().filter(|row| row.filled().count() > 1).count() > MAX_TITLES_OF_SEVERAL_CELLS {
        titles = count(&rows[..titles]);
    }
    if titles == rows.len() { 0 } else { titles }
}

/// Returns true if the first row has fields, such as `Customer: | Acme`, and the rows of fields end at a row of labels.
fn is_form_above_header(rows: &[TableRow]) -> bool {
    let is_form = |row: &TableRow| {
        row.filled().step_by(2).all(|text| text.contains([':', '：']) && text.starts_with(char::is_alphabetic))
    };
    let is_labels = |row: &TableRow| row.filled().count() > 2 && !row.filled().any(is_number);
    is_form(&rows[0]) && rows[..rows.len() - 1].iter().find(|row| !is_form(row)).is_some_and(is_labels)
}

/// If the first row `below` continues the header, returns the cells of `upper` with each group's label repeated above
/// all of its columns. `parent` is the header row above `upper`.
fn labels_above_more_header(
    upper: &TableRow,
    below: &[TableRow],
    parent: Option<&Vec<TableCell>>,
) -> Option<Vec<TableCell>> {
    let [lower, next, ..] = below else { return None };
    let has_merges = upper.cells.iter().any(|cell| cell.joins_left && !cell.text.is_empty());
    let is_lone = upper.filled().count() == 1;
    if is_lone && (!has_merges || !upper.text(0).is_empty()) {
        return None;
    }
    let groups = find_groups(upper, lower, has_merges, parent);
    let own_columns =
        || (0..lower.cells.len()).filter(|&at| !lower.text(at).is_empty() && !lower.cells[at].joins_above);
    let is_grouped = |column: &usize| groups.iter().any(|group| group.contains(column));
    let is_words = own_columns().all(|at| !is_number(lower.text(at)) && !is_blank(lower.text(at)));
    let is_above_numbers = is_words && own_columns().any(|at| at > 0 && is_number(next.text(at)));
    let sub_labels = |group: &Range<usize>| Vec::from_iter(group.clone().map(|at| lower.text(at)));
    let repeats = groups.windows(2).any(|pair| sub_labels(&pair[0]) == sub_labels(&pair[1]));
    let is_merged_down = lower.cells.iter().any(|cell| cell.joins_above);
    // Outside the groups, a header has its label in only one of the two rows. A row of data fills both.
    let single_columns: Vec<usize> = (0..upper.extent().max(lower.extent())).filter(|at| !is_grouped(at)).collect();
    let is_interlocked = !single_columns.is_empty()
        && single_columns
            .iter()
            .all(|&at| upper.text(at).is_empty() || lower.text(at).is_empty() || upper.text(at) == lower.text(at));
    let stands_out = |emphasis: Emphasis| upper.emphasis().min(lower.emphasis()) >= emphasis;
    let ends_emphasis = |emphasis: Emphasis| below.iter().take(MAX_HEADER_ROWS).any(|row| row.emphasis() < emphasis);
    let is_marked = stands_out(Emphasis::Header) && ends_emphasis(Emphasis::Header) && lower.filled().count() > 1;
    let is_bold = stands_out(Emphasis::Bold) && ends_emphasis(Emphasis::Bold) && is_words;
    let continues = match (groups.is_empty(), has_merges) {
        _ if is_marked => true,
        (false, true) => is_merged_down || is_interlocked || repeats || is_above_numbers || is_bold,
        (false, false) => is_interlocked && (repeats || is_above_numbers || is_bold) || repeats && is_words,
        // Without groups, the lower row can still hold units, or the rest of a label that wraps.
        (true, _) => {
            let is_units = lower.text(0).is_empty() && own_columns().all(|at| is_number(next.text(at)));
            is_words && (lower.cells[0].joins_above || is_units && is_above_numbers)
        }
    };
    continues.then(|| {
        let mut labels = upper.cells.clone();
        for group in groups {
            labels.resize(labels.len().max(group.end), TableCell::default());
            let label = labels[group.start].clone();
            labels[group].fill(label);
        }
        labels
    })
}

/// Returns the ranges of columns that share one label in `upper` and have different labels in `lower`.
///
/// Without merged cells, as in a CSV file, a label is followed by empty cells or is repeated.
fn find_groups(
    upper: &TableRow,
    lower: &TableRow,
    has_merges: bool,
    parent: Option<&Vec<TableCell>>,
) -> Vec<Range<usize>> {
    let parent_label = |at: usize| parent.and_then(|labels| labels.get(at)).map(|cell| &cell.text);
    let continues = |start: usize, at: usize| match has_merges {
        true => upper.cells.get(at).is_some_and(|cell| cell.joins_left),
        false => {
            (upper.text(at).is_empty() || upper.text(at) == upper.text(start))
                && !lower.text(at).is_empty()
                && parent_label(at) == parent_label(start)
        }
    };
    let mut groups = Vec::new();
    let mut start = 0;
    while start < upper.cells.len() {
        let end = (start + 1..upper.cells.len().max(lower.cells.len())).take_while(|&at| continues(start, at)).last();
        let end = end.unwrap_or(start) + 1;
        let label = upper.text(start);
        if label.is_empty() {
            start += 1;
            continue;
        }
        let is_divided = (start + 1..end).any(|at| lower.text(at) != lower.text(start));
        if is_divided && (has_merges || !label.contains([':', '：'])) {
            groups.push(start..end);
        }
        start = end;
    }
    // The empty cells after the last label may also lie above columns that belong to no group.
    if let [.., before, last] = &mut groups[..]
        && !has_merges
        && last.len() > before.len()
        && before.clone().zip(last.clone()).all(|(a, b)| lower.text(a) == lower.text(b))
    {
        last.end = last.start + before.len();
    }
    groups
}
