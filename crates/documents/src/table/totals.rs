//! Recognises the rows that add up other rows.

use std::sync::LazyLock;

use regex::Regex;

use super::model::{Table, TableRow};
use crate::cell::{NumberFormat, is_number};

/// How many cells at the start of a row may hold its label.
const LABEL_COLUMNS: usize = 3;
/// The most rows that are added up to check a subtotal.
const MAX_PARTS: usize = 500;
/// How far a total of rounded numbers may be from their sum, as a share of it.
const ROUNDING: f64 = 0.005;

/// Returns the index of each row that is a total or a subtotal, with its label.
pub fn total_rows(table: &Table) -> Vec<(usize, &str)> {
    static TOTAL: LazyLock<Regex> = LazyLock::new(|| {
        let english =
            r"(?i:(grand |sub-? ?)?totals?( ?[(（].{0,20}[)）])?|.{1,30} (sub-?)?total|sum|gesamt|summe)[:：]?";
        let chinese = r".{0,12}[合总總小共]\s*[计計]\s*([(（].{0,8}[)）])?[:：]?|汇总|总和";
        Regex::new(&format!("^({english}|{chinese})$")).expect("the pattern is valid")
    });
    let mut totals = Vec::<(usize, &str)>::new();
    for (index, row) in table.rows.iter().enumerate() {
        let labels = || row.texts().take(LABEL_COLUMNS).filter(|text| text.len() > 2);
        let is_last = index + 1 == table.rows.len();
        let above = || {
            let others = (0..index).rev().filter(|at| totals.binary_search_by_key(at, |(at, _)| *at).is_err());
            others.take(if is_last { usize::MAX } else { MAX_PARTS }).map(|at| &table.rows[at])
        };
        let below = || table.rows[index + 1..].iter().take(MAX_PARTS);
        let label = if let Some(label) = labels().find(|text| TOTAL.is_match(text)) {
            row.texts().any(is_number).then_some(label)
        } else if let Some(label) = labels().find(|text| may_name_total(text)) {
            // `Total revenue` is a total and `Total disability` is not, which only their numbers can tell.
            (adds_up(row, above, ROUNDING) || adds_up(row, below, ROUNDING)).then_some(label)
        } else {
            (is_last && row.text(0).is_empty() && adds_up(row, above, 1e-9)).then_some("no label")
        };
        totals.extend(label.map(|label| (index, label)));
    }
    totals
}

fn may_name_total(label: &str) -> bool {
    let words = ["total", "totals", "subtotal", "sub-total", "all", "overall"];
    let is_total = |word: &str| words.iter().any(|total| word.eq_ignore_ascii_case(total));
    label.split([' ', ',', ':']).take(2).any(is_total) || label.starts_with(['全', '总']) || label.ends_with("累计")
}

/// Returns true if one of a row's numbers is the sum of that column in the first two or more of `parts`. `tolerance`
/// is a share of the number.
fn adds_up<'a, Rows: Iterator<Item = &'a TableRow>>(row: &TableRow, parts: impl Fn() -> Rows, tolerance: f64) -> bool {
    let is_sum = |column: usize, format: NumberFormat| {
        let number = |row: &TableRow| format.parse(row.cells.get(column)?.value());
        let Some(total) = number(row).filter(|total| *total != 0.0) else { return false };
        let sums = parts().filter_map(number).scan(0.0, |sum, part| {
            *sum += part;
            Some(*sum)
        });
        sums.skip(1).any(|sum| (total - sum).abs() <= total.abs() * tolerance)
    };
    (1..row.cells.len()).any(|column| {
        [NumberFormat::DecimalPoint, NumberFormat::DecimalComma].into_iter().any(|format| is_sum(column, format))
    })
}
