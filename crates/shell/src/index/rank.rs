//! Scores the passages of an index against a request.
//!
//! Rarity is counted over the files that are searched, so a result does not depend on what else the cache holds.

use std::io;

use jineng_route::SoughtTerm;
use rayon::prelude::*;

use super::meaning::Closeness;
use super::shard::{TermPosting, title_term};
use super::update::{PassageIndex, SelectedShard};

/// A passage matches if it scores at least this share of the best score.
const MATCHING_SHARE: f32 = 0.35;
/// The most that closeness in meaning adds to a score, on a scale where having every word of the request is about 0.6.
const MEANING_WEIGHT: f32 = 0.4;
/// A passage this close in meaning matches even without the request's words. The closest passage has 1.
const CLOSE_ENOUGH: f32 = 0.75;
/// The weight of a word whose spelling was corrected, and the most words that are corrected.
const TYPO_WEIGHT: f32 = 0.6;
const MAX_TYPOS: usize = 4;

/// A passage of a file that matches.
#[derive(Clone, Copy)]
pub(crate) struct PassageMatch {
    pub score: f32,
    /// The file's position in the list that was indexed, and the passage's position in the file.
    pub file: u32,
    pub position: u32,
    /// The shard, and the numbers of the file and of the distinct passage in it.
    pub shard: u32,
    pub file_in_shard: u32,
    pub passage: u32,
    /// Whether the passage itself has a decisive term of the request.
    pub has_words: bool,
    /// Whether it is close to the request in meaning.
    pub is_close: bool,
}

/// The matches, in no order, and the terms of the request with their rarity included in their weights.
pub(crate) struct PassageRanking {
    pub matches: Vec<PassageMatch>,
    pub terms: Vec<SoughtTerm>,
    /// The terms that no searched file contains.
    pub absent: Vec<u64>,
    /// How many other passages have a word of the request, but score too little to count as matches.
    pub weak: usize,
}

/// What one shard knows about the terms of a request.
struct ShardPostings<'a> {
    selected: &'a SelectedShard,
    positions: Vec<u32>,
    uses: Vec<u32>,
    /// For each term, the passages that have it, and the files that have it in their title.
    terms: Vec<[Vec<TermPosting>; 2]>,
}

impl<'a> ShardPostings<'a> {
    fn read(selected: &'a SelectedShard, terms: &[SoughtTerm]) -> io::Result<Self> {
        let positions = selected.shard.reader()?.positions()?;
        let mut postings = Self { selected, uses: selected.uses(&positions), positions, terms: Vec::new() };
        postings.terms = postings.look_up(terms.iter().map(|term| term.term))?;
        Ok(postings)
    }

    fn look_up(&self, terms: impl Iterator<Item = u64>) -> io::Result<Vec<[Vec<TermPosting>; 2]>> {
        let mut reader = self.selected.shard.reader()?;
        terms.map(|term| Ok([reader.postings(term)?, reader.postings(title_term(term))?])).collect()
    }

    /// Counts the searched passages that have a term, and those whose file has it in its title.
    fn count(&self, [passages, titles]: &[Vec<TermPosting>; 2]) -> [usize; 2] {
        let files = &self.selected.shard.summary.files;
        let selected_titles = titles.iter().filter(|posting| self.selected.files[posting.number()].is_some());
        [
            passages.iter().map(|posting| self.uses[posting.number()] as usize).sum(),
            selected_titles.map(|posting| files[posting.number()].length).sum(),
        ]
    }

    /// Returns the passages that match, and how many are left out as weak.
    fn score(&self, shard: usize, terms: &[SoughtTerm], closeness: Option<&[f32]>) -> (Vec<PassageMatch>, usize) {
        let mut scores = vec![0.0; self.uses.len()];
        let mut has_words = vec![false; self.uses.len()];
        // For each file, these are the terms in its title. A term counts once, by the better of its two weights.
        let mut in_titles = vec![Vec::new(); self.selected.files.len()];
        for (term, [passages, titles]) in terms.iter().zip(&self.terms) {
            for posting in passages {
                scores[posting.number()] += term.weight * posting.weight();
                has_words[posting.number()] |= term.is_decisive;
            }
            titles
                .iter()
                .for_each(|posting| in_titles[posting.number()].push((term.weight, posting.weight(), passages)));
        }
        let mut matches = Vec::new();
        for (file_in_shard, file, part) in self.selected.selected(&self.positions) {
            for (position, &passage) in (0..).zip(part) {
                let number = passage as usize;
                let title_bonus = |&(term_weight, title_weight, passages): &(f32, f32, &Vec<TermPosting>)| {
                    let own = passages
                        .binary_search_by_key(&number, |posting| posting.number())
                        .map_or(0.0, |at| passages[at].weight());
                    term_weight * (title_weight - own).max(0.0)
                };
                let close = closeness.map_or(0.0, |all| all[number].max(0.0));
                let is_close = close >= CLOSE_ENOUGH;
                // A file that matches only by its name is represented by its first passage.
                if has_words[number] || is_close || position == 0 && !in_titles[file_in_shard].is_empty() {
                    let score = scores[number]
                        + in_titles[file_in_shard].iter().map(title_bonus).sum::<f32>()
                        + MEANING_WEIGHT * close * close;
                    let (file, shard, file_in_shard) = (file as u32, shard as u32, file_in_shard as u32);
                    matches.push(PassageMatch {
                        score,
                        file,
                        position,
                        shard,
                        file_in_shard,
                        passage,
                        has_words: has_words[number],
                        is_close,
                    });
                }
            }
        }
        let weak = keep_matching(&mut matches);
        (matches, weak)
    }
}

