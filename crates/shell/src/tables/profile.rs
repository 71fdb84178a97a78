//! Reads the values in a table's columns, and records what a query must be warned about.

use std::sync::LazyLock;

use jineng_documents::{Document, NumberFormat, Table, TableCell, is_blank, is_error, total_rows, unit_of};
use jineng_text::{clip, one_line};
use regex::Regex;
use rusqlite::types::{ToSqlOutput, Value, ValueRef};
use serde::{Deserialize, Serialize};

/// The most text values that are kept as examples for one column.
pub(crate) const MAX_EXAMPLES: usize = 4;

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let month = r"(?i-u:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?";
    let numeric = r"[0-9]{4}[-/.年][0-9]{1,2}[-/.月][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}";
    let pattern = format!("^({numeric}|{month} [0-9]{{1,2}},? [0-9]{{4}}|[0-9]{{1,2}}[- ]{month}[- ][0-9]{{2,4}})");
    Regex::new(&pattern).expect("the pattern is valid")
});
static UNIT: LazyLock<Regex> = LazyLock::new(|| {
    let chinese = r"单位 ?[:：] ?(人民币)?[百千万亿美港欧日]*元|每 ?[0-9,]* ?[百千万]? ?元";
    let english = r"(?i-u:in (thousands|millions|billions))|[Pp]er [$€£]?[0-9][0-9,]*";
    Regex::new(&format!("{chinese}|{english}")).expect("the pattern is valid")
});

