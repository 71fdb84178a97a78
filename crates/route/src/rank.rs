//! Scores the documents of an index against a query.

use std::ops::Range;

use crate::index::Index;
use crate::query::{AnalysedQuery, QueryTerm, TermOrigin};
use crate::segment::Posting;
use crate::terms::{Term, negated};
use crate::typo;

/// Rarity is computed as if there were this many more documents, so that it is useful even in a library of three.
pub(crate) const UNSEEN_DOCUMENTS: f32 = 10.0;
/// Each language needs this many documents before the distribution of its scores is used for levelling.
const MIN_DOCUMENTS_PER_LANGUAGE: usize = 20;
/// How far a score is moved from the scale of the whole library towards the scale of its own language, from 0 to 1.
const LEVELLING: f32 = 0.6;
/// The weight of embedding similarity, relative to the word score.
const EMBEDDING_WEIGHT: f32 = 1.25;
/// When the best word score is more than this many standard deviations, the weight of embeddings falls in proportion.
/// Words that single out one document are better evidence than a small model's opinion.
const CLEAR_WORD_SCORE: f32 = 5.0;
/// The share of its score that a document loses for each word of the request that it says it is not for.
const NEGATION_PENALTY: f32 = 0.25;
/// The weight of a word whose spelling was corrected, relative to an exact match.
const TYPO_WEIGHT: f32 = 0.6;
const MAX_TYPOS: usize = 16;

/// Every document's score for one query.
#[derive(Debug, Clone)]
pub struct Ranking<'a> {
    pub(crate) index: &'a Index,
    pub(crate) query: &'a AnalysedQuery,
    pub(crate) terms: Vec<WeightedTerm<'a>>,
    /// The score of each document, by slot.
    scores: Vec<f32>,
    /// The best score before any boost. Scores are divided by it before they are returned.
    unit: f32,
    /// Statistics of the scores from words alone.
    pub(crate) words: ScoreStats,
    /// Each document's embedding similarity, by position, in standard deviations from the mean.
    pub(crate) meaning: Option<Vec<f32>>,
}

#[derive(Debug, Clone)]
pub(crate) struct WeightedTerm<'a> {
    pub of: &'a QueryTerm,
    /// The term's weight in the query, multiplied by its rarity.
    pub weight: f32,
    /// The term's postings in each segment.
    postings: Vec<&'a [[u8; 4]]>,
}

impl WeightedTerm<'_> {
    /// Returns whether no document contains the term.
    pub fn is_unknown(&self) -> bool {
        self.postings.iter().all(|postings| postings.is_empty())
    }
}

impl Index {
    /// Scores every document by its words.
    pub fn rank<'a>(&'a self, query: &'a AnalysedQuery) -> Ranking<'a> {
        self.rank_with(query, None)
    }

    /// Like [`Self::rank`], but also uses each document's `similarity` to the request. The similarities may be on any
    /// scale, and NaN means unknown.
    pub fn rank_with<'a>(&'a self, query: &'a AnalysedQuery, similarity: Option<Vec<f32>>) -> Ranking<'a> {
        let mut scores = vec![0.0; self.positions.len()];
        let mut typos_left = MAX_TYPOS;
        let terms: Vec<WeightedTerm<'_>> =
            query.terms.iter().map(|term| self.weigh(term, query, &mut typos_left)).collect();
        for term in &terms {
            for ((_, first, _), postings) in self.segments.iter().zip(&term.postings) {
                add(&mut scores[*first..], postings, term.weight);
            }
        }
        self.penalise_negated_terms(query, &mut scores);
        let languages = [false, true].map(|chinese| {
            self.slots_of(chinese)
                .map(|slots| ScoreStats::of(&scores[slots]))
                .fold(ScoreStats::default(), ScoreStats::with)
        });
        let words = languages[0].with(languages[1]);
        let is_mixed = languages.iter().all(|language| language.count >= MIN_DOCUMENTS_PER_LANGUAGE as f32);
        if is_mixed {
            self.level_languages(&mut scores, words, languages);
        }
        let meaning = similarity.filter(|all| all.len() == scores.len()).map(standardised);
        if let Some(meaning) = &meaning {
            let weight = EMBEDDING_WEIGHT * (CLEAR_WORD_SCORE * words.deviation() / words.best).min(1.0);
            for (score, &position) in scores.iter_mut().zip(&self.positions) {
                *score = *score / words.deviation() + weight * (meaning[position as usize] + 1.0).max(0.0);
            }
        }
        let unit = if is_mixed || meaning.is_some() { ScoreStats::of(&scores).best } else { words.best };
        Ranking { index: self, query, terms, scores, unit: if unit > 0.0 { unit } else { 1.0 }, words, meaning }
    }

