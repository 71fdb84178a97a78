//! Picks the matches to show. The one product that differs must not be hidden by nineteen that agree, so matches with
//! the same lines are shown once, and the others are chosen to be unlike those already shown.

use std::io;

use jineng_route::passage_terms;
use rustc_hash::{FxHashMap, FxHashSet};

use super::snippet::best_lines;
use crate::index::passage::Passage;
use crate::index::rank::{PassageMatch, PassageRanking};
use crate::index::update::PassageIndex;

/// How many different passages are examined beyond the number to show.
const EXTRA_CANDIDATES: usize = 100;
/// Beyond this many results, the rest are in the order of their scores.
const MAX_VARIED: usize = 50;
/// The share of its score that a match loses for being almost the same as one that is shown.
const LIKENESS_PENALTY: f32 = 0.6;
/// A match keeps this share of its score for each result that its file already has.
const SAME_FILE_SHARE: f32 = 0.8;

pub(super) struct SearchHit {
    pub found: PassageMatch,
    pub passage: Passage,
    pub first_line: u32,
    /// The lines to show.
    pub lines: Vec<String>,
    /// The file of each other match that would show the same lines.
    pub same: Vec<u32>,
    /// The files among those whose section differs in a line that is not shown.
    pub differing: Vec<u32>,
    pub is_by_meaning: bool,
    /// The terms of the lines to show.
    terms: FxHashSet<u64>,
}

pub(super) fn select(index: &PassageIndex, ranking: &mut PassageRanking, limit: usize) -> io::Result<Vec<SearchHit>> {
    let mut candidates = candidates(index, ranking, limit.saturating_add(EXTRA_CANDIDATES))?;
    // This holds, for each candidate, its greatest likeness to a chosen one and its share of its score.
    let mut penalties = vec![(0.0_f32, 1.0_f32); candidates.len()];
    let mut hits = Vec::new();
    while hits.len() < limit && !candidates.is_empty() {
        let value =
            |at: usize| candidates[at].found.score * (1.0 - LIKENESS_PENALTY * penalties[at].0) * penalties[at].1;
        let best = (0..candidates.len())
            .rev()
            .max_by(|&a, &b| value(a).total_cmp(&value(b)))
            .filter(|_| hits.len() < MAX_VARIED)
            .unwrap_or(0);
        let mut hit = candidates.remove(best);
        penalties.remove(best);
        for (other, (likeness, share)) in candidates.iter().zip(&mut penalties).filter(|_| hits.len() < MAX_VARIED) {
            let shared = hit.terms.intersection(&other.terms).count();
            *likeness = likeness.max(shared as f32 / (hit.terms.len() + other.terms.len() - shared).max(1) as f32);
            *share *= if other.found.file == hit.found.file { SAME_FILE_SHARE } else { 1.0 };
        }
        let mut reader = index.shards[hit.found.shard as usize].shard.reader()?;
        hit.first_line = reader.first_line(hit.found.file_in_shard as usize, hit.found.position as usize)?;
        hits.push(hit);
    }
    Ok(hits)
}

/// Returns the best matches that would show different lines, best first, after examining up to `count` passages.
fn candidates(index: &PassageIndex, ranking: &mut PassageRanking, count: usize) -> io::Result<Vec<SearchHit>> {
    ranking
        .matches
        .sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then((a.file, a.position).cmp(&(b.file, b.position))));
    let mut hits = Vec::<SearchHit>::new();
    // These map a stored passage, a passage's text, and the lines to show, each to its place in `hits`.
    let mut by_number = FxHashMap::<(u32, u32), Option<usize>>::default();
    let mut by_text = FxHashMap::<String, usize>::default();
    let mut by_lines = FxHashMap::<(String, Vec<String>), usize>::default();
    // A passage that many shards have is read from each, but counts as examined only once.
    let mut reads_left = count.saturating_mul(20);
    for found in &ranking.matches {
        let number = (found.shard, found.passage);
        if let Some(known) = by_number.get(&number) {
            known.inspect(|&at| hits[at].same.push(found.file));
            continue;
        }
        let Some(fewer) = reads_left.checked_sub(1) else { continue };
        reads_left = fewer;
        let passage = index.shards[found.shard as usize].shard.reader()?.passage(found.passage as usize)?;
        let text = passage.embedded_text();
        let mut place = by_text.get(&text).copied();
        if place.is_none() && by_text.len() >= count {
            reads_left = reads_left.saturating_sub(10);
        } else if place.is_none() {
            let lines = best_lines(&passage, &ranking.terms);
            // The same line under another heading, such as Excluded instead of Covered, is not the same answer.
            let key = (passage.heading.clone(), lines.clone());
            let at = *by_lines.entry(key).or_insert(hits.len());
            by_text.insert(text, at);
            if at == hits.len() {
                let terms = passage_terms("", &lines.join("\n")).into_iter().map(|(term, _)| term).collect();
                hits.push(SearchHit {
                    found: *found,
                    passage,
                    first_line: 0,
                    lines,
                    same: Vec::new(),
                    differing: Vec::new(),
                    is_by_meaning: found.is_close && !found.has_words,
                    terms,
                });
                by_number.insert(number, Some(at));
                continue;
            }
            hits[at].differing.push(found.file);
            place = Some(at);
        }
        place.inspect(|&at| hits[at].same.push(found.file));
        by_number.insert(number, place);
    }
    Ok(hits)
}
