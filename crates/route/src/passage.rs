//! Analyses passages of documents, for an index that the caller keeps.
//!
//! A passage differs from a skill: what it says it does not cover is often the very answer. So nothing is set aside as
//! negated, and a term's weight is plain BM25.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::glossary::each_translation;
use crate::query::{AnalysedQuery, TermOrigin};
use crate::terms::{each_term, fold};
use crate::typo;

const K1: f32 = 1.2;
const B: f32 = 0.6;
/// The usual length of a passage, in words.
const TYPICAL_LENGTH: f32 = 50.0;
/// A word in a heading counts as this many in the text.
const HEADING_WEIGHT: f32 = 2.0;
/// The weight of a term that only hints at a match, relative to a word of the request.
const HINT_WEIGHT: f32 = 0.35;

/// Returns a number that changes whenever the analysis does. A stored index must be keyed by it.
pub fn passage_analysis_version() -> u64 {
    let sources = [
        include_str!("glossary.rs"),
        include_str!("glossary.txt"),
        include_str!("passage.rs"),
        include_str!("terms.rs"),
    ];
    sources.iter().fold(0, |version, source| version.rotate_left(1) ^ xxh3_64(source.as_bytes()))
}

/// Returns the distinct terms of a passage, each with a weight between 0 and 1.
pub fn passage_terms(heading: &str, text: &str) -> Vec<(u64, f32)> {
    let mut counts = FxHashMap::<u64, f32>::with_capacity_and_hasher(
        (heading.len() + text.len()).min(4_096) / 2,
        Default::default(),
    );
    let mut length = 0.0;
    for (part, weight) in [(heading, HEADING_WEIGHT), (text, 1.0)] {
        let folded = fold(part);
        each_term(&folded, |term, place| {
            *counts.entry(term).or_default() += weight;
            // An ideograph gives two terms, and is about half a word.
            length += if folded.as_bytes()[place.start] >= 0xE3 { 0.25 } else { 1.0 };
        });
        each_translation(&folded, |term, share, _| *counts.entry(term).or_default() += weight * share);
    }
    let saturation = K1 * (1.0 - B + B * length / TYPICAL_LENGTH);
    counts.into_iter().map(|(term, count)| (term, count / (count + saturation))).collect()
}

/// One term of a request.
#[derive(Debug, Clone)]
pub struct SoughtTerm {
    /// The term, as [`passage_terms`] gives it.
    pub term: u64,
    /// The weight, where an ordinary word has 1.
    pub weight: f32,
    /// Whether a passage that has the term matches the request. One ideograph out of several is only a hint.
    pub is_decisive: bool,
    /// The word, if the term is an English word as it was typed.
    word: Option<String>,
}

impl SoughtTerm {
    /// Returns the terms of the words that this one may be a misspelling of.
    pub fn corrections(&self) -> Vec<u64> {
        self.word.as_deref().map(typo::near_terms).into_iter().flatten().collect()
    }
}

/// Returns the terms to look for in passages.
pub fn sought_terms(request: &str) -> Vec<SoughtTerm> {
    let query = AnalysedQuery::new(request);
    let text = query.text();
    let is_in_pair =
        |start: usize| query.terms.iter().any(|term| term.source == TermOrigin::Pair && term.place.contains(&start));
    let sought = query.terms.iter().map(|term| {
        let is_decisive = term.source != TermOrigin::Character || !is_in_pair(term.place.start);
        let is_hint = !is_decisive || matches!(term.source, TermOrigin::Translation | TermOrigin::Synonym);
        SoughtTerm {
            term: term.term,
            weight: term.weight * if is_hint { HINT_WEIGHT } else { 1.0 },
            is_decisive,
            word: (term.source == TermOrigin::Word).then(|| text[term.place.clone()].to_owned()),
        }
    });
    sought.collect()
}
