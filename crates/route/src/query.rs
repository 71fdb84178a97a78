//! A request's terms.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::glossary::each_gloss;
use crate::terms::{Term, each_term, fold, is_ideograph};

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
    /// It is not made of ideographs, though it may be their translation.
    pub is_english: bool,
}

impl Query {
    /// Analyses a request in any mix of English and Chinese.
    pub fn new(text: &str) -> Self {
        let (folded, mut terms, mut seen) = (fold(text), Vec::<QueryTerm>::new(), FxHashMap::default());
        let mut add = |term: Term, count: f32, place: Range<usize>, is_english: bool| {
            let at = *seen.entry(term).or_insert(terms.len());
            terms.extend((at == terms.len()).then_some(QueryTerm { term, weight: 0.0, place, is_english }));
            terms[at].weight += count;
        };
        each_term(&folded, |term, place| add(term, 1.0, place.clone(), !folded[place].starts_with(is_ideograph)));
        each_gloss(&folded, |term, share, place| add(term, share, place, true));
        terms.iter_mut().filter(|term| term.weight > 1.0).for_each(|term| term.weight = 1.0 + term.weight.ln() / 2.0);
        terms.sort_by_key(|term| term.place.start);
        let is_chinese = folded.chars().filter(|&c| is_ideograph(c)).count() * 4
            > folded.bytes().filter(u8::is_ascii_alphabetic).count();
        Self { folded, terms, is_chinese }
    }

    /// The request, [folded](crate::fold).
    pub fn text(&self) -> &str {
        &self.folded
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
