//! Shows a stored number as Excel displays it, and keeps the stored value beside it.

use office_oxide::xlsx::DateTimeValue;
use office_oxide::xlsx::date::{is_date_format_id, is_date_format_string};
use ssfmt::{DateSystem, FormatOptions};

use crate::cell::round_as_spreadsheet;
use crate::table::TableCell;

/// The number format of one cell style.
pub(super) struct DisplayFormat {
    /// It is `None` for General, and for a built-in date format, whose look depends on the reader's region.
    code: Option<ssfmt::NumberFormat>,
    is_date: bool,
    is_1904: bool,
}

impl DisplayFormat {
    /// Creates the format with this id. `custom` is its code, if the workbook defines one.
    pub fn new(id: u32, custom: Option<&str>, is_1904: bool) -> Self {
        let is_date =
            custom.map_or_else(|| is_date_format_id(id), |code| is_date_format_string(code) || code.contains("aaa"));
        let is_time = matches!(id, 18..=21 | 45..=47);
        let code = custom.or_else(|| ssfmt::format_code_from_id(id).filter(|_| !is_date || is_time));
        // `[$-F800]` stands for the system's own long date, `[DBNum1]` for Chinese numerals, and `aaa` for a weekday.
        let is_shown_plainly = |code: &&str| {
            code.eq_ignore_ascii_case("general")
                || code.contains("[$-F")
                || code.contains("[DBNum")
                || code.contains("aaa")
                || *code == "@"
        };
        let code = code.filter(|code| !is_shown_plainly(code)).and_then(|code| ssfmt::NumberFormat::parse(code).ok());
        Self { code, is_date, is_1904 }
    }

    pub fn cell(&self, number: f64) -> TableCell {
        let stored = self.is_date.then(|| iso_date(number, self.is_1904)).flatten().unwrap_or_else(|| plain(number));
        let date_system = if self.is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        let options = FormatOptions { date_system, ..FormatOptions::default() };
        let shown = self.code.as_ref().and_then(|code| code.try_format(number, &options).ok());
        shown_and_stored(shown.as_deref().unwrap_or(&stored), &stored)
    }
}

/// Returns a cell that displays `shown`. A code such as `000317` is its own value.
pub(super) fn shown_and_stored(shown: &str, stored: &str) -> TableCell {
    let shown = jineng_text::one_line(shown);
    let is_code = shown.len() > 1 && shown.starts_with('0') && shown.bytes().all(|b| b.is_ascii_digit());
    let is_same = shown == stored || is_code || shown.is_empty();
    TableCell {
        stored: (!is_same).then(|| stored.into()),
        ..TableCell::new(if shown.is_empty() { stored } else { &shown })
    }
}

pub(super) fn plain(number: f64) -> String {
    round_as_spreadsheet(number).to_string()
}

/// Returns a serial date as a date, a time of day, or both.
fn iso_date(serial: f64, is_1904: bool) -> Option<String> {
    let date =
        DateTimeValue::from_serial(serial, is_1904).or_else(|| DateTimeValue::from_serial(serial + 1.0, is_1904))?;
    Some(iso_text(&date, serial < 1.0))
}

pub(super) fn iso_text(date: &DateTimeValue, is_time_only: bool) -> String {
    let DateTimeValue { year, month, day, hour, minute, second, .. } = date;
    match (hour, minute, second) {
        _ if is_time_only => format!("{hour:02}:{minute:02}:{second:02}"),
        (0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        _ => format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"),
    }
}
