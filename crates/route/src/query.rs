//! A request's terms.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::Document;
use crate::terms::{Term, each_term, fold, is_ideograph};

/// A request, analysed.
#[derive(Debug, Clone)]
pub struct Query {
    folded: String,
    /// Every term in order, with where it stands in `folded`.
    places: Vec<(Term, Range<usize>)>,
    /// Each distinct term, weighing `1 + ln(count)`.
    pub(crate) weights: Vec<(Term, f32)>,
}

impl Query {
    /// Analyses a request in any mix of English and Chinese.
    pub fn new(text: &str) -> Self {
        let (folded, mut places) = (fold(text), Vec::new());
        let mut counts = FxHashMap::<Term, f32>::default();
        each_term(&folded, |term, range| {
            places.push((term, range));
            *counts.entry(term).or_default() += 1.0;
        });
        let weights = counts.into_iter().map(|(term, count)| (term, 1.0 + count.ln())).collect();
        Self { folded, places, weights }
    }

    /// Whether the request holds this [folded](crate::fold) phrase, and not merely as part of a longer word.
    pub fn contains(&self, phrase: &str) -> bool {
        let in_word = |character: Option<char>| character.is_some_and(|c| c.is_alphanumeric() && !is_ideograph(c));
        self.folded.match_indices(phrase).any(|(at, _)| {
            let after = &self.folded[at + phrase.len()..];
            let after = after.strip_prefix('s').unwrap_or(after);
            let joined_before = in_word(self.folded[..at].chars().next_back()) && in_word(phrase.chars().next());
            let joined_after = in_word(after.chars().next()) && in_word(phrase.chars().next_back());
            !phrase.is_empty() && !joined_before && !joined_after
        })
    }

    /// The request's words that the document holds: those in its title, its summary, and only its body.
    pub fn shared_words(&self, document: &Document) -> [Vec<&str>; 3] {
        let mut ranges: [Vec<Range<usize>>; 3] = Default::default();
        // Overlapping pairs join into a phrase, which takes in the single characters inside it.
        let is_single = |range: &Range<usize>| self.folded[range.clone()].chars().nth(1).is_none();
        let (singles, longer): (Vec<_>, Vec<_>) = self.places.iter().partition(|(_, range)| is_single(range));
        let has_longer = longer.iter().any(|(term, _)| document.field_of(*term).is_some());
        for (term, range) in if has_longer { longer } else { singles } {
            let Some(field) = document.field_of(*term) else { continue };
            match ranges[field].last_mut() {
                Some(last) if range.start < last.end => last.end = range.end,
                _ => ranges[field].push(range.clone()),
            }
        }
        ranges.map(|ranges| {
            let mut seen = std::collections::HashSet::new();
            ranges.into_iter().map(|range| &self.folded[range]).filter(|word| seen.insert(*word)).collect()
        })
    }
}
