//! Turns a run of aligned rows into the cells of a table.

use super::alignment::AlignedColumns;
use super::{Piece, header};
use crate::cell::is_number;
use crate::clause::clause_number;
use crate::convert::pdf::fragment::{Fragment, into_rows, join_row};
use crate::convert::pdf::rules::{PageRules, Rule};
use crate::convert::pdf::table::{PlacedTable, cell_of};
use crate::table::{Emphasis, TableRow, merge_cells};

/// Reads a run as a table, or as labelled paragraphs. Returns `None` if it is ordinary text.
pub(super) fn read(run: &[Vec<Fragment>], rules: &PageRules, page: usize) -> Option<Vec<Piece>> {
    let ruled = rules_above(run, rules);
    let opens_clause =
        clause_number(&join_row(&run[0]).text).is_some() && run[0].iter().any(|part| part.text.chars().count() > 25);
    let (captions, header_lines) = if opens_clause { (0, 0) } else { header::count_lines(run, &ruled) };
    // A header of one line is read as any other row is, because it may turn out to be no header.
    let header_lines = if header_lines > 1 { header_lines } else { 0 };
    let (head, body) = run[captions..].split_at(header_lines);
    let fullest_head = head
        .iter()
        .filter(|line| line.len() * 2 > body.iter().map(Vec::len).max().unwrap_or(0))
        .max_by_key(|line| line.len());
    let measured: Vec<Vec<Fragment>> = fullest_head.into_iter().chain(body).cloned().collect();
    let columns = AlignedColumns::of(&measured);
    if !columns.fit(&Vec::from_iter(measured.iter().map(|line| columns.split_crowded(line)))) {
        return None;
    }
    let body: Vec<Vec<Fragment>> = body.iter().map(|line| columns.split_crowded(line)).collect();
    let lines = join_wrapped(&body, &columns, &ruled[captions + header_lines..]);
    let mut rows: Vec<TableRow> = lines.iter().map(|fragments| table_row(fragments, &columns, page)).collect();
    let first_data = usize::from(head.is_empty()).min(rows.len());
    merge_row_labels(&mut rows[first_data..], &lines[first_data..], &columns);
    rows.splice(..0, (!head.is_empty()).then(|| header::read(head, &columns, rules, page)));

    let full_rows = rows.iter().filter(|row| row.filled().count() > 1).count();
    let has_numbers = (1..columns.0.len())
        .any(|at| rows.iter().filter(|row| is_number(row.text(at))).count() * 2 >= full_rows.max(1));
    let is_bold = rows[0].emphasis() > Emphasis::Plain
        && rows.last()?.emphasis() == Emphasis::Plain
        && !rows[0].text(0).ends_with([':', '：']);
    let has_header = is_bold
        && (columns.0.len() > 2 || rows[1..].iter().any(|row| row.cells[0].emphasis == Emphasis::Plain))
        || ruled[captions + header_lines.max(1)..].first() == Some(&true);
    let is_short = |row: &TableRow| row.texts().all(|text| text.chars().count() <= 24);
    // Policy terms are often set as a number, a side heading and the text of the clause.
    let is_clause = |row: &TableRow| clause_number(&row.joined()).is_some_and(|number| row.text(0).starts_with(number));
    let is_long = |row: &TableRow| row.texts().last().is_some_and(|text| text.chars().count() > 40);
    let are_clauses = captions + header_lines == 0 && rows.iter().all(is_clause) && rows.iter().any(is_long);
    let is_table = match columns.0.len() {
        _ if full_rows < 2 || are_clauses => false,
        2 => full_rows > 2 && (has_numbers || rows.iter().all(is_short)) || has_header,
        _ => full_rows > 2 || has_numbers || has_header,
    };
    if is_table {
        let first = &run[0][0];
        let (top, bottom) = (first.baseline - first.size, run[run.len() - 1][0].baseline);
        let look = body.last()?[0].look();
        let table = PlacedTable { rows, columns: columns.0, top, bottom, order: first.order, is_ruled: false, look };
        return Some(run[..captions].iter().cloned().map(Piece::Line).chain([Piece::Table(table)]).collect());
    }
    // Otherwise the columns matter only if text wraps in more than one of them, which would mix two sentences.
    let wraps_twice =
        |fragments: &Vec<Fragment>| into_rows(fragments.clone()).iter().filter(|line| line.len() > 1).count() > 1;
    let entry = |(fragments, row): (&Vec<Fragment>, &TableRow)| {
        Piece::Entry(Fragment { text: row.joined(), is_bold: false, ..fragments[0].clone() })
    };
    (are_clauses || captions + header_lines == 0 && lines.iter().any(wraps_twice))
        .then(|| lines.iter().zip(&rows).map(entry).collect())
}

