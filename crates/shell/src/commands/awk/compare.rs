//! Compares and orders awk's values.

use std::cmp::Ordering;

use super::value::AwkValue;

impl AwkValue {
    /// Compares as awk's operators do: as numbers if both values are numeric, and as strings otherwise.
    pub fn compare(&self, other: &Self, format: &str, ignores_case: bool) -> Ordering {
        match self.numeric().zip(other.numeric()) {
            Some((a, b)) => a.partial_cmp(&b).unwrap_or_else(|| a.total_cmp(&b)),
            None if ignores_case => self.text(format).to_lowercase().cmp(&other.text(format).to_lowercase()),
            None => self.text(format).cmp(&other.text(format)),
        }
    }

    /// Orders numbers before strings. Sorting needs a total order, and `compare` is not one.
    pub fn sort_order(&self, other: &Self) -> Ordering {
        match (self.numeric(), other.numeric()) {
            (Some(a), Some(b)) => a.total_cmp(&b),
            (None, None) => self.text("%g").cmp(&other.text("%g")),
            (a, b) => b.is_some().cmp(&a.is_some()),
        }
    }
}
