//! awk's values and arrays.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::format::format_number;

pub(super) type Text = Rc<str>;

#[derive(Debug, Clone, Default)]
pub(super) enum Value {
    #[default]
    Unset,
    Number(f64),
    Text(Text),
    /// Text from outside the program, which compares as a number if it looks like one.
    Input(Text),
}

impl Value {
    pub fn number(&self) -> f64 {
        match self {
            Self::Unset => 0.0,
            Self::Number(number) => *number,
            Self::Text(text) | Self::Input(text) => leading_number(text).0,
        }
    }

    /// `format` is for numbers that are not whole.
    pub fn text(&self, format: &str) -> Text {
        match self {
            Self::Unset => "".into(),
            Self::Text(text) | Self::Input(text) => text.clone(),
            Self::Number(number) if number.fract() == 0.0 => format!("{:.0}", number + 0.0).into(),
            Self::Number(number) => format_number(format, *number).unwrap_or_else(|_| number.to_string()).into(),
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

    pub fn compare(&self, other: &Self, format: &str, ignores_case: bool) -> Ordering {
        match self.numeric().zip(other.numeric()) {
            Some((a, b)) => a.partial_cmp(&b).unwrap_or_else(|| a.total_cmp(&b)),
            None if ignores_case => self.text(format).to_lowercase().cmp(&other.text(format).to_lowercase()),
            None => self.text(format).cmp(&other.text(format)),
        }
    }

    /// Numbers before text: an order for sorting, which `compare` is not.
    pub fn rank(&self, other: &Self) -> Ordering {
        match (self.numeric(), other.numeric()) {
            (Some(a), Some(b)) => a.total_cmp(&b),
            (None, None) => self.text("%g").cmp(&other.text("%g")),
            (a, b) => b.is_some().cmp(&a.is_some()),
        }
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) | Self::Input(text) => text.len(),
            _ => 0,
        }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Number(f64::from(truth))
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Number(count as f64)
    }
}

impl From<&str> for Value {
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

/// Arrays are passed by reference.
pub(super) type Shared = Rc<RefCell<Array>>;

pub(super) struct Array {
    /// Each element with the order of its arrival.
    elements: FxHashMap<Text, (usize, Value)>,
    arrivals: usize,
    /// The bytes that all of a program's arrays hold.
    held: Rc<Cell<usize>>,
}

impl Array {
    pub fn shared(held: &Rc<Cell<usize>>) -> Shared {
        Rc::new(RefCell::new(Self { elements: FxHashMap::default(), arrivals: 0, held: held.clone() }))
    }

    pub fn len(&self) -> usize {
        self.elements.len()
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.elements.get(key).map(|(_, value)| value)
    }

    pub fn set(&mut self, key: Text, value: Value) {
        let arrival = self.remove(&key).unwrap_or(self.arrivals);
        self.arrivals += 1;
        self.held.set(self.held.get() + cost(&key, &value));
        self.elements.insert(key, (arrival, value));
    }

    /// Returns the element's order of arrival.
    pub fn remove(&mut self, key: &str) -> Option<usize> {
        let (arrival, value) = self.elements.remove(key)?;
        self.held.set(self.held.get() - cost(key, &value));
        Some(arrival)
    }

    /// Replaces the content with `values`, numbered from 1. Returns how many there are.
    pub fn fill(&mut self, values: impl IntoIterator<Item = Value>) -> usize {
        let freed: usize = self.elements.drain().map(|(key, (_, value))| cost(&key, &value)).sum();
        self.held.set(self.held.get() - freed);
        for (index, value) in values.into_iter().enumerate() {
            self.set((index + 1).to_string().into(), value);
        }
        self.len()
    }

    /// Whole-number keys in rising order, as gawk gives them, then the others as they arrived.
    pub fn entries(&self) -> Vec<(Text, Value)> {
        let mut entries: Vec<_> = self.elements.iter().collect();
        entries.sort_by_cached_key(|(key, (arrival, _))| (key.parse::<u32>().map_or(u64::MAX, u64::from), *arrival));
        entries.into_iter().map(|(key, (_, value))| (key.clone(), value.clone())).collect()
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        self.fill([]);
    }
}

fn cost(key: &str, value: &Value) -> usize {
    96 + key.len() + value.size()
}
