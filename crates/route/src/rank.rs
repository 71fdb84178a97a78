//! Scoring a query against an index.

use std::ops::Range;

use crate::query::{QueryTerm, Source};
use crate::segment::Posting;
use crate::terms::{Term, negated};
use crate::{Index, Query, typo};

/// Rarity is judged as if there were this many more documents, so that it means something in a library of three.
pub(crate) const UNSEEN_DOCUMENTS: f32 = 10.0;
/// A language needs this many documents before its scores have a distribution of their own.
const MIN_GROUP: usize = 20;
/// How far a score is moved from the whole library's scale to its language's.
const LEVELLING: f32 = 0.6;
/// What the meaning of a text counts for, beside its words.
const MEANING: f32 = 1.25;
/// The share of its score that a document loses for each word of the request that it says it is not for.
const TURNED_AWAY: f32 = 0.25;
const TYPO: f32 = 0.6;
const MAX_TYPOS: usize = 16;

/// Every document's score for one query.
#[derive(Debug, Clone)]
pub struct Ranking<'a> {
    pub(crate) index: &'a Index,
    pub(crate) query: &'a Query,
    pub(crate) terms: Vec<Weighed<'a>>,
    /// By slot.
    scores: Vec<f32>,
    /// The best of them before any boost.
    unit: f32,
    /// Of the scores by words alone.
    pub(crate) words: Spread,
    /// By position, in standard deviations.
    pub(crate) meaning: Option<Vec<f32>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Weighed<'a> {
    pub of: &'a QueryTerm,
    /// With its rarity.
    pub weight: f32,
    /// In each segment.
    postings: Vec<&'a [[u8; 4]]>,
}

impl Weighed<'_> {
    /// Whether no document holds it.
    pub fn is_unknown(&self) -> bool {
        self.postings.iter().all(|postings| postings.is_empty())
    }
}

impl Index {
    /// Scores every document by its words.
    pub fn rank<'a>(&'a self, query: &'a Query) -> Ranking<'a> {
        self.rank_with(query, None)
    }

    /// As [`Self::rank`], also by each document's `similarity` to the request, on any scale. NaN stands for unknown.
    pub fn rank_with<'a>(&'a self, query: &'a Query, similarity: Option<Vec<f32>>) -> Ranking<'a> {
        let (mut scores, mut typos_left) = (vec![0.0; self.positions.len()], MAX_TYPOS);
        let terms: Vec<Weighed<'_>> = query.terms.iter().map(|term| self.weigh(term, query, &mut typos_left)).collect();
        for term in &terms {
            for ((_, first, _), postings) in self.segments.iter().zip(&term.postings) {
                add(&mut scores[*first..], postings, term.weight);
            }
        }
        self.turn_away(query, &mut scores);
        let languages = [false, true].map(|chinese| {
            self.slots_of(chinese).map(|slots| Spread::of(&scores[slots])).fold(Spread::default(), Spread::with)
        });
        let words = languages[0].with(languages[1]);
        let is_mixed = languages.iter().all(|language| language.count >= MIN_GROUP as f32);
        if is_mixed {
            self.level(&mut scores, words, languages);
        }
        let meaning = similarity.filter(|all| all.len() == scores.len()).map(standardised);
        if let Some(meaning) = &meaning {
            for (score, &position) in scores.iter_mut().zip(&self.positions) {
                *score = *score / words.deviation() + MEANING * (meaning[position as usize] + 1.0).max(0.0);
            }
        }
        let unit = if is_mixed || meaning.is_some() { Spread::of(&scores).best } else { words.best };
        Ranking { index: self, query, terms, scores, unit: if unit > 0.0 { unit } else { 1.0 }, words, meaning }
    }

    /// Lowers the score of each document that says it is not for a word of the request.
    fn turn_away(&self, query: &Query, scores: &mut [f32]) {
        for term in query.terms.iter().filter(|term| term.source != Source::Character) {
            for (_, first, segment) in &self.segments {
                for bytes in segment.postings(negated(term.term)) {
                    scores[first + Posting(*bytes).slot()] *= 1.0 - TURNED_AWAY * term.weight.min(1.0);
                }
            }
        }
    }

    pub(crate) fn rarity(&self, holders: usize) -> f32 {
        let (total, holders) = (self.positions.len() as f32 + UNSEEN_DOCUMENTS, holders as f32);
        // Flatter than BM25's, so that one rare word in passing does not outweigh several that are to the point.
        1.6 * ((total - holders + 0.5) / (holders + 0.5)).ln_1p().powf(0.7)
    }

    fn weigh<'a>(&'a self, of: &'a QueryTerm, query: &Query, typos_left: &mut usize) -> Weighed<'a> {
        let find = |term: Term| Vec::from_iter(self.segments.iter().map(|(.., segment)| segment.postings(term)));
        let holders = |postings: &Vec<&[[u8; 4]]>| postings.iter().map(|postings| postings.len()).sum::<usize>();
        let (mut postings, mut weight) = (find(of.term), of.weight);
        if holders(&postings) == 0 && of.source == Source::Word && *typos_left > 0 {
            *typos_left -= 1;
            let near = typo::near_terms(&query.text()[of.place.clone()])
                .into_iter()
                .filter(|term| self.vocabulary().contains(term));
            if let Some(likeliest) = near.map(find).max_by_key(holders) {
                (postings, weight) = (likeliest, weight * TYPO);
            }
        }
        Weighed { of, weight: weight * self.rarity(holders(&postings)), postings }
    }

