//! Analyses a request into weighted terms.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::filler::{Filler, Significance};
use crate::glossary::{each_translation, synonyms};
use crate::terms::{Term, each_term, fold, is_ideograph};

/// These weights are relative to an ordinary word of the request, which weighs 1. If a word has several translations or
/// synonyms, they share the weight.
const EVERYDAY_WEIGHT: f32 = 0.6;
const TRANSLATION_WEIGHT: f32 = 1.25;
const SYNONYM_WEIGHT: f32 = 0.7;

/// A request that has been split into weighted terms.
#[derive(Debug, Clone)]
pub struct AnalysedQuery {
    folded: String,
    pub(crate) terms: Vec<QueryTerm>,
    pub(crate) is_chinese: bool,
}

/// One distinct term.
#[derive(Debug, Clone)]
pub(crate) struct QueryTerm {
    pub term: Term,
    pub weight: f32,
    /// The byte range, in the folded request, of the words that first produced this term.
    pub place: Range<usize>,
    pub source: TermOrigin,
}

/// What a term was made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TermOrigin {
    /// A word that is not made of ideographs.
    Word,
    /// One ideograph.
    Character,
    /// Two neighbouring ideographs.
    Pair,
    /// The English translation of a Chinese word in the request.
    Translation,
    /// A synonym of an English word in the request.
    Synonym,
}

impl QueryTerm {
    pub fn is_english(&self) -> bool {
        !matches!(self.source, TermOrigin::Character | TermOrigin::Pair)
    }
}

/// Gathers distinct terms.
#[derive(Default)]
struct TermCollector {
    list: Vec<QueryTerm>,
    /// The position of each term in `list`.
    seen: FxHashMap<Term, usize>,
}

impl TermCollector {
    fn add(&mut self, term: Term, weight: f32, place: Range<usize>, source: TermOrigin) {
        let at = *self.seen.entry(term).or_insert(self.list.len());
        match self.list.get_mut(at) {
            Some(known) => known.weight += weight,
            None => self.list.push(QueryTerm { term, weight, place, source }),
        }
    }

    /// Adds synonyms, and returns the terms in the order of the request. Repeating a word adds little weight, and a
    /// synonym adds no weight to a term that is already present.
    fn with_synonyms(mut self) -> Vec<QueryTerm> {
        for word in Vec::from_iter(self.list.iter().filter(|term| term.source == TermOrigin::Word).cloned()) {
            let synonyms = synonyms(word.term);
            for &term in synonyms {
                if !self.seen.contains_key(&term) {
                    self.add(
                        term,
                        SYNONYM_WEIGHT / (synonyms.len() as f32).sqrt(),
                        word.place.clone(),
                        TermOrigin::Synonym,
                    );
                }
            }
        }
        self.list
            .iter_mut()
            .filter(|term| term.weight > 1.0)
            .for_each(|term| term.weight = 1.0 + term.weight.ln() / 2.0);
        self.list.sort_by_key(|term| term.place.start);
        self.list
    }
}

impl AnalysedQuery {
    /// Analyses a request in any mix of English and Chinese.
    pub fn new(text: &str) -> Self {
        let folded = fold(text);
        let filler = Filler::of(&folded);
        let mut terms = TermCollector::default();
        let mut known_words = FxHashSet::default();
        each_translation(&folded, |term, share, place| {
            known_words.insert(place.clone());
            terms.add(term, share * TRANSLATION_WEIGHT, place, TermOrigin::Translation);
        });
        each_term(&folded, |term, place| {
            let weight = match filler.significance(term, place.clone()) {
                _ if known_words.contains(&place) => 1.0,
                Significance::Filler => return,
                Significance::Everyday => EVERYDAY_WEIGHT,
                Significance::Content => 1.0,
            };
            let source = match folded[place.clone()].chars().filter(|&c| is_ideograph(c)).count() {
                0 => TermOrigin::Word,
                1 => TermOrigin::Character,
                _ => TermOrigin::Pair,
            };
            terms.add(term, weight, place, source);
        });
        let terms = terms.with_synonyms();
        let is_chinese = folded.chars().filter(|&c| is_ideograph(c)).count() * 4
            > folded.bytes().filter(u8::is_ascii_alphabetic).count();
        Self { folded, terms, is_chinese }
    }

    /// Returns the request's text after normalisation by [`fold`].
    pub fn text(&self) -> &str {
        &self.folded
    }

    /// Returns the approximate number of words, without filler. An ideograph counts as half a word.
    pub fn words(&self) -> f32 {
        let words = self.terms.iter().map(|term| match term.source {
            TermOrigin::Word => term.weight,
            TermOrigin::Character => term.weight / 2.0,
            _ => 0.0,
        });
        words.sum()
    }

    /// Returns whether this range of [`Self::text`] covers whole words, and not part of a longer word. A plural `s` may
    /// follow it.
    pub fn stands_alone(&self, place: Range<usize>) -> bool {
        let in_word = |character: Option<char>| character.is_some_and(|c| c.is_alphanumeric() && !is_ideograph(c));
        let before = &self.folded[..place.start];
        let phrase = &self.folded[place.clone()];
        let after = &self.folded[place.end..];
        let joined_before = in_word(before.chars().next_back()) && in_word(phrase.chars().next());
        let joined_after =
            in_word(after.strip_prefix('s').unwrap_or(after).chars().next()) && in_word(phrase.chars().next_back());
        !phrase.is_empty() && !joined_before && !joined_after
    }
}
