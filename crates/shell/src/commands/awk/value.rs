//! awk's values and arrays.

use std::rc::Rc;

pub(super) type AwkText = Rc<str>;

#[derive(Debug, Clone, Default)]
pub(super) enum AwkValue {
    #[default]
    Unset,
    Number(f64),
    Text(AwkText),
    /// Text from outside the program, which compares as a number if it looks like one.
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

    /// The number, if the value compares as one.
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

    /// In bytes.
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

/// The number that `text` starts with, and where it ends; zeros if there is none.
fn leading_number(text: &str) -> (f64, usize) {
    let start = text.len() - text.trim_ascii_start().len();
    let is_part = |byte: &u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
    let most = text.bytes().skip(start).take(64).take_while(is_part).count();
    (1..=most)
        .rev()
        .find_map(|length| Some((text[start..start + length].parse().ok()?, start + length)))
        .unwrap_or_default()
}