    fn slots_of(&self, chinese: bool) -> impl Iterator<Item = Range<usize>> {
        self.segments.iter().map(move |(_, first, segment)| match chinese {
            false => *first..first + segment.english,
            true => first + segment.english..first + segment.members().len(),
        })
    }

    /// A Chinese request shares some character with every Chinese document, which would drown the English ones. So a
    /// score is also judged against those of its own language.
    fn level(&self, scores: &mut [f32], all: Spread, languages: [Spread; 2]) {
        for (chinese, own) in [false, true].into_iter().zip(languages) {
            let stretch = all.deviation() / own.deviation();
            let (slope, offset) =
                (1.0 - LEVELLING + LEVELLING * stretch, LEVELLING * (all.mean() - stretch * own.mean()));
            for slots in self.slots_of(chinese) {
                scores[slots]
                    .iter_mut()
                    .for_each(|score| *score = (slope * *score + offset).max(*score / 100.0) * f32::from(*score > 0.0));
            }
        }
    }
}

impl Ranking<'_> {
    /// Adds to a document's score, on a scale where the best match has 1.
    pub fn boost(&mut self, document: usize, amount: f32) {
        self.scores[self.index.slots[document] as usize] += amount * self.unit;
    }

    /// Changes a document's score, on that same scale.
    pub fn rescore(&mut self, document: usize, change: impl FnOnce(f32) -> f32) {
        let score = &mut self.scores[self.index.slots[document] as usize];
        *score = change(*score / self.unit) * self.unit;
    }

    /// The best `limit` documents among those `allowed`, with their scores. One that shares nothing has 0.
    pub fn top(&self, limit: usize, allowed: impl Fn(usize) -> bool) -> Vec<(usize, f32)> {
        let best_first = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        let (mut top, mut bar) = (Vec::new(), f32::MIN_POSITIVE);
        for (scores, positions) in self.scores.chunks(32).zip(self.index.positions.chunks(32)) {
            // Without a branch for each, this is vectorised.
            if !scores.iter().fold(false, |any, score| any | (*score >= bar)) {
                continue;
            }
            let over = positions
                .iter()
                .map(|&at| at as usize)
                .zip(scores.iter().copied())
                .filter(|&(at, score)| score >= bar && allowed(at));
            top.extend(over);
            if top.len() > limit.saturating_mul(2) {
                bar = top.select_nth_unstable_by(limit, best_first).1.1;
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

    /// The request's words that a document holds, as the request has them: in its title, its summary, and only its body.
    pub fn shared_words(&self, document: usize) -> [Vec<&str>; 3] {
        let (text, shared, mut places) =
            (self.query.text(), self.shared(document), <[Vec<Range<usize>>; 3]>::default());
        // Overlapping pairs join into a phrase, which takes in the single characters inside it.
        let is_long = |term: &Weighed<'_>| text[term.of.place.clone()].chars().nth(1).is_some();
        let has_long = shared.iter().any(|(term, _)| is_long(term));
        for (term, posting) in shared.iter().filter(|(term, _)| is_long(term) == has_long) {
            match places[posting.field()].last_mut() {
                Some(last) if term.of.place.start < last.end => last.end = last.end.max(term.of.place.end),
                _ => places[posting.field()].push(term.of.place.clone()),
            }
        }
        places.map(|places| places.into_iter().map(|place| &text[place]).collect())
    }

    /// Whether a document's meaning is much nearer to the request than most are.
    pub fn is_near_in_meaning(&self, document: usize) -> bool {
        self.meaning.as_ref().is_some_and(|meaning| meaning[document] >= 1.0)
    }

    pub(crate) fn shared(&self, document: usize) -> Vec<(&Weighed<'_>, Posting)> {
        let (at, slot) = self.locate(document);
        let held = |postings: &[[u8; 4]]| {
            postings
                .binary_search_by_key(&slot, |bytes| Posting(*bytes).slot())
                .ok()
                .map(|found| Posting(postings[found]))
        };
        self.terms.iter().filter_map(|term| Some((term, held(term.postings[at])?))).collect()
    }

    pub(crate) fn is_chinese(&self, document: usize) -> bool {
        let (at, slot) = self.locate(document);
        slot >= self.index.segments[at].2.english
    }

    /// Its segment, and its slot there.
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
    let spread = Spread::of(&Vec::from_iter(values.iter().copied().filter(|value| value.is_finite())));
    values
        .iter_mut()
        .for_each(|value| *value = if value.is_finite() { (*value - spread.mean()) / spread.deviation() } else { 0.0 });
    values
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Spread {
    count: f32,
    sum: f32,
    squares: f32,
    pub best: f32,
}

impl Spread {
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

/// Folds from 0 in sixteen lanes. Inlined, the compiler mixes one fold's lanes with another's, which is slower.
#[inline(never)]
fn in_lanes(scores: &[f32], step: impl Fn(f32, f32) -> f32) -> [f32; 16] {
    let ((whole, rest), mut lanes) = (scores.as_chunks::<16>(), [0.0; 16]);
    for chunk in whole {
        lanes = std::array::from_fn(|lane| step(lanes[lane], chunk[lane]));
    }
    lanes.iter_mut().zip(rest).for_each(|(lane, &score)| *lane = step(*lane, score));
    lanes
}
