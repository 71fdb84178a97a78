//! Finds the header in a file, and reads cells as exact numbers, times and names of assets.

use std::str::FromStr;

use bigdecimal::BigDecimal;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jineng_action::Fault;
use jineng_text::clip;

/// How many rows are searched for the header. Coinbase puts the account's name above it.
const HEADER_ROWS: usize = 20;
/// The most characters in a number, and the most digits in its exponent.
const MAX_NUMBER: usize = 60;
const MAX_EXPONENT_DIGITS: usize = 2;

/// A file that the user gave.
pub struct ExportFile {
    /// Its path, for messages.
    pub name: String,
    /// What it holds.
    pub content: ExportContent,
}

/// The content of a file.
pub enum ExportContent {
    /// The text of a CSV or TSV file.
    Text(String),
    /// The rows of a workbook.
    Rows(Vec<Vec<String>>),
}

/// The rows below a header.
pub(super) struct ExportTable<'a> {
    file: &'a str,
    /// The names of the columns, with only their letters and digits, in lower case.
    header: Vec<String>,
    /// Each row that is not empty, with its line.
    pub rows: Vec<(u64, Vec<String>)>,
    /// Whether semicolons separate the cells, as they do where a comma is the decimal mark.
    has_semicolons: bool,
}

#[derive(Clone, Copy)]
pub(super) struct ExportRow<'a> {
    table: &'a ExportTable<'a>,
    line: u64,
    cells: &'a [String],
}

impl ExportFile {
    /// Returns the table whose header has all of `columns`. A column may have several names, separated by `|`.
    pub(super) fn table(&self, columns: &[&str]) -> Option<ExportTable<'_>> {
        let text = match &self.content {
            ExportContent::Rows(rows) => return self.below_header((1..).zip(rows.iter().cloned()), columns, false),
            ExportContent::Text(text) => text,
        };
        [b',', b';', b'\t'].into_iter().find_map(|separator| {
            let reader = csv::ReaderBuilder::new()
                .delimiter(separator)
                .has_headers(false)
                .flexible(true)
                .from_reader(text.as_bytes());
            let rows = reader.into_records().flatten().map(|record| {
                (
                    record.position().map_or(0, csv::Position::line),
                    record.iter().map(|cell| cell.trim().to_owned()).collect(),
                )
            });
            self.below_header(rows, columns, separator == b';')
        })
    }

    fn below_header(
        &self,
        rows: impl Iterator<Item = (u64, Vec<String>)>,
        columns: &[&str],
        has_semicolons: bool,
    ) -> Option<ExportTable<'_>> {
        let mut rows = rows.filter(|(_, cells)| cells.iter().any(|cell| !cell.is_empty()));
        let keys = |cells: &[String]| {
            Vec::from_iter(cells.iter().map(|cell| cell.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")))
        };
        let is_header = |names: &Vec<String>| columns.iter().all(|column| position(names, column).is_some());
        let header = rows.by_ref().take(HEADER_ROWS).map(|(_, cells)| keys(&cells)).find(is_header)?;
        // Files that were joined by hand repeat the header.
        let rows = rows.filter(|(_, cells)| keys(cells) != header).collect();
        Some(ExportTable { file: &self.name, header, rows, has_semicolons })
    }
}

fn position(header: &[String], column: &str) -> Option<usize> {
    column.split('|').find_map(|name| header.iter().position(|known| known == name))
}

impl ExportTable<'_> {
    /// Returns the rows with their times, oldest first. Rows of the same time keep the order in which they happened.
    pub fn in_order(&self, time_column: &str) -> Result<Vec<(DateTime, ExportRow<'_>)>, Fault> {
        let rows = self.rows.iter().map(|(line, cells)| ExportRow { table: self, line: *line, cells });
        let mut timed = rows.map(|row| Ok((row.time(time_column)?, row))).collect::<Result<Vec<_>, Fault>>()?;
        if timed.first().zip(timed.last()).is_some_and(|(first, last)| first.0 > last.0) {
            timed.reverse();
        }
        timed.sort_by_key(|(time, _)| *time);
        Ok(timed)
    }
}

