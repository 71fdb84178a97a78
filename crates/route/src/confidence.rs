//! How far to trust a ranking. Scores compare only within one query, so these are logistic models over measures that
//! are relative to the request's own weight and to the size of the library.
//!
//! They were fitted on four routing sets and on samples of 2, 8 and 30 of their skills; docs/benchmarks.md names them.

use crate::Ranking;
use crate::rank::UNSEEN_DOCUMENTS;

/// Two chances, each from 0 to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Confidence {
    /// That the library has a document for the request at all.
    pub any_fits: f32,
    /// That the first is the one.
    pub first_fits: f32,
}

impl Ranking<'_> {
    /// `top` is the best five, or as many as there are.
    pub fn confidence(&self, top: &[(usize, f32)]) -> Confidence {
        let Some(&(first, best)) = top.first().filter(|(_, score)| *score > 0.0) else { return Confidence::default() };
        let length = |only_english: bool| {
            self.terms
                .iter()
                .filter(|term| term.of.is_english || !only_english)
                .map(|term| term.weight.powi(2))
                .sum::<f32>()
                .sqrt()
                + 1e-3
        };
        let (size, rarest) = (self.index.positions.len() as f32 + UNSEEN_DOCUMENTS, self.index.rarity(0));
        let score: f32 = self.shared(first).iter().map(|(term, posting)| posting.weight_times(term.weight)).sum();
        // How much matched, counted in rare words.
        let (evidence, most_evidence) = ((score / rarest).ln_1p(), (self.words.best / rarest).ln_1p());
        // How much of the request that is. An English document can hold only its translation.
        let share = (score / length(self.query.is_chinese && !self.is_chinese(first))).ln_1p();
        // How much the request sounds like the library as a whole.
        let topicality = ((self.words.sum / size / length(false)).min(3.0) + 0.05).ln();
        let lead = |rank: usize| 1.0 - top.get(rank).map_or(0.0, |(_, score)| score / best);
        // No set is larger, so nothing is known of how the trend goes on.
        let size = size.min(1_500.0).ln();

        let any_fits = -0.8 + 0.75 * most_evidence + 0.6 * share + 1.75 * topicality + 0.26 * size;
        let first_fits = match &self.meaning {
            None => -7.5 + 0.33 * evidence + 2.3 * share + 2.56 * lead(1) + 2.0 * lead(4) + 0.37 * size,
            Some(meaning) => {
                -6.4 - 0.5 * evidence + 3.27 * share + 2.43 * lead(1) + 1.92 * lead(4) + 0.39 * meaning[first]
            }
        };
        let any_fits = any_fits + self.meaning.as_ref().map_or(0.0, |meaning| 0.5 * (meaning[first] - 2.0).max(0.0));
        let [any_fits, first_fits] = [any_fits.max(first_fits), first_fits].map(|odds| 1.0 / (1.0 + (-odds).exp()));
        Confidence { any_fits, first_fits }
    }
}