/// Returns, for each line of a run, whether a rule is drawn across the run just above it.
fn rules_above(run: &[Vec<Fragment>], rules: &PageRules) -> Vec<bool> {
    let left = run.iter().map(|line| line[0].left).fold(f64::MAX, f64::min);
    let right = run.iter().flatten().map(|cell| cell.right).fold(f64::MIN, f64::max);
    let is_ruled = |(at, line): (usize, &Vec<Fragment>)| {
        let top = at.checked_sub(1).map_or(line[0].baseline - 2.5 * line[0].size, |above| run[above][0].baseline);
        let is_across =
            |rule: &Rule| rule.from < left + line[0].size && rule.to.min(right) - left > 0.7 * (right - left);
        rules
            .across
            .iter()
            .any(|rule| (top..line[0].baseline - 0.5 * line[0].size).contains(&rule.at) && is_across(rule))
    };
    run.iter().enumerate().map(is_ruled).collect()
}

/// Merges each label in the first column over the rows that it stands for. Either a label is on the first of its rows,
/// or it is centred beside them.
fn merge_row_labels(rows: &mut [TableRow], lines: &[Vec<Fragment>], columns: &AlignedColumns) {
    let labelled: Vec<usize> = (0..rows.len()).filter(|&at| !rows[at].text(0).is_empty()).collect();
    let is_data = |row: &TableRow| !row.text(1).is_empty() && !is_number(row.text(1)) && row.filled().count() > 1;
    let blanks = || rows.iter().filter(|row| row.text(0).is_empty());
    if labelled.is_empty() || blanks().count() * 4 < rows.len() || !blanks().all(is_data) {
        return;
    }
    let middle = |at: usize, is_label: bool| {
        let baselines = || {
            lines[at].iter().filter(|cell| (*columns.span_of(cell).start() == 0) == is_label).map(|cell| cell.baseline)
        };
        baselines().sum::<f64>() / baselines().count().max(1) as f64
    };
    let is_centred = labelled[0] > 0 || middle(0, true) - middle(0, false) > 0.3 * lines[0][0].size;
    let mut start = 0;
    for (index, &at) in labelled.iter().enumerate() {
        let limit = labelled.get(index + 1).copied().unwrap_or(rows.len());
        let mirrored = 2.0 * middle(at, true) - middle(start, false) + 0.5 * lines[at][0].size;
        let end = (at + 1..limit).take_while(|&row| !is_centred || middle(row, false) < mirrored).last().unwrap_or(at);
        rows[start].cells[0] = rows[at].cells[0].clone();
        merge_cells(rows, start..=end, 0..=0);
        start = end + 1;
    }
}

