//! Compares and orders awk's values.

use std::cmp::Ordering;

use super::value::AwkValue;

impl AwkValue {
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
}
