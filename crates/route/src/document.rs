//! One document's terms, counted by field.

use rustc_hash::FxHashMap;

use crate::terms::{Term, each_term, fold, is_ideograph};

/// Title, summary, body.
pub(crate) type ByField<T> = [T; 3];

/// A document analysed once, ready for any number of indexes.
#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    /// Sorted by term.
    pub(crate) counts: Box<[(Term, ByField<u16>)]>,
    pub(crate) lengths: ByField<f32>,
    pub(crate) is_chinese: bool,
}

impl Document {
    /// The title counts most and the body least.
    pub fn new(title: &str, summary: &str, body: &str) -> Self {
        let (mut counts, mut lengths) = (FxHashMap::<Term, ByField<u16>>::default(), [0.0; 3]);
        for (field, text) in [title, summary, body].into_iter().enumerate() {
            each_term(&fold(text), |term, _| {
                let count = &mut counts.entry(term).or_default()[field];
                *count = count.saturating_add(1);
                lengths[field] += 1.0;
            });
        }
        let mut counts: Box<[_]> = counts.into_iter().collect();
        counts.sort_unstable_by_key(|&(term, _)| term);
        // An ideograph says about as much as four letters.
        let ideographs = summary.chars().filter(|&character| is_ideograph(character)).count();
        let is_chinese = ideographs * 4 > summary.chars().filter(char::is_ascii_alphabetic).count();
        Self { counts, lengths, is_chinese }
    }

    /// The first field that holds the term.
    pub(crate) fn field_of(&self, term: Term) -> Option<usize> {
        let at = self.counts.binary_search_by_key(&term, |&(term, _)| term).ok()?;
        self.counts[at].1.iter().position(|&count| count > 0)
    }
}
