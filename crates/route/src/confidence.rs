//! How far to trust a ranking. Scores compare only within one request, so these are logistic models over measures that
//! are relative to the request's own weight and to the size of the library.
//!
//! docs/benchmarks.md says which requests the weights were fitted on, and how they do on the others.

use crate::Ranking;
use crate::query::Source;
use crate::rank::{UNSEEN_DOCUMENTS, Weighed};

/// No library that the weights were fitted on is larger, so nothing is known of how the trend goes on.
const LARGEST_LIBRARY: f32 = 1_500.0;
/// A request of more words than this is no likelier to need a skill.
const LONG_REQUEST: f32 = 12.0;

/// Two chances, each from 0 to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Confidence {
    /// That the library has a document for the request at all.
    pub any_fits: f32,
    /// That the first is the one.
    pub first_fits: f32,
}

/// What one document has in common with the request. Both are logarithms.
struct Overlap {
    /// How much of the request it holds.
    share: f32,
    /// How much of that is in its title or summary, counted in rare words.
    stated: f32,
}

impl Ranking<'_> {
    /// `top` is the best five, or as many as there are.
    pub fn confidence(&self, top: &[(usize, f32)]) -> Confidence {
        let Some(&(first, best)) = top.first().filter(|(_, score)| *score > 0.0) else { return Confidence::default() };
        let Overlap { share, stated } = self.overlap(first);
        let lead = |rank: usize| 1.0 - top.get(rank).map_or(0.0, |(_, score)| score / best);
        let (size, unknown, chinese) = (self.size(), self.unknown_share(), f32::from(self.query.is_chinese));
        // A large library has some word in common with any short remark, so there a request needs more of them.
        let length = 0.37 * size * self.query.words().min(LONG_REQUEST).ln_1p();
        let (any_fits, first_fits) = match self.meaning.as_ref().map(|meaning| meaning[first]) {
            None => (
                -2.2 + 2.73 * share + 0.43 * stated - 1.41 * unknown - 0.99 * size + length + 0.52 * chinese,
                -6.98 + 3.02 * share + 0.98 * stated + 1.98 * lead(1) + 1.37 * lead(4),
            ),
            Some(meaning) => (
                -0.94 + 2.33 * share + 0.25 * stated - 1.27 * unknown - 1.14 * size
                    + length
                    + 0.34 * chinese
                    + 0.42 * (meaning - 2.0).max(0.0),
                -6.54 + 2.36 * share + 0.84 * stated + 2.32 * lead(1) + 2.02 * lead(4) + 0.25 * meaning,
            ),
        };
        Confidence { any_fits: chance_of(any_fits.max(first_fits)), first_fits: chance_of(first_fits) }
    }

    /// The chance that one document is right, given its score as a fraction of the best.
    pub fn chance(&self, document: usize, fraction: f32) -> f32 {
        let Overlap { share, stated } = self.overlap(document);
        chance_of(-8.45 + 2.88 * share + 0.72 * stated + 5.48 * fraction - 0.49 * self.size())
    }

    /// The weight of the request's whole words that are in a document's title or summary.
    pub fn stated_weight(&self, document: usize) -> f32 {
        let shared = self.shared(document).into_iter();
        let stated = shared.filter(|(term, posting)| posting.is_stated() && term.of.source != Source::Character);
        stated.map(|(term, _)| term.weight).sum()
    }

    fn overlap(&self, document: usize) -> Overlap {
        // An English document can hold only the translation of a Chinese request.
        let only_english = self.query.is_chinese && !self.is_chinese(document);
        let reachable = self.terms.iter().filter(|term| term.of.is_english() || !only_english);
        let length = reachable.map(|term| term.weight.powi(2)).sum::<f32>().sqrt() + 1e-3;
        let score: f32 = self.shared(document).iter().map(|(term, posting)| posting.weight_times(term.weight)).sum();
        Overlap {
            share: (score / length).ln_1p(),
            stated: (self.stated_weight(document) / self.index.rarity(0)).ln_1p(),
        }
    }

    /// The share of the request's words that no document holds.
    fn unknown_share(&self) -> f32 {
        let words = || self.terms.iter().filter(|term| !matches!(term.of.source, Source::Character | Source::Synonym));
        let weight = |term: &Weighed<'_>| term.of.weight;
        words().filter(|term| term.is_unknown()).map(weight).sum::<f32>() / (words().map(weight).sum::<f32>() + 1e-3)
    }

    /// The logarithm of the library's size.
    fn size(&self) -> f32 {
        (self.index.positions.len() as f32 + UNSEEN_DOCUMENTS).min(LARGEST_LIBRARY).ln()
    }
}

fn chance_of(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}
