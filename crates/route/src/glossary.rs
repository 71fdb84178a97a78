//! Translations and synonyms.
//!
//! The English terms for Chinese words are added to both requests and documents. This lets each language find the
//! other, and lets Chinese synonyms find one another. Requests also get synonyms of their English words, so that `PPT`
//! finds `pptx`.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::terms::{Term, fold, hash, is_ideograph, stem};

/// A Chinese word, and its English terms.
type GlossaryEntry = (String, Vec<Term>);

/// The glossary, keyed by the first character of each Chinese word.
static WORDS: LazyLock<FxHashMap<char, Vec<GlossaryEntry>>> = LazyLock::new(|| {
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

/// Parses a word list, in which each line has the form `WORDS = ENGLISH WORDS`.
fn entries(list: &str) -> impl Iterator<Item = (&str, Vec<Term>)> {
    list.lines().filter_map(|line| line.split_once(" = ")).map(|(words, english)| (words, stems(english)))
}

fn stems(words: &str) -> Vec<Term> {
    let mut terms: Vec<Term> = words.split(' ').map(|word| hash(&stem(word))).collect();
    terms.sort_unstable();
    terms.dedup();
    terms
}

/// Returns the synonyms of an English term.
pub(crate) fn synonyms(term: Term) -> &'static [Term] {
    SYNONYMS.get(&term).map_or(&[], Vec::as_slice)
}

/// Calls `found` for each English translation of a Chinese word in `folded`. It passes the English term, the term's
/// share of the word's weight, and the word's byte range.
pub(crate) fn each_translation(folded: &str, mut found: impl FnMut(Term, f32, Range<usize>)) {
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
