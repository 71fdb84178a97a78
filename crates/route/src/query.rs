//! A request's terms.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::filler::{Filler, Kind};
use crate::glossary::{each_gloss, synonyms};
use crate::terms::{Term, each_term, fold, is_ideograph};

/// What each kind of term weighs, where a word of the request has 1. Several translations or synonyms share theirs.
const EVERYDAY: f32 = 0.6;
const TRANSLATION: f32 = 1.25;
const SYNONYM: f32 = 0.7;

/// A request, analysed.
#[derive(Debug, Clone)]
pub struct Query {
    folded: String,
    pub(crate) terms: Vec<QueryTerm>,
    pub(crate) is_chinese: bool,
}

/// One distinct term.
#[derive(Debug, Clone)]
pub(crate) struct QueryTerm {
    pub term: Term,
    pub weight: f32,
    /// Where the words that it first came from stand in the folded request.
    pub place: Range<usize>,
    pub source: Source,
}

/// What a term was made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// A word that is not made of ideographs.
    Word,
    /// One ideograph.
    Character,
    /// Two neighbouring ideographs.
    Pair,
    /// The English for a Chinese word of the request.
    Translation,
    /// Another English word for one of the request.
    Synonym,
}

impl QueryTerm {
    pub fn is_english(&self) -> bool {
        !matches!(self.source, Source::Character | Source::Pair)
    }
}

/// Gathers distinct terms.
#[derive(Default)]
struct Terms {
    list: Vec<QueryTerm>,
    /// Where each is in the list.
    seen: FxHashMap<Term, usize>,
}

impl Terms {
    fn add(&mut self, term: Term, weight: f32, place: Range<usize>, source: Source) {
        let at = *self.seen.entry(term).or_insert(self.list.len());
        match self.list.get_mut(at) {
            Some(known) => known.weight += weight,
            None => self.list.push(QueryTerm { term, weight, place, source }),
        }
    }

    /// In the order of the request. Saying a word again adds little, and a synonym never adds to a word that is there.
    fn with_synonyms(mut self) -> Vec<QueryTerm> {
        for word in Vec::from_iter(self.list.iter().filter(|term| term.source == Source::Word).cloned()) {
            let synonyms = synonyms(word.term);
            for &term in synonyms {
                if !self.seen.contains_key(&term) {
                    self.add(term, SYNONYM / (synonyms.len() as f32).sqrt(), word.place.clone(), Source::Synonym);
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

impl Query {
    /// Analyses a request in any mix of English and Chinese.
    pub fn new(text: &str) -> Self {
        let folded = fold(text);
        let filler = Filler::of(&folded);
        let mut terms = Terms::default();
        let mut known_words = FxHashSet::default();
        each_gloss(&folded, |term, share, place| {
            known_words.insert(place.clone());
            terms.add(term, share * TRANSLATION, place, Source::Translation);
        });
        each_term(&folded, |term, place| {
            let weight = match filler.kind(term, place.clone()) {
                _ if known_words.contains(&place) => 1.0,
                Kind::Filler => return,
                Kind::Everyday => EVERYDAY,
                Kind::Content => 1.0,
            };
            let source = match folded[place.clone()].chars().filter(|&c| is_ideograph(c)).count() {
                0 => Source::Word,
                1 => Source::Character,
                _ => Source::Pair,
            };
            terms.add(term, weight, place, source);
        });
        let terms = terms.with_synonyms();
        let is_chinese = folded.chars().filter(|&c| is_ideograph(c)).count() * 4
            > folded.bytes().filter(u8::is_ascii_alphabetic).count();
        Self { folded, terms, is_chinese }
    }

    /// The request, [folded](crate::fold).
    pub fn text(&self) -> &str {
        &self.folded
    }

    /// About how many words it has, without its filler. An ideograph is half a word.
    pub fn words(&self) -> f32 {
        let words = self.terms.iter().map(|term| match term.source {
            Source::Word => term.weight,
            Source::Character => term.weight / 2.0,
            _ => 0.0,
        });
        words.sum()
    }

    /// Whether this part of [`Self::text`] is whole words, or their plural, and not part of a longer one.
    pub fn stands_alone(&self, place: Range<usize>) -> bool {
        let in_word = |character: Option<char>| character.is_some_and(|c| c.is_alphanumeric() && !is_ideograph(c));
        let (before, phrase, after) =
            (&self.folded[..place.start], &self.folded[place.clone()], &self.folded[place.end..]);
        let joined_before = in_word(before.chars().next_back()) && in_word(phrase.chars().next());
        let joined_after =
            in_word(after.strip_prefix('s').unwrap_or(after).chars().next()) && in_word(phrase.chars().next_back());
        !phrase.is_empty() && !joined_before && !joined_after
    }
}
