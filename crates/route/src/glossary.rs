//! Chinese words to English terms. Requests and documents both gain them, so each language finds the other, and Chinese
//! synonyms find one another.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::terms::{Term, fold, hash, is_ideograph, stem};

/// A Chinese word, and its English terms.
type Entry = (String, Vec<Term>);

/// By a word's first character.
static WORDS: LazyLock<FxHashMap<char, Vec<Entry>>> = LazyLock::new(|| {
    let mut words = FxHashMap::<char, Vec<_>>::default();
    for (chinese, english) in include_str!("glossary.txt").lines().filter_map(|line| line.split_once(" = ")) {
        let mut terms: Vec<Term> = english.split(' ').map(|word| hash(&stem(word))).collect();
        terms.sort_unstable();
        terms.dedup();
        for word in fold(chinese).split(' ') {
            words.entry(word.chars().next().unwrap_or(' ')).or_default().push((word.to_owned(), terms.clone()));
        }
    }
    words
});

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
