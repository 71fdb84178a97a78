//! What an English word that no document holds may have been meant to be.

use crate::terms::{Term, hash, stem};

/// Shorter words are too often one slip away from another real word; more so by a wrong letter than by other slips.
const SHORTEST: usize = 5;
const SHORTEST_FOR_WRONG_LETTER: usize = 7;
const LONGEST: usize = 20;

/// The terms that are one slip away. People seldom get the first letter wrong.
pub(crate) fn near_terms(word: &str) -> Vec<Term> {
    let mut near = Vec::new();
    if !(SHORTEST..=LONGEST).contains(&word.len()) || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return near;
    }
    // A slip in the ending changes what the stemmer takes off, so these few are stemmed afresh.
    for at in 1..word.len() {
        near.extend((word.len() > SHORTEST).then(|| hash(&stem(&[&word[..at], &word[at + 1..]].concat()))));
        near.extend(
            word.get(at + 1..at + 2)
                .map(|next| hash(&stem(&[&word[..at], next, &word[at..=at], &word[at + 2..]].concat()))),
        );
    }
    let (root, mut draft) = (stem(word), String::new());
    let replaced = if word.len() >= SHORTEST_FOR_WRONG_LETTER { 0..2 } else { 0..1 };
    for (at, replaced) in (1..root.len()).flat_map(|at| replaced.clone().map(move |replaced| (at, replaced))) {
        for letter in 'a'..='z' {
            draft.clear();
            draft.push_str(&root[..at]);
            draft.push(letter);
            draft.push_str(&root[at + replaced..]);
            near.push(hash(&draft));
        }
    }
    near
}