    /// Lowers the score of each document that says it is not for a word of the request.
    fn penalise_negated_terms(&self, query: &AnalysedQuery, scores: &mut [f32]) {
        for term in query.terms.iter().filter(|term| term.source != TermOrigin::Character) {
            for (_, first, segment) in &self.segments {
                for bytes in segment.postings(negated(term.term)) {
                    scores[first + Posting(*bytes).slot()] *= 1.0 - NEGATION_PENALTY * term.weight.min(1.0);
                }
            }
        }
    }

    pub(crate) fn rarity(&self, occurrences: usize) -> f32 {
        let total = self.positions.len() as f32 + UNSEEN_DOCUMENTS;
        let occurrences = occurrences as f32;
        // This curve is flatter than BM25's, so that one incidental rare word does not outweigh several relevant ones.
        1.6 * ((total - occurrences + 0.5) / (occurrences + 0.5)).ln_1p().powf(0.7)
    }

    fn weigh<'a>(&'a self, of: &'a QueryTerm, query: &AnalysedQuery, typos_left: &mut usize) -> WeightedTerm<'a> {
        let find = |term: Term| Vec::from_iter(self.segments.iter().map(|(.., segment)| segment.postings(term)));
        let occurrences = |postings: &Vec<&[[u8; 4]]>| postings.iter().map(|postings| postings.len()).sum::<usize>();
        let mut postings = find(of.term);
        let mut weight = of.weight;
        if occurrences(&postings) == 0 && of.source == TermOrigin::Word && *typos_left > 0 {
            *typos_left -= 1;
            let near = typo::near_terms(&query.text()[of.place.clone()])
                .into_iter()
                .filter(|term| self.vocabulary().contains(term));
            if let Some(likeliest) = near.map(find).max_by_key(occurrences) {
                (postings, weight) = (likeliest, weight * TYPO_WEIGHT);
            }
        }
        WeightedTerm { of, weight: weight * self.rarity(occurrences(&postings)), postings }
    }

    fn slots_of(&self, chinese: bool) -> impl Iterator<Item = Range<usize>> {
        self.segments.iter().map(move |(_, first, segment)| match chinese {
            false => *first..first + segment.english,
            true => first + segment.english..first + segment.members().len(),
        })
    }

    /// Makes the scores of Chinese and English documents comparable. A Chinese request shares some character with every
    /// Chinese document, which would push the English ones down. Each score is therefore also measured against the
    /// other scores in its language.
    fn level_languages(&self, scores: &mut [f32], all: ScoreStats, languages: [ScoreStats; 2]) {
        for (chinese, own) in [false, true].into_iter().zip(languages) {
            let stretch = all.deviation() / own.deviation();
            let slope = 1.0 - LEVELLING + LEVELLING * stretch;
            let offset = LEVELLING * (all.mean() - stretch * own.mean());
            for slots in self.slots_of(chinese) {
                scores[slots]
                    .iter_mut()
                    .for_each(|score| *score = (slope * *score + offset).max(*score / 100.0) * f32::from(*score > 0.0));
            }
        }
    }
}

