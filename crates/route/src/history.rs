//! Uses earlier requests as evidence. A request that resembles those that led to a document probably needs the same
//! document.
//!
//! Simply adding this evidence would favour every document that was used before. Instead, as a document collects
//! requests, their evidence replaces part of the score from its own words. A document that was never used then competes
//! on equal terms.

use rustc_hash::FxHashMap;

use crate::query::AnalysedQuery;
use crate::rank::Ranking;
use crate::terms::Term;

/// The weight of a word that has always led to the same document. It is about the weight of a word in a description.
const WORD_WEIGHT: f32 = 6.0;
/// Each word is scored as if this many more requests had contained it and led elsewhere, so one request proves little.
const SMOOTHING: f32 = 2.0;
/// The largest share of a document's own score that its earlier requests can replace.
const MAX_REPLACED_SHARE: f32 = 0.8;
/// The number of earlier requests at which half of [`MAX_REPLACED_SHARE`] is replaced.
const HALF_REPLACED_AT: f32 = 4.0;
/// A document keeps at least this share of its own score, even if it is often used and the request is unlike any
/// before.
const MIN_KEPT_SHARE: f32 = 0.7;
/// Evidence is divided by the best word score, but by no less than this. A lower score is too weak to serve as a scale.
const MIN_SCALE: f32 = 10.0;

/// An index of earlier requests. Each has a numeric label that identifies the document that it led to.
#[derive(Debug, Default)]
pub struct RequestHistory {
    /// The label of each request, in ascending order.
    labels: Vec<usize>,
    /// The squared length of each request's vector.
    lengths: Vec<f32>,
    /// For each term, the requests that contain it, in ascending order, with the term's weight in each.
    occurrences: FxHashMap<Term, Vec<(usize, f32)>>,
}

/// How closely a request resembles the earlier requests that have one label.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct HistoryMatch {
    /// The amount to add to the document's score, on a scale where the best word match scores 1.
    pub boost: f32,
    /// The cosine similarity to the nearest of those requests, from 0 to 1.
    pub nearest: f32,
    /// The number of those requests.
    requests: usize,
}

impl RequestHistory {
    /// Indexes labelled requests.
    pub fn new<'a>(requests: impl IntoIterator<Item = (usize, &'a str)>) -> Self {
        let mut requests = Vec::from_iter(requests);
        requests.sort_unstable();
        let mut history = Self { lengths: vec![0.0; requests.len()], ..Self::default() };
        for (at, (label, text)) in requests.into_iter().enumerate() {
            history.labels.push(label);
            for term in AnalysedQuery::new(text).terms {
                history.occurrences.entry(term.term).or_default().push((at, term.weight));
            }
        }
        for occurrences in history.occurrences.values() {
            let rarity = rarity(occurrences.len(), history.labels.len());
            occurrences.iter().for_each(|&(at, weight)| history.lengths[at] += (weight * rarity).powi(2));
        }
        history
    }
}

/// Returns a term's inverse document frequency. The total is padded, so the result is useful even with three requests.
fn rarity(occurrences: usize, requests: usize) -> f32 {
    ((requests as f32 + 50.0) / (occurrences as f32 + 1.0)).ln()
}

impl Ranking<'_> {
    /// Compares this request with the earlier ones, and returns the result for each label.
    pub fn compare_with(&self, history: &RequestHistory) -> FxHashMap<usize, HistoryMatch> {
        let labels = history.labels.chunk_by(|a, b| a == b);
        let mut found: FxHashMap<usize, HistoryMatch> =
            labels.map(|same| (same[0], HistoryMatch { requests: same.len(), ..HistoryMatch::default() })).collect();
        if found.is_empty() {
            return found;
        }
        let mut products = vec![0.0; history.labels.len()];
        let mut length = 0.0;
        let scale = self.words.best.max(MIN_SCALE);
        for term in &self.terms {
            let occurrences = history.occurrences.get(&term.of.term).map_or(&[][..], Vec::as_slice);
            let rarity = rarity(occurrences.len(), history.labels.len());
            length += (term.of.weight * rarity).powi(2);
            occurrences.iter().for_each(|&(at, weight)| products[at] += term.of.weight * weight * rarity * rarity);
            // A word supports a label in proportion to how often it has led to that label and not to others.
            for same in occurrences.chunk_by(|a, b| history.labels[a.0] == history.labels[b.0]) {
                let share = same.len() as f32 / (occurrences.len() as f32 + SMOOTHING);
                found.entry(history.labels[same[0].0]).or_default().boost += WORD_WEIGHT * term.weight * share / scale;
            }
        }
        for (at, product) in products.into_iter().enumerate().filter(|(_, product)| *product > 0.0) {
            let nearest = &mut found.entry(history.labels[at]).or_default().nearest;
            *nearest = nearest.max(product / (length * history.lengths[at]).sqrt());
        }
        // A nearly identical request is decisive, so a wrong answer that was corrected once stays corrected.
        found.values_mut().for_each(|history_match| history_match.boost += history_match.nearest.powi(3));
        found
    }

    /// Blends the evidence of a document's earlier requests into its score.
    pub fn blend(&mut self, document: usize, history_match: HistoryMatch) {
        let requests = history_match.requests as f32;
        let kept = 1.0 - MAX_REPLACED_SHARE * requests / (requests + HALF_REPLACED_AT);
        self.rescore(document, |own| (own * kept + history_match.boost).max(own * MIN_KEPT_SHARE));
    }
}
