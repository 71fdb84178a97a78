//! Reads table cells as numbers, in the ways that people write them.

use std::sync::LazyLock;

use regex::Regex;

/// The placeholders that people write in a cell that has no value.
const BLANKS: [&str; 10] = ["", "-", "--", "—", "——", "–", "－", "/", "N/A", "n/a"];
/// The most digits in a number. A longer run of digits is an identifier, and would lose digits as an `f64`.
const MAX_DIGITS: usize = 15;
/// The distance between the code points of a full-width character and its ASCII equivalent.
const FULL_WIDTH_OFFSET: u32 = 0xFEE0;

/// Matches an amount. The groups are the sign or `(`, the currency sign, the digits, the unit, and `)`.
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([-+−(]?)([¥￥$€£]?) ?(-?[0-9.,' \u{a0}\u{202f}]*[0-9](?:[eE][-+]?[0-9]{1,2})?) ?(%|元|€)?(\)?)$")
        .expect("the pattern is valid")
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

    /// Returns the cell's value if it is a number in this format. A currency sign or `%` is ignored, and parentheses
    /// mean a negative number, as in accounting.
    pub fn parse(self, cell: &str) -> Option<f64> {
        let (point, group) = match self {
            Self::Codes => return None,
            Self::DecimalPoint => ('.', ','),
            Self::DecimalComma => (',', '.'),
        };
        if let Ok(whole) = cell.parse::<i32>() {
            return Some(whole.into());
        }
        if cell.contains(|c| ('０'..='９').contains(&c)) {
            let to_ascii = |c: char| {
                char::from_u32(u32::from(c).wrapping_sub(FULL_WIDTH_OFFSET)).filter(char::is_ascii_graphic).unwrap_or(c)
            };
            return self.parse(&String::from_iter(cell.chars().map(to_ascii)));
        }
        let found = AMOUNT.captures(cell)?;
        let [sign, digits, closing] = [1, 3, 5].map(|at| found.get(at).map_or("", |part| part.as_str()));
        let (whole, fraction) = digits.split_once(point).unwrap_or((digits, "0"));
        let groups: Vec<&str> = whole.split([group, '\'', ' ', '\u{a0}', '\u{202f}']).collect();
        let is_first_group_valid =
            (1..=3).contains(&groups[0].trim_start_matches('-').len()) && !groups[0].starts_with('0');
        let is_grouped = groups.len() == 1 || is_first_group_valid && groups[1..].iter().all(|group| group.len() == 3);
        let plain = if digits.contains(point) { format!("{}.{fraction}", groups.concat()) } else { groups.concat() };
        let magnitude: f64 = plain.parse().ok()?;
        let is_balanced = (sign == "(") == (closing == ")");
        if !is_grouped || !is_balanced {
            return None;
        }
        Some(if matches!(sign, "" | "+") { magnitude } else { -magnitude })
    }
}

/// Returns true if the cell is empty or holds a placeholder for a missing value, such as `-` or `N/A`.
pub fn is_blank(cell: &str) -> bool {
    BLANKS.contains(&cell)
}

/// Returns the currency sign or `%` in an amount, which [`NumberFormat::parse`] ignores.
pub fn unit_of(cell: &str) -> Option<&str> {
    let found = AMOUNT.captures(cell)?;
    [2, 4].into_iter().filter_map(|at| found.get(at)).map(|part| part.as_str()).find(|unit| !unit.is_empty())
}
