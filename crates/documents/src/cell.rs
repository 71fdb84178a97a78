//! Reads table cells as numbers, in the ways that people write them.

use std::sync::LazyLock;

use regex::Regex;

/// The placeholders that people write in a cell that has no value.
const BLANKS: [&str; 10] = ["", "-", "--", "—", "——", "–", "－", "/", "N/A", "n/a"];
/// The most digits in a number. A longer run of digits is an identifier, and would lose digits as an `f64`.
const MAX_DIGITS: usize = 15;
/// The distance between the code points of a full-width character and its ASCII equivalent.
const FULL_WIDTH_OFFSET: u32 = 0xFEE0;
/// The Chinese words that multiply a number. A word comes before any other word that it ends with.
const MULTIPLIERS: [(&str, f64); 9] = [
    ("万亿", 1e12),
    ("千万", 1e7),
    ("百万", 1e6),
    ("十万", 1e5),
    ("亿", 1e8),
    ("億", 1e8),
    ("万", 1e4),
    ("萬", 1e4),
    ("千", 1e3),
];
/// What a spreadsheet shows in a cell whose formula failed.
const ERRORS: [&str; 10] =
    ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!", "#ERROR!"];

/// Matches an amount. Some accounting programs write the minus sign after the number.
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    let multipliers = MULTIPLIERS.map(|(word, _)| word).join("|");
    let digits = r"-?[0-9.,' \u{a0}\u{202f}]*[0-9](?:[eE][-+]?[0-9]{1,2})?";
    let pattern = format!(
        r"^(?<sign>[-+−(]?)(?<currency>[¥￥$€£]?) ?(?<digits>{digits}) ?(?<times>{multipliers})?(?<unit>%|％|‰|元|€)?(?<end>[-)]?)$"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

/// How the numbers in one column are written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum NumberFormat {
    /// The column holds codes such as `007`, so none of its cells is a number.
    Codes,
    /// Numbers have a decimal point, as in `1,234.5`.
    #[default]
    DecimalPoint,
    /// Numbers have a decimal comma, as in `1.234,5`.
    DecimalComma,
}

impl NumberFormat {
    /// Returns the format of a column with these cells.
    ///
    /// A cell such as `1,234` is valid with either decimal mark. The result is `default` unless some cell is valid in
    /// only one format.
    pub fn detect<'a>(cells: impl Iterator<Item = &'a str>, default: Self) -> Self {
        let mut only_point = false;
        let mut only_comma = false;
        for cell in cells {
            if cell.bytes().all(|b| b.is_ascii_digit())
                && (cell.len() > MAX_DIGITS || cell.len() > 1 && cell.starts_with('0'))
            {
                return Self::Codes;
            }
            if cell.contains(['.', ',']) {
                let point = Self::DecimalPoint.parse(cell).is_some();
                let comma = Self::DecimalComma.parse(cell).is_some();
                only_point |= point && !comma;
                only_comma |= comma && !point;
            }
        }
        match (only_point, only_comma) {
            (true, _) => Self::DecimalPoint,
            (false, true) => Self::DecimalComma,
            (false, false) => default,
        }
    }

    /// Returns the cell's value if it is a number in this format. A currency sign or `%` is ignored, `1.5万` is 15000,
    /// and parentheses or a minus sign at the end mean a negative number, as in accounting.
    pub fn parse(self, cell: &str) -> Option<f64> {
        let (point, group) = match self {
            Self::Codes => return None,
            Self::DecimalPoint => ('.', ','),
            Self::DecimalComma => (',', '.'),
        };
        if let Ok(whole) = cell.parse::<i32>() {
            return Some(whole.into());
        }
        if self == Self::DecimalPoint && cell.bytes().all(|b| b.is_ascii_digit() || b == b'.') {
            return cell.parse().ok().filter(|_| !cell.ends_with('.'));
        }
        if cell.contains(|c| ('０'..='９').contains(&c)) {
            let to_ascii = |c: char| {
                char::from_u32(u32::from(c).wrapping_sub(FULL_WIDTH_OFFSET)).filter(char::is_ascii_graphic).unwrap_or(c)
            };
            return self.parse(&String::from_iter(cell.chars().map(to_ascii)));
        }
        let found = AMOUNT.captures(cell)?;
        let [sign, digits, times, end] =
            ["sign", "digits", "times", "end"].map(|name| found.name(name).map_or("", |part| part.as_str()));
        let (whole, fraction) = digits.split_once(point).unwrap_or((digits, "0"));
        let groups: Vec<&str> = whole.split([group, '\'', ' ', '\u{a0}', '\u{202f}']).collect();
        let is_first_group_valid =
            (1..=3).contains(&groups[0].trim_start_matches('-').len()) && !groups[0].starts_with('0');
        let is_grouped = groups.len() == 1 || is_first_group_valid && groups[1..].iter().all(|group| group.len() == 3);
        let plain = if digits.contains(point) { format!("{}.{fraction}", groups.concat()) } else { groups.concat() };
        let mut magnitude: f64 = plain.parse().ok()?;
        if let Some((_, factor)) = MULTIPLIERS.iter().find(|(word, _)| *word == times) {
            magnitude = round_as_spreadsheet(magnitude * factor);
        }
        match (sign, end) {
            _ if !is_grouped => None,
            ("" | "+", "") => Some(magnitude),
            ("-" | "−", "") | ("(", ")") | ("", "-") => Some(-magnitude),
            _ => None,
        }
    }
}

/// Rounds to 15 significant digits, as a spreadsheet does when it shows 0.1 + 0.2 as 0.3.
pub fn round_as_spreadsheet(number: f64) -> f64 {
    format!("{number:.14e}").parse().unwrap_or(number)
}

/// Returns true if the cell is a number with either decimal mark.
pub(crate) fn is_number(cell: &str) -> bool {
    cell.contains(char::is_numeric)
        && [NumberFormat::DecimalPoint, NumberFormat::DecimalComma].iter().any(|format| format.parse(cell).is_some())
}

/// Returns true if the cell holds the error of a formula, such as `#DIV/0!`.
pub fn is_error(cell: &str) -> bool {
    ERRORS.contains(&cell)
}

/// Returns true if the cell is empty or holds a placeholder for a missing value, such as `-` or `N/A`.
pub fn is_blank(cell: &str) -> bool {
    BLANKS.contains(&cell)
}

/// Returns the currency sign or `%` in an amount, which [`NumberFormat::parse`] ignores.
pub fn unit_of(cell: &str) -> Option<&str> {
    if cell.bytes().all(|b| b.is_ascii_digit() || b",.-".contains(&b)) {
        return None;
    }
    let found = AMOUNT.captures(cell)?;
    let parts = ["currency", "unit"].into_iter().filter_map(|name| found.name(name));
    let unit = parts.map(|part| part.as_str()).find(|unit| !unit.is_empty())?;
    Some(if unit == "％" { "%" } else { unit })
}
