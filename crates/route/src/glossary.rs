//! Other words for the same thing.
//!
//! Requests and documents both gain the English terms for their Chinese words, so each language finds the other, and
//! Chinese synonyms find one another. Requests also gain synonyms of their English words, so `PPT` finds `pptx`.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::terms::{Term, fold, hash, is_ideograph, stem};

/// A Chinese word, and its English terms.
type Entry = (String, Vec<Term>);

/// By a word's first character.
static WORDS: LazyLock<FxHashMap<char, Vec<Entry>>> = LazyLock::new(|| {
    let mut words = FxHashMap::<char, Vec<_>>::default();
    for (chinese, terms) in entries(include_str!("glossary.txt")) {
        for word in fold(chinese).split(' ') {
            words.entry(word.chars().next().unwrap_or(' ')).or_default().push((word.to_owned(), terms.clone()));
        }
    }
    words
});

static SYNONYMS: LazyLock<FxHashMap<Term, Vec<Term>>> = LazyLock::new(|| {
    let mut synonyms = FxHashMap::<Term, Vec<Term>>::default();
    for (words, terms) in entries(include_str!("synonyms.txt")) {
        for word in stems(words) {
            synonyms.entry(word).or_default().extend(terms.iter().filter(|term| **term != word));
        }
    }
    synonyms
});

/// The lines of a list, each of which is `WORDS = ENGLISH WORDS`.
fn entries(list: &str) -> impl Iterator<Item = (&str, Vec<Term>)> {
    list.lines().filter_map(|line| line.split_once(" = ")).map(|(words, english)| (words, stems(english)))
}

fn stems(words: &str) -> Vec<Term> {
    let mut terms: Vec<Term> = words.split(' ').map(|word| hash(&stem(word))).collect();
    terms.sort_unstable();
    terms.dedup();
    terms
}

/// The other English terms for one.
pub(crate) fn synonyms(term: Term) -> &'static [Term] {
    SYNONYMS.get(&term).map_or(&[], Vec::as_slice)
}

/// Calls `found` with each English term for a word in `folded` text, its share of that word, and where the word is.
pub(crate) fn each_gloss(folded: &str, mut found: impl FnMut(Term, f32, Range<usize>)) {
    if folded.is_ascii() {
        return;
    }
    for (at, first) in folded.char_indices().filter(|(_, character)| is_ideograph(*character)) {
        for (word, terms) in WORDS.get(&first).into_iter().flatten().filter(|(word, _)| folded[at..].starts_with(word))
        {
            terms.iter().for_each(|term| found(*term, (terms.len() as f32).sqrt().recip(), at..at + word.len()));
        }
    }
}
