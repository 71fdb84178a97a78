//! Scoring a query against an index.

use crate::index::{ByScorer, idf};
use crate::{Index, Query};

/// A language needs this many documents before its scores have a distribution of their own.
const MIN_GROUP: usize = 20;

/// Every document's score for one query.
#[derive(Debug, Clone)]
pub struct Ranking {
    scores: Vec<f32>,
    coverage: Vec<f32>,
}

impl Index {
    /// Scores every document.
    pub fn rank(&self, query: &Query) -> Ranking {
        let mut sums: Vec<ByScorer> = vec![[0.0; 3]; self.is_chinese.len()];
        let mut query_mass = 0.0;
        for (term, weight) in &query.weights {
            let Some(entry) = self.terms.get(term) else {
                query_mass += weight * idf(sums.len() as f32, 1, 1)[2];
                continue;
            };
            query_mass += weight * entry.idf[2];
            for (document, weights) in &self.postings[entry.start..][..entry.documents as usize] {
                let sum = &mut sums[*document as usize];
                (0..3).for_each(|scorer| sum[scorer] += weight * entry.idf[scorer] * weights[scorer]);
            }
        }
        let best: ByScorer =
            std::array::from_fn(|scorer| sums.iter().map(|sum| sum[scorer]).fold(f32::EPSILON, f32::max));
        let blended: Vec<f32> = sums.iter().map(|sum| sum.iter().zip(best).map(|(s, best)| s / best).sum()).collect();
        let coverage = sums.iter().map(|sum| sum[2] / f32::max(query_mass, f32::EPSILON)).collect();
        Ranking { scores: self.level_languages(&blended), coverage }
    }

    /// The mean of two z-scores, among all documents and among those of the same language, scaled to end at 1.
    /// A Chinese request shares some character with every Chinese document, which would drown the English ones.
    fn level_languages(&self, scores: &[f32]) -> Vec<f32> {
        let all = Spread::of(scores.iter().copied());
        let groups = [false, true].map(|chinese| {
            Spread::of(scores.iter().zip(&self.is_chinese).filter(|(_, is)| **is == chinese).map(|(score, _)| *score))
        });
        let groups = if groups.iter().all(|group| group.count >= MIN_GROUP) { groups } else { [all; 2] };
        let level = |score: f32, chinese: bool| all.z(score) + groups[usize::from(chinese)].z(score);
        let floor = level(0.0, false).min(level(0.0, true));
        let lifted =
            scores.iter().zip(&self.is_chinese).map(|(&s, &is)| if s > 0.0 { level(s, is) - floor } else { 0.0 });
        let mut lifted: Vec<f32> = lifted.collect();
        let best = lifted.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        lifted.iter_mut().for_each(|score| *score /= best);
        lifted
    }
}

impl Ranking {
    /// Adds to a document's score, on a scale where the best match of words has 1.
    pub fn boost(&mut self, document: usize, amount: f32) {
        self.scores[document] += amount;
    }

    /// The best `limit` documents among those `allowed`, with their scores. One that shares no term has 0.
    pub fn top(&self, limit: usize, allowed: impl Fn(usize) -> bool) -> Vec<(usize, f32)> {
        let mut top: Vec<_> = self.scores.iter().copied().enumerate().filter(|&(at, _)| allowed(at)).collect();
        let best_first = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if limit < top.len() {
            top.select_nth_unstable_by(limit, best_first);
            top.truncate(limit);
        }
        top.sort_unstable_by(best_first);
        top
    }

    /// How much of the query the document accounts for, rare words counting most. Unlike a score, this compares
    /// across queries: it is about 1 when the summary has every word once.
    pub fn coverage(&self, document: usize) -> f32 {
        self.coverage[document]
    }
}

#[derive(Clone, Copy)]
struct Spread {
    count: usize,
    mean: f32,
    deviation: f32,
}

impl Spread {
    fn of(scores: impl Iterator<Item = f32>) -> Self {
        let (count, sum, squares) =
            scores.map(f64::from).fold((0, 0.0, 0.0), |(n, sum, squares), x| (n + 1, sum + x, squares + x * x));
        let mean = sum / count.max(1) as f64;
        let deviation = (squares / count.max(1) as f64 - mean * mean).max(0.0).sqrt();
        Self { count, mean: mean as f32, deviation: deviation.max(1e-3) as f32 }
    }

    fn z(self, score: f32) -> f32 {
        (score - self.mean) / self.deviation
    }
}
