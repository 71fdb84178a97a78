//! Earlier requests as evidence: a request that is like those which led to a document probably wants that one too.
//!
//! Adding such evidence alone would favour whatever was used before. So as a document gathers requests, they take the
//! place of part of its own words, and a document that was never used competes on equal terms.

use rustc_hash::FxHashMap;

use crate::Query;
use crate::rank::Ranking;
use crate::terms::Term;

/// What a word is worth that has always led to one document. It is about what a word of a description is worth.
const WORD: f32 = 6.0;
/// A word is judged as if this many more requests had held it and led elsewhere, so one request proves little.
const DOUBT: f32 = 2.0;
/// The most of a document's own score that its requests replace, and how many of them replace half of that.
const MOST_REPLACED: f32 = 0.8;
const HALF_AT: f32 = 4.0;
/// A much-used document keeps this much of its score for a request that is like none before.
const ALWAYS_KEPT: f32 = 0.7;
/// Below this, the best score by words is too slight to be a scale for the evidence.
const SMALLEST_SCALE: f32 = 10.0;

/// Earlier requests, each labelled with a number for what it led to.
#[derive(Debug, Default)]
pub struct History {
    /// The label of each request, in order.
    labels: Vec<usize>,
    /// The squared length of each request's vector.
    lengths: Vec<f32>,
    /// The requests that hold each term, in order, with its weight there.
    holders: FxHashMap<Term, Vec<(usize, f32)>>,
}

/// How much a request is like those with one label.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Likeness {
    /// What it adds to a score, where the best match of words has 1.
    pub boost: f32,
    /// The cosine to the nearest of them, from 0 to 1.
    pub nearest: f32,
    /// How many there are.
    requests: usize,
}

impl History {
    /// Indexes labelled requests.
    pub fn new<'a>(requests: impl IntoIterator<Item = (usize, &'a str)>) -> Self {
        let mut requests = Vec::from_iter(requests);
        requests.sort_unstable();
        let mut history = Self { lengths: vec![0.0; requests.len()], ..Self::default() };
        for (at, (label, text)) in requests.into_iter().enumerate() {
            history.labels.push(label);
            for term in Query::new(text).terms {
                history.holders.entry(term.term).or_default().push((at, term.weight));
            }
        }
        for holders in history.holders.values() {
            let rarity = rarity(holders.len(), history.labels.len());
            holders.iter().for_each(|&(at, weight)| history.lengths[at] += (weight * rarity).powi(2));
        }
        history
    }
}

/// Judged as if there were more requests, so that it means something among three.
fn rarity(holders: usize, requests: usize) -> f32 {
    ((requests as f32 + 50.0) / (holders as f32 + 1.0)).ln()
}

impl Ranking<'_> {
    /// How like this request is to those of each label.
    pub fn likeness(&self, history: &History) -> FxHashMap<usize, Likeness> {
        let labels = history.labels.chunk_by(|a, b| a == b);
        let mut found: FxHashMap<usize, Likeness> =
            labels.map(|same| (same[0], Likeness { requests: same.len(), ..Likeness::default() })).collect();
        if found.is_empty() {
            return found;
        }
        let mut products = vec![0.0; history.labels.len()];
        let mut length = 0.0;
        let scale = self.words.best.max(SMALLEST_SCALE);
        for term in &self.terms {
            let holders = history.holders.get(&term.of.term).map_or(&[][..], Vec::as_slice);
            let rarity = rarity(holders.len(), history.labels.len());
            length += (term.of.weight * rarity).powi(2);
            holders.iter().for_each(|&(at, weight)| products[at] += term.of.weight * weight * rarity * rarity);
            // A word speaks for a label as far as it has led there and nowhere else.
            for same in holders.chunk_by(|a, b| history.labels[a.0] == history.labels[b.0]) {
                let share = same.len() as f32 / (holders.len() as f32 + DOUBT);
                found.entry(history.labels[same[0].0]).or_default().boost += WORD * term.weight * share / scale;
            }
        }
        for (at, product) in products.into_iter().enumerate().filter(|(_, product)| *product > 0.0) {
            let nearest = &mut found.entry(history.labels[at]).or_default().nearest;
            *nearest = nearest.max(product / (length * history.lengths[at]).sqrt());
        }
        // Nearly the same request again is decisive, so a wrong answer that was corrected once stays corrected.
        found.values_mut().for_each(|likeness| likeness.boost += likeness.nearest.powi(3));
        found
    }

    /// Blends the evidence of a document's earlier requests into its score.
    pub fn blend(&mut self, document: usize, likeness: Likeness) {
        let requests = likeness.requests as f32;
        let kept = 1.0 - MOST_REPLACED * requests / (requests + HALF_AT);
        self.rescore(document, |own| (own * kept + likeness.boost).max(own * ALWAYS_KEPT));
    }
}