pub(crate) fn rank(
    index: &PassageIndex,
    mut terms: Vec<SoughtTerm>,
    closeness: Option<&Closeness>,
) -> io::Result<PassageRanking> {
    let mut shards = index
        .shards
        .par_iter()
        .map(|selected| ShardPostings::read(selected, &terms))
        .collect::<io::Result<Vec<_>>>()?;
    let total: usize = shards.iter().flat_map(|shard| &shard.uses).map(|&uses| uses as usize).sum();
    let mut absent = Vec::new();
    for (at, term) in terms.iter_mut().enumerate() {
        let count = |shards: &[ShardPostings<'_>]| sum_counts(shards.iter().map(|shard| shard.count(&shard.terms[at])));
        if count(&shards) == 0 {
            absent.push(term.term);
            if absent.len() <= MAX_TYPOS {
                correct_spelling(term, at, &mut shards)?;
            }
        }
        let found = count(&shards) as f32;
        term.weight *= if found == 0.0 && !term.is_decisive {
            0.0
        } else {
            ((total as f32 - found + 0.5) / (found.max(1.0) + 0.5)).max(0.0).ln_1p()
        };
    }
    let whole: f32 = terms.iter().map(|term| term.weight).sum();
    terms.iter_mut().for_each(|term| term.weight /= whole.max(f32::MIN_POSITIVE));
    let score = |(at, shard): (usize, ShardPostings<'_>)| {
        shard.score(at, &terms, closeness.map(|closeness| &closeness.by_shard[at][..]))
    };
    let (matches, weak): (Vec<_>, Vec<usize>) = shards.into_par_iter().enumerate().map(score).unzip();
    let mut matches = Vec::from_iter(matches.into_iter().flatten());
    let weak = keep_matching(&mut matches) + weak.iter().sum::<usize>();
    Ok(PassageRanking { matches, terms, absent, weak })
}

fn sum_counts(counts: impl Iterator<Item = [usize; 2]>) -> usize {
    let [passages, titles] = counts.fold([0, 0], |sum, count| [sum[0] + count[0], sum[1] + count[1]]);
    passages.max(titles)
}

/// Replaces a term that occurs nowhere by the most common word that it may be a misspelling of.
fn correct_spelling(term: &mut SoughtTerm, at: usize, shards: &mut [ShardPostings<'_>]) -> io::Result<()> {
    let corrections = term.corrections();
    let count_all = |shard: &ShardPostings<'_>| {
        Ok(Vec::from_iter(shard.look_up(corrections.iter().copied())?.iter().map(|found| shard.count(found))))
    };
    let counts = shards.par_iter().map(count_all).collect::<io::Result<Vec<_>>>()?;
    let totals =
        (0..corrections.len()).map(|index| (sum_counts(counts.iter().map(|shard| shard[index])), corrections[index]));
    if let Some((_, likeliest)) = totals.max().filter(|(count, _)| *count > 0) {
        term.term = likeliest;
        term.weight *= TYPO_WEIGHT;
        for shard in shards {
            shard.terms[at] = shard.look_up([likeliest].into_iter())?.remove(0);
        }
    }
    Ok(())
}

/// Removes the passages that score far below the best, and returns how many of them have a word of the request.
fn keep_matching(matches: &mut Vec<PassageMatch>) -> usize {
    let best = matches.iter().map(|found| found.score).fold(0.0, f32::max);
    let is_weak = |found: &mut PassageMatch| found.score < MATCHING_SHARE * best;
    let weak = matches.extract_if(.., is_weak).filter(|found| found.has_words).count();
    matches.shrink_to_fit();
    weak
}