impl Ranking<'_> {
    /// Adds to a document's score, on a scale where the best match scores 1.
    pub fn boost(&mut self, document: usize, amount: f32) {
        self.scores[self.index.slots[document] as usize] += amount * self.unit;
    }

    /// Changes a document's score, on the same scale as [`Self::boost`].
    pub fn rescore(&mut self, document: usize, change: impl FnOnce(f32) -> f32) {
        let score = &mut self.scores[self.index.slots[document] as usize];
        *score = change(*score / self.unit) * self.unit;
    }

    /// Returns the best `limit` documents among those `allowed`, with their scores. A document that has nothing in
    /// common with the request scores 0.
    pub fn top(&self, limit: usize, allowed: impl Fn(usize) -> bool) -> Vec<(usize, f32)> {
        let best_first = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        let mut top = Vec::new();
        let mut threshold = f32::MIN_POSITIVE;
        for (scores, positions) in self.scores.chunks(32).zip(self.index.positions.chunks(32)) {
            // This fold has no branch for each score, so the compiler can vectorise it.
            if !scores.iter().fold(false, |any, score| any | (*score >= threshold)) {
                continue;
            }
            let over = positions
                .iter()
                .map(|&at| at as usize)
                .zip(scores.iter().copied())
                .filter(|&(at, score)| score >= threshold && allowed(at));
            top.extend(over);
            if top.len() > limit.saturating_mul(2) {
                threshold = top.select_nth_unstable_by(limit, best_first).1.1;
                top.truncate(limit);
            }
        }
        top.sort_unstable_by(best_first);
        top.iter_mut().for_each(|(_, score)| *score /= self.unit);
        let unmatched = self
            .index
            .slots
            .iter()
            .enumerate()
            .filter(|&(at, &slot)| self.scores[slot as usize] < f32::MIN_POSITIVE && allowed(at));
        top.into_iter().chain(unmatched.map(|(at, _)| (at, 0.0))).take(limit).collect()
    }

    /// Returns the request's words that a document contains, spelt as in the request. The three lists hold the words
    /// found in its title, in its summary, and only in its body.
    pub fn shared_words(&self, document: usize) -> [Vec<&str>; 3] {
        let text = self.query.text();
        let shared = self.shared(document);
        let mut places = <[Vec<Range<usize>>; 3]>::default();
        // Overlapping pairs of ideographs are joined into a phrase, which also covers the single characters inside it.
        let is_long = |term: &WeightedTerm<'_>| text[term.of.place.clone()].chars().nth(1).is_some();
        let has_long = shared.iter().any(|(term, _)| is_long(term));
        for (term, posting) in shared.iter().filter(|(term, _)| is_long(term) == has_long) {
            match places[posting.field()].last_mut() {
                Some(last) if term.of.place.start < last.end => last.end = last.end.max(term.of.place.end),
                _ => places[posting.field()].push(term.of.place.clone()),
            }
        }
        places.map(|places| places.into_iter().map(|place| &text[place]).collect())
    }

    /// Returns whether a document's embedding is much closer to the request than most others are.
    pub fn is_near_in_meaning(&self, document: usize) -> bool {
        self.meaning.as_ref().is_some_and(|meaning| meaning[document] >= 1.0)
    }

    /// Returns the query's terms that a document contains, each with its posting.
    pub(crate) fn shared(&self, document: usize) -> Vec<(&WeightedTerm<'_>, Posting)> {
        let (at, slot) = self.locate(document);
        let find_posting = |postings: &[[u8; 4]]| {
            postings
                .binary_search_by_key(&slot, |bytes| Posting(*bytes).slot())
                .ok()
                .map(|found| Posting(postings[found]))
        };
        self.terms.iter().filter_map(|term| Some((term, find_posting(term.postings[at])?))).collect()
    }

    pub(crate) fn is_chinese(&self, document: usize) -> bool {
        let (at, slot) = self.locate(document);
        slot >= self.index.segments[at].2.english
    }

    /// Returns the index of a document's segment, and its slot within that segment.
    fn locate(&self, document: usize) -> (usize, usize) {
        let slot = self.index.slots[document] as usize;
        let at = self.index.segments.partition_point(|(_, first, _)| *first <= slot) - 1;
        (at, slot - self.index.segments[at].1)
    }
}

fn add(scores: &mut [f32], postings: &[[u8; 4]], weight: f32) {
    postings
        .iter()
        .map(|bytes| Posting(*bytes))
        .for_each(|posting| scores[posting.slot()] += posting.weight_times(weight));
}

fn standardised(mut values: Vec<f32>) -> Vec<f32> {
    let spread = ScoreStats::of(&Vec::from_iter(values.iter().copied().filter(|value| value.is_finite())));
    values
        .iter_mut()
        .for_each(|value| *value = if value.is_finite() { (*value - spread.mean()) / spread.deviation() } else { 0.0 });
    values
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ScoreStats {
    count: f32,
    sum: f32,
    squares: f32,
    pub best: f32,
}

impl ScoreStats {
    fn of(scores: &[f32]) -> Self {
        Self {
            count: scores.len() as f32,
            sum: in_lanes(scores, |sum, score| sum + score).iter().sum(),
            squares: in_lanes(scores, |sum, score| sum + score * score).iter().sum(),
            best: in_lanes(scores, |best, score| if score > best { score } else { best })
                .into_iter()
                .fold(0.0, f32::max),
        }
    }

    fn with(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            squares: self.squares + other.squares,
            best: self.best.max(other.best),
        }
    }

    fn mean(self) -> f32 {
        self.sum / self.count.max(1.0)
    }

    fn deviation(self) -> f32 {
        (self.squares / self.count.max(1.0) - self.mean().powi(2)).max(0.0).sqrt() + 1e-3
    }
}

/// Folds the scores in sixteen independent lanes, each starting from 0. It is not inlined, because the compiler would
/// then mix the lanes of different folds, which is slower.
#[inline(never)]
fn in_lanes(scores: &[f32], step: impl Fn(f32, f32) -> f32) -> [f32; 16] {
    let (whole, rest) = scores.as_chunks::<16>();
    let mut lanes = [0.0; 16];
    for chunk in whole {
        lanes = std::array::from_fn(|lane| step(lanes[lane], chunk[lane]));
    }
    lanes.iter_mut().zip(rest).for_each(|(lane, &score)| *lane = step(*lane, score));
    lanes
}