/// A table whose rows are in the store.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TableProfile {
    pub heading: String,
    pub caption: String,
    /// The id of its first row in the store, and the number of its rows.
    pub first_row: i64,
    pub rows: usize,
    pub columns: Vec<ColumnProfile>,
    /// The rows that add up other rows.
    pub totals: Sighting,
    /// The header, if it looks like a row of data.
    pub numeric_header: Sighting,
    /// The rows of a CSV file that have more cells than its header, or swallow other rows because a quote is not closed.
    pub malformed: Sighting,
    /// The words above the table that state its unit, such as `单位：万元`.
    pub unit: Sighting,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ColumnProfile {
    pub name: String,
    /// Whether it holds codes such as `007`, which are text although they look like numbers.
    pub has_codes: bool,
    /// The signs that were removed from its numbers, such as `¥` or `%`.
    pub units: Vec<String>,
    /// Whether it holds percentages that are read as fractions, so that 3.5% is 0.035.
    pub has_fractions: bool,
    pub numbers: usize,
    pub range: Option<(f64, f64)>,
    pub examples: Vec<String>,
    /// Each kind of cell that can make a result wrong, with where it was seen.
    pub oddities: Vec<(Oddity, Sighting)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Oddity {
    /// Text, which SQLite sorts after all numbers.
    Text,
    /// Text that starts with a number, such as `90天`.
    Quantity,
    /// A date that does not sort as text, such as `2026/9/1`.
    Date,
    /// A number with 万 or 亿 in a column whose name already has one.
    Rescaled,
    /// The error of a formula, which is read as NULL.
    Error,
    /// A number that would be another with the other decimal mark, such as `1.234`.
    Ambiguous,
    /// A number without `%` among percentages.
    NotPercent,
    /// A number that is repeated because its cell is merged across rows.
    Merged,
    /// An empty cell below a label in the first column.
    Unlabelled,
    /// A value that is struck through.
    Struck,
}

/// How many cells or rows of some kind a table has, and the first of them.
#[derive(Default, Clone, Serialize, Deserialize)]
pub(crate) struct Sighting {
    pub count: usize,
    pub line: usize,
    pub text: String,
}

impl Sighting {
    fn add(&mut self, line: usize, text: &str) {
        if self.count == 0 {
            self.line = line;
            self.text = clip(text, 20).into_owned();
        }
        self.count += 1;
    }
}

/// Reads the cells of one column, and profiles them as it goes.
pub(super) struct ColumnReader {
    pub profile: ColumnProfile,
    format: NumberFormat,
    is_first: bool,
    /// Whether the column's name says that its numbers are in 万 or 亿, and some cells are plain numbers.
    is_scaled: bool,
    /// Whether a cell such as `1.234` could be meant either way.
    is_ambiguous: bool,
    /// Whether the column has cells with `%`, and cells with plain numbers.
    mixes_percentages: bool,
}

impl ColumnReader {
    pub fn new(table: &Table, column: usize) -> Self {
        let cells = || table.rows.iter().filter_map(move |row| row.cells.get(column));
        let typed = || cells().filter(|cell| cell.stored.is_none()).map(|cell| &*cell.text);
        let format = NumberFormat::detect(typed(), table.default_format);
        let separated = || typed().filter(|text| text.contains(['.', ',']));
        let is_undecided = NumberFormat::detect(separated(), NumberFormat::DecimalComma)
            != NumberFormat::detect(separated(), NumberFormat::DecimalPoint);
        // With a decimal point, 1,234 is too usual to doubt unless the file gives a reason.
        let has_dots = format == table.default_format
            && format == NumberFormat::DecimalPoint
            && separated().any(|text| text.contains('.'));
        let has_both_marks =
            || separated().any(|text| format.parse(text).is_none() && NumberFormat::DecimalComma.parse(text).is_some());
        let is_ambiguous =
            !table.has_stored_values && (is_undecided && (table.is_format_uncertain || has_dots) || has_both_marks());
        let has_percentages = typed().any(|text| text.ends_with(['%', '％']));
        let plain = || {
            cells()
                .filter(|cell| !cell.value().ends_with(['%', '％']))
                .filter_map(|cell| format.parse(cell.value()))
                .filter(|number| *number != 0.0)
        };
        let mixes_percentages = has_percentages && plain().next().is_some();
        let has_fractions = cells().any(|cell| cell.stored.is_some() && cell.text.contains('%'))
            || mixes_percentages && plain().all(|number| number.abs() <= 1.0);
        let name = Some(one_line(table.header.text(column)))
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| format!("column{}", column + 1));
        let is_scaled = name.contains(['万', '亿']) && typed().any(|text| text.parse::<f64>().is_ok());
        let profile =
            ColumnProfile { name, has_codes: format == NumberFormat::Codes, has_fractions, ..ColumnProfile::default() };
        Self { profile, format, is_first: column == 0, is_scaled, is_ambiguous, mixes_percentages }
    }

    fn note(&mut self, oddity: Oddity, line: usize, text: &str) {
        let oddities = &mut self.profile.oddities;
        let at = oddities.iter().position(|(known, _)| *known == oddity).unwrap_or_else(|| {
            oddities.push((oddity, Sighting::default()));
            oddities.len() - 1
        });
        oddities[at].1.add(line, text);
    }

    /// Returns the SQL value of a cell: NULL if it is blank, a number if it can be read as one, and text otherwise.
    pub fn read<'a>(&mut self, cell: Option<&'a TableCell>, line: usize) -> ToSqlOutput<'a> {
        let text = cell.map_or("", TableCell::value);
        if is_error(text) {
            self.note(Oddity::Error, line, text);
        } else if let Some(label) = self.profile.examples.first().filter(|_| self.is_first && text.is_empty()).cloned()
        {
            self.note(Oddity::Unlabelled, line, &label);
        }
        let Some(cell) = cell.filter(|_| !is_blank(text) && !is_error(text)) else {
            return ToSqlOutput::Owned(Value::Null);
        };
        if cell.text.contains("~~") {
            self.note(Oddity::Struck, line, &cell.text);
        }
        let format =
            if cell.stored.is_some() && !self.profile.has_codes { NumberFormat::DecimalPoint } else { self.format };
        match format.parse(text) {
            Some(number) => self.read_number(cell, number, line),
            None => self.read_text(text, line),
        }
    }

    fn read_number(&mut self, cell: &TableCell, mut number: f64, line: usize) -> ToSqlOutput<'static> {
        let text = cell.value();
        if self.is_scaled && text.contains(['万', '亿']) {
            self.note(Oddity::Rescaled, line, text);
        }
        match unit_of(text).or_else(|| unit_of(&cell.text).filter(|unit| *unit != "%")) {
            Some("%") if self.profile.has_fractions => number /= 100.0,
            Some(unit) if !self.profile.units.iter().any(|known| known == unit) => self.profile.units.push(unit.into()),
            None if self.mixes_percentages && number != 0.0 => self.note(Oddity::NotPercent, line, text),
            _ => {}
        }
        let readings = || [NumberFormat::DecimalPoint, NumberFormat::DecimalComma].map(|format| format.parse(text));
        if self.is_ambiguous && matches!(readings(), [Some(a), Some(b)] if a != b) {
            self.note(Oddity::Ambiguous, line, text);
        }
        if cell.joins_above {
            self.note(Oddity::Merged, line, text);
        }
        self.profile.numbers += 1;
        self.profile.range =
            Some(self.profile.range.map_or((number, number), |(low, high)| (low.min(number), high.max(number))));
        let is_whole = number.fract() == 0.0 && number.abs() < 1e15;
        ToSqlOutput::Owned(if is_whole { Value::Integer(number as i64) } else { Value::Real(number) })
    }

    fn read_text<'a>(&mut self, text: &'a str, line: usize) -> ToSqlOutput<'a> {
        let examples = &mut self.profile.examples;
        if examples.len() <= MAX_EXAMPLES {
            let example = clip(text, 20);
            examples.extend((!examples.iter().any(|known| *known == example)).then(|| example.into_owned()));
        }
        if self.profile.has_codes {
            // A column of the store would turn the text 007 into the number 7, but it leaves a blob alone.
            return ToSqlOutput::Borrowed(ValueRef::Blob(text.as_bytes()));
        }
        let is_iso = matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, ..] | [_, _, b':', ..]);
        let is_quantity = text
            .trim_start_matches(['-', '+', '<', '>', '≤', '≥', '~', '约', '$', '¥', '€', '£', ' '])
            .starts_with(|c: char| c.is_ascii_digit());
        let oddity = match is_quantity {
            _ if is_iso => Oddity::Text,
            _ if text.len() >= 6 && DATE.is_match(text) => Oddity::Date,
            true => Oddity::Quantity,
            false => Oddity::Text,
        };
        self.note(oddity, line, text);
        ToSqlOutput::Borrowed(ValueRef::Text(text.as_bytes()))
    }
}