/// Groups lines into the rows of the table. `ruled` says for each line whether a rule is drawn above it.
fn join_wrapped(body: &[Vec<Fragment>], columns: &AlignedColumns, ruled: &[bool]) -> Vec<Vec<Fragment>> {
    let pitch = |at: usize| body[at][0].baseline - body[at - 1][0].baseline;
    let mut pitches: Vec<f64> = (1..body.len()).map(pitch).collect();
    pitches.sort_by(f64::total_cmp);
    let wide_pitch = pitches.get(pitches.len() * 4 / 5).copied().unwrap_or(0.0);
    let has_number = |at: usize| body[at].iter().skip(1).any(|cell| is_number(&cell.text));
    // Two lines with numbers are two rows, so a wrapped line must be closer than they are.
    let row_pitch =
        (1..body.len()).filter(|&at| has_number(at - 1) && has_number(at)).map(pitch).fold(f64::MAX, f64::min);
    let has_row_rules = ruled.iter().filter(|is_ruled| **is_ruled).count() > 1;
    let column = |fragment: &Fragment| *columns.span_of(fragment).start();
    let mut rows = Vec::<Vec<Fragment>>::new();
    for (at, line) in body.iter().enumerate() {
        let continues = |row: &&mut Vec<Fragment>| {
            let em = line[0].size;
            let above = |cell: &Fragment| row.iter().rfind(|other| column(other) == column(cell));
            let has_clash = line.iter().any(|cell| {
                above(cell).is_some_and(|other| {
                    is_number(&cell.text) || is_number(&other.text) && !cell.text.starts_with(['(', '（'])
                })
            });
            let has_label = row.iter().any(|cell| column(cell) == 0);
            let is_unlabelled = column(&line[0]) > 0 && !line.iter().any(|cell| is_number(&cell.text));
            let is_full = line.len() == columns.0.len();
            let runs_on =
                line[0].text.starts_with(char::is_lowercase) && (line.len() == 1 || row.len() == 1 || !has_label);
            let is_tight = pitch(at) < (0.82 * wide_pitch).min(0.97 * row_pitch) && pitch(at) < 1.65 * em;
            // A cell that is centred beside two lines of another lies half a line from each of them.
            let is_centred_label = line.len() == 1
                && above(&line[0]).is_none()
                && body.get(at + 1).is_some_and(|next| column(&next[0]) > 0);
            let is_shifted = pitch(at) < 0.9 * em || is_centred_label && column(&line[0]) == 0;
            let is_wrapped = pitch(at) < 2.0 * em && (is_unlabelled && (has_label || at > 1) || runs_on && !is_full);
            let has_same_weight = line.iter().all(|cell| above(cell).is_none_or(|other| other.is_bold == cell.is_bold));
            let is_one_row = has_row_rules && pitch(at) < 1.8 * em && (!is_full || is_tight || !has_label);
            !ruled[at] && !has_clash && (is_shifted || has_same_weight && (is_tight || is_wrapped || is_one_row))
        };
        match rows.last_mut().filter(continues) {
            Some(row) => row.extend(line.iter().cloned()),
            None => rows.push(line.clone()),
        }
    }
    rows
}

fn table_row(fragments: &[Fragment], columns: &AlignedColumns, page: usize) -> TableRow {
    let width = columns.0.len();
    let mut by_column = vec![Vec::new(); width];
    let mut ends: Vec<usize> = (0..width).collect();
    for fragment in fragments {
        let span = columns.span_of(fragment);
        by_column[*span.start()].push(fragment.clone());
        ends[*span.start()] = ends[*span.start()].max(*span.end());
    }
    let cell =
        |fragments: Vec<Fragment>| cell_of(&Vec::from_iter(into_rows(fragments).iter().map(|line| join_row(line))));
    let mut row = [TableRow::new(page, by_column.into_iter().map(cell).collect())];
    // A bold label on a row of its own names the group of rows below it.
    if row[0].extent() == 1 && row[0].emphasis() > Emphasis::Plain {
        ends[0] = width - 1;
    }
    for (start, end) in ends.into_iter().enumerate() {
        if end > start && !is_number(row[0].text(start)) && (start + 1..=end).all(|at| row[0].text(at).is_empty()) {
            merge_cells(&mut row, 0..=0, start..=end);
        }
    }
    let [row] = row;
    row
}
