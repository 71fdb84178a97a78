//! awk's scalar values.

use std::rc::Rc;

pub(super) type AwkText = Rc<str>;

#[derive(Debug, Clone, Default)]
pub(super) enum AwkValue {
    #[default]
    Unset,
    Number(f64),
    Text(AwkText),
    /// A string from outside the program, such as a field. It is compared as a number if it looks like one.
    Input(AwkText),
}

impl AwkValue {
    pub fn number(&self) -> f64 {
        match self {
            Self::Unset => 0.0,
            Self::Number(number) => *number,
            Self::Text(text) | Self::Input(text) => leading_number(text).0,
        }
    }

    /// Returns the number if the value is compared as a number, and `None` if it is compared as a string.
    pub fn numeric(&self) -> Option<f64> {
        match self {
            Self::Text(_) => None,
            Self::Input(text) => match leading_number(text) {
                (number, end @ 1..) if text[end..].trim_ascii().is_empty() => Some(number),
                _ => None,
            },
            _ => Some(self.number()),
        }
    }

    pub fn is_true(&self) -> bool {
        self.numeric().map_or_else(|| self.size() > 0, |number| number != 0.0)
    }

    /// Returns the length of a string in bytes, or 0 for any other value.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) | Self::Input(text) => text.len(),
            _ => 0,
        }
    }
}

impl From<bool> for AwkValue {
    fn from(truth: bool) -> Self {
        Self::Number(f64::from(truth))
    }
}

impl From<usize> for AwkValue {
    fn from(count: usize) -> Self {
        Self::Number(count as f64)
    }
}

impl From<&str> for AwkValue {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// Returns the number at the start of `text`, and the offset where it ends. Both are zero if there is no number.
fn leading_number(text: &str) -> (f64, usize) {
    let start = text.len() - text.trim_ascii_start().len();
    let is_part = |byte: &u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
    let max_length = text.bytes().skip(start).take(64).take_while(is_part).count();
    (1..=max_length)
        .rev()
        .find_map(|length| Some((text[start..start + length].parse().ok()?, start + length)))
        .unwrap_or_default()
}