impl TableProfile {
    /// Profiles a table apart from its columns. Also returns the indices of its total rows.
    pub(super) fn new(document: &Document, table: &Table, first_row: i64) -> (Self, Vec<usize>) {
        let heading = document.full_title(table);
        let mut profile =
            Self { heading, caption: table.caption.clone(), first_row, rows: table.rows.len(), ..Self::default() };
        let totals = total_rows(table);
        totals.iter().for_each(|&(index, label)| profile.totals.add(table.rows[index].line, label));
        if let Some(unit) = UNIT.find(&format!("{} {}", profile.caption, profile.heading)) {
            profile.unit.add(table.header.line, &unit.as_str().replace('：', ":").replace(' ', "").to_lowercase());
        }
        table
            .malformed_rows()
            .for_each(|row| profile.malformed.add(row.line, &one_line(&Vec::from_iter(row.texts()).join("|"))));
        let number = |text: &str| NumberFormat::DecimalPoint.parse(text);
        let numeric: Vec<usize> = (0..table.header.cells.len())
            .filter(|&at| table.rows.first().is_some_and(|row| number(row.text(at)).is_some()))
            .collect();
        let is_amount =
            |&at: &usize| number(table.header.text(at)).is_some_and(|name| !(1900.0..2100.0).contains(&name));
        if !numeric.is_empty() && numeric.iter().all(is_amount) {
            profile.numeric_header.add(table.header.line, &Vec::from_iter(table.header.texts()).join("|"));
        }
        (profile, totals.into_iter().map(|(index, _)| index).collect())
    }
}
