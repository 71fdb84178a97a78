//! A compact embedding vector, and cosine similarity.

use std::sync::Arc;

/// An embedding, quantised to one byte per dimension. Only its direction is meaningful.
#[derive(Debug, Clone, PartialEq)]
pub struct Vector {
    pub(crate) quantised: Arc<[i8]>,
    length: f32,
}

impl Vector {
    pub(crate) fn new(values: &[f32]) -> Self {
        let largest = values.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        Self::from_quantised(values.iter().map(|value| (value / largest * 127.0).round() as i8).collect())
    }

    pub(crate) fn from_quantised(quantised: Arc<[i8]>) -> Self {
        Self { length: (dot(&quantised, &quantised) as f32).sqrt(), quantised }
    }

    /// Returns the cosine similarity. It is NaN if the dimensions differ, as they may between different models.
    pub fn cosine(&self, other: &Self) -> f32 {
        if self.quantised.len() == other.quantised.len() {
            dot(&self.quantised, &other.quantised) as f32 / (self.length * other.length)
        } else {
            f32::NAN
        }
    }
}

fn dot(a: &[i8], b: &[i8]) -> i32 {
    a.iter().zip(b).map(|(a, b)| i32::from(i16::from(*a) * i16::from(*b))).sum()
}
