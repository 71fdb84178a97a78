//! Typing a column: which of its cells are numbers, as people write them.

use std::sync::LazyLock;

use regex::Regex;

/// What people put where there is no value.
const BLANKS: [&str; 10] = ["", "-", "--", "—", "——", "–", "－", "/", "N/A", "n/a"];
/// A longer run of digits is an identifier, and would not survive as a number.
const MAX_DIGITS: usize = 15;
/// How far a full-width character is from its ASCII one.
const FULL_WIDTH: u32 = 0xFEE0;

static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([-+−(]?)([¥￥$€£]?) ?(-?[0-9.,' \u{a0}\u{202f}]*[0-9](?:[eE][-+]?[0-9]{1,2})?) ?(%|元|€)?(\)?)$")
        .expect("the pattern is valid")
});

/// How one column's cells are read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Reading {
    /// It holds codes such as `007`, so nothing in it is a number.
    Codes,
    /// `1,234.5`
    #[default]
    Point,
    /// `1.234,5`
    Comma,
}

impl Reading {
    /// `1,234` alone could be either, and is read as `self` unless some cell can be only the other.
    pub fn of<'a>(self, cells: impl Iterator<Item = &'a str>) -> Self {
        let (mut only_point, mut only_comma) = (false, false);
        for cell in cells {
            if cell.bytes().all(|b| b.is_ascii_digit())
                && (cell.len() > MAX_DIGITS || cell.len() > 1 && cell.starts_with('0'))
            {
                return Self::Codes;
            }
            if cell.contains(['.', ',']) {
                let (point, comma) = (Self::Point.number(cell).is_some(), Self::Comma.number(cell).is_some());
                (only_point, only_comma) = (only_point || point && !comma, only_comma || comma && !point);
            }
        }
        match (only_point, only_comma) {
            (true, _) => Self::Point,
            (false, true) => Self::Comma,
            (false, false) => self,
        }
    }

    /// A currency sign or `%` is dropped, and an accountant's parentheses are a minus.
    pub fn number(self, cell: &str) -> Option<f64> {
        let (point, group) = match self {
            Self::Codes => return None,
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        };
        if let Ok(whole) = cell.parse::<i32>() {
            return Some(whole.into());
        }
        if cell.contains(|c| ('０'..='９').contains(&c)) {
            let narrow = |c: char| {
                char::from_u32(u32::from(c).wrapping_sub(FULL_WIDTH)).filter(char::is_ascii_graphic).unwrap_or(c)
            };
            return self.number(&String::from_iter(cell.chars().map(narrow)));
        }
        let found = AMOUNT.captures(cell)?;
        let [sign, digits, closing] = [1, 3, 5].map(|at| found.get(at).map_or("", |part| part.as_str()));
        let (whole, fraction) = digits.split_once(point).unwrap_or((digits, "0"));
        let groups: Vec<&str> = whole.split([group, '\'', ' ', '\u{a0}', '\u{202f}']).collect();
        let leads_well = (1..=3).contains(&groups[0].trim_start_matches('-').len()) && !groups[0].starts_with('0');
        let is_grouped = groups.len() == 1 || leads_well && groups[1..].iter().all(|group| group.len() == 3);
        let size: f64 =
            if digits.contains(point) { format!("{}.{fraction}", groups.concat()) } else { groups.concat() }
                .parse()
                .ok()?;
        (is_grouped && (sign == "(") == (closing == ")")).then_some(if matches!(sign, "" | "+") { size } else { -size })
    }
}

/// Returns true if the cell is empty or holds a placeholder for a missing value, such as `-` or `N/A`.
pub fn is_blank(cell: &str) -> bool {
    BLANKS.contains(&cell)
}

/// The currency sign or `%` that a number lost.
pub fn unit(cell: &str) -> Option<&str> {
    let found = AMOUNT.captures(cell)?;
    [2, 4].into_iter().filter_map(|at| found.get(at)).map(|part| part.as_str()).find(|unit| !unit.is_empty())
}