impl<'a> ExportRow<'a> {
    /// Returns the file and the line, as in `coinbase.csv:7`.
    pub fn origin(&self) -> String {
        format!("{}:{}", self.table.file, self.line)
    }

    /// Returns a cell, which is empty if the file has no such column.
    pub fn text(&self, column: &str) -> &'a str {
        position(&self.table.header, column).and_then(|at| self.cells.get(at)).map_or("", String::as_str)
    }

    pub fn unreadable(&self, text: &str, what: &str) -> Fault {
        let hint =
            "use the file as it was downloaded, because a spreadsheet changes numbers and dates when it saves one";
        Fault::failed(format!("{}: `{}` is not {what}", self.origin(), clip(text, 60)), hint)
    }

    pub fn asset(&self, column: &str) -> Result<String, Fault> {
        self.asset_in(self.text(column))
    }

    pub fn asset_in(&self, text: &str) -> Result<String, Fault> {
        let is_name =
            text.starts_with(char::is_alphanumeric) && text.chars().all(|c| c.is_alphanumeric() || "._- ".contains(c));
        if is_name && text.chars().count() <= 30 {
            Ok(text.to_uppercase())
        } else {
            Err(self.unreadable(text, "the name of an asset"))
        }
    }

    pub fn number(&self, column: &str) -> Result<BigDecimal, Fault> {
        self.number_in(self.text(column))
    }

    /// Returns `None` if the cell is empty.
    pub fn optional_number(&self, column: &str) -> Result<Option<BigDecimal>, Fault> {
        Some(self.text(column)).filter(|text| !["", "-"].contains(text)).map(|text| self.number_in(text)).transpose()
    }

    /// Reads a number that may have a currency sign and commas between its thousands, such as `-$1,200.50`.
    pub fn number_in(&self, text: &str) -> Result<BigDecimal, Fault> {
        let bare = text.replace(['$', '€', '£', '¥', ' '], "");
        let bare = bare
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'))
            .map_or(bare.clone(), |negative| format!("-{negative}"));
        let (whole, fraction) = bare.split_once('.').unwrap_or((&bare, ""));
        let mut groups = whole.trim_start_matches('-').split(',');
        let is_grouped =
            groups.next().is_some_and(|first| !first.starts_with('0')) && groups.all(|group| group.len() == 3);
        let has_clear_commas = !bare.contains(',')
            || is_grouped && !fraction.contains(',') && !(self.table.has_semicolons && fraction.is_empty());
        let is_bounded = bare.len() <= MAX_NUMBER
            && bare
                .split(['e', 'E'])
                .nth(1)
                .is_none_or(|exponent| exponent.trim_start_matches(['-', '+']).len() <= MAX_EXPONENT_DIGITS);
        let number =
            (has_clear_commas && is_bounded).then(|| BigDecimal::from_str(&bare.replace(',', "")).ok()).flatten();
        number.ok_or_else(|| self.unreadable(text, "a number with a decimal point"))
    }

    /// Reads a time in UTC. A date that starts with its day or month is refused, because it can be read in two ways.
    fn time(&self, column: &str) -> Result<DateTime, Fault> {
        let text = self.text(column);
        let bare = text.trim_end_matches("UTC").trim().replace('/', "-");
        let with_offset = bare.parse::<Timestamp>().map(|time| time.to_zoned_datetime(TimeZone::UTC).datetime());
        // Binance writes two digits of the year.
        let full = if text.as_bytes().get(2) == Some(&b'-') && text.len() == 17 { format!("20{bare}") } else { bare };
        let formats = ["%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%d"];
        let time = with_offset
            .or_else(|_| full.parse())
            .ok()
            .or_else(|| formats.iter().find_map(|format| DateTime::strptime(format, &full).ok()));
        time.filter(|time| (2009..2100).contains(&time.year()))
            .ok_or_else(|| self.unreadable(text, "a time such as 2025-03-01 12:00:00"))
    }
}
