//! Suggests corrections for an English word that no document contains.

use crate::terms::{Term, hash, stem};

/// Shorter words are not corrected, because they are too often one edit away from another real word. This is especially
/// true of replacing a letter, so that edit has a higher minimum.
const MIN_LENGTH: usize = 5;
const MIN_LENGTH_FOR_WRONG_LETTER: usize = 7;
const MAX_LENGTH: usize = 20;

/// Returns the terms that are one edit away from `word`. The first letter is kept, because people seldom get it wrong.
pub(crate) fn near_terms(word: &str) -> Vec<Term> {
    let mut near = Vec::new();
    if !(MIN_LENGTH..=MAX_LENGTH).contains(&word.len()) || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return near;
    }
    // A typo in the ending changes what the stemmer removes, so the few deletions and swaps are each stemmed again.
    for at in 1..word.len() {
        near.extend((word.len() > MIN_LENGTH).then(|| hash(&stem(&[&word[..at], &word[at + 1..]].concat()))));
        near.extend(
            word.get(at + 1..at + 2)
                .map(|next| hash(&stem(&[&word[..at], next, &word[at..=at], &word[at + 2..]].concat()))),
        );
    }
    let root = stem(word);
    let mut candidate = String::new();
    let replaced = if word.len() >= MIN_LENGTH_FOR_WRONG_LETTER { 0..2 } else { 0..1 };
    for (at, replaced) in (1..root.len()).flat_map(|at| replaced.clone().map(move |replaced| (at, replaced))) {
        for letter in 'a'..='z' {
            candidate.clear();
            candidate.push_str(&root[..at]);
            candidate.push(letter);
            candidate.push_str(&root[at + replaced..]);
            near.push(hash(&candidate));
        }
    }
    near
}
