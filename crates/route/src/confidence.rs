//! Estimates how far a ranking can be trusted.
//!
//! Scores are comparable only within one request. The estimates are therefore logistic models whose inputs are relative
//! to the request's own weight and to the size of the library.
//!
//! docs/benchmarks.md says which requests the weights were fitted on, and how well they do on the others.

use crate::query::TermOrigin;
use crate::rank::{Ranking, UNSEEN_DOCUMENTS, WeightedTerm};

/// Larger libraries are treated as having this size. The weights were not fitted on any larger one, so it is unknown
/// whether the trend continues.
const LARGEST_LIBRARY: f32 = 1_500.0;
/// Beyond this number of words, a longer request is not more likely to need a skill.
const LONG_REQUEST: f32 = 12.0;

/// Two probabilities, each from 0 to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Confidence {
    /// The probability that any document in the library fits the request.
    pub any_fits: f32,
    /// The probability that the best-ranked document is the right one.
    pub first_fits: f32,
}

/// What one document has in common with the request. Both values are logarithms.
struct Overlap {
    /// How much of the request the document contains.
    share: f32,
    /// How much of the request is in the document's title or summary, in units of one rare word.
    in_summary: f32,
}

impl Ranking<'_> {
    /// Estimates the confidence in a ranking. `top` holds the best five matches, or all of them if there are fewer.
    pub fn confidence(&self, top: &[(usize, f32)]) -> Confidence {
        let Some(&(first, best)) = top.first().filter(|(_, score)| *score > 0.0) else { return Confidence::default() };
        let Overlap { share, in_summary } = self.overlap(first);
        let lead = |rank: usize| 1.0 - top.get(rank).map_or(0.0, |(_, score)| score / best);
        let log_size = self.log_size();
        let unknown = self.unknown_share();
        let chinese = f32::from(self.query.is_chinese);
        // A large library shares some word with any short remark, so the larger the library, the more length counts.
        let length = 0.37 * log_size * self.query.words().min(LONG_REQUEST).ln_1p();
        let (any_fits, first_fits) = match self.meaning.as_ref().map(|meaning| meaning[first]) {
            None => (
                -2.2 + 2.73 * share + 0.43 * in_summary - 1.41 * unknown - 0.99 * log_size + length + 0.52 * chinese,
                -6.98 + 3.02 * share + 0.98 * in_summary + 1.98 * lead(1) + 1.37 * lead(4),
            ),
            Some(meaning) => (
                -0.94 + 2.33 * share + 0.25 * in_summary - 1.27 * unknown - 1.14 * log_size
                    + length
                    + 0.34 * chinese
                    + 0.42 * (meaning - 2.0).max(0.0),
                -6.54 + 2.36 * share + 0.84 * in_summary + 2.32 * lead(1) + 2.02 * lead(4) + 0.25 * meaning,
            ),
        };
        Confidence { any_fits: sigmoid(any_fits.max(first_fits)), first_fits: sigmoid(first_fits) }
    }

    /// Returns the probability that one document is right, given its score as a fraction of the best score.
    pub fn chance(&self, document: usize, fraction: f32) -> f32 {
        let Overlap { share, in_summary } = self.overlap(document);
        sigmoid(-8.45 + 2.88 * share + 0.72 * in_summary + 5.48 * fraction - 0.49 * self.log_size())
    }

    /// Returns the total weight of the request's whole words that are in a document's title or summary.
    pub fn summary_weight(&self, document: usize) -> f32 {
        let shared = self.shared(document).into_iter();
        let in_summary = shared
            .filter(|(term, posting)| posting.is_in_title_or_summary() && term.of.source != TermOrigin::Character);
        in_summary.map(|(term, _)| term.weight).sum()
    }

    fn overlap(&self, document: usize) -> Overlap {
        // An English document can match only the translated terms of a Chinese request.
        let only_english = self.query.is_chinese && !self.is_chinese(document);
        let reachable = self.terms.iter().filter(|term| term.of.is_english() || !only_english);
        let length = reachable.map(|term| term.weight.powi(2)).sum::<f32>().sqrt() + 1e-3;
        let score: f32 = self.shared(document).iter().map(|(term, posting)| posting.weight_times(term.weight)).sum();
        Overlap {
            share: (score / length).ln_1p(),
            in_summary: (self.summary_weight(document) / self.index.rarity(0)).ln_1p(),
        }
    }

    /// Returns the share of the request's words that no document contains.
    fn unknown_share(&self) -> f32 {
        let words =
            || self.terms.iter().filter(|term| !matches!(term.of.source, TermOrigin::Character | TermOrigin::Synonym));
        let weight = |term: &WeightedTerm<'_>| term.of.weight;
        words().filter(|term| term.is_unknown()).map(weight).sum::<f32>() / (words().map(weight).sum::<f32>() + 1e-3)
    }

    /// Returns the logarithm of the library's size.
    fn log_size(&self) -> f32 {
        (self.index.positions.len() as f32 + UNSEEN_DOCUMENTS).min(LARGEST_LIBRARY).ln()
    }
}

fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}
