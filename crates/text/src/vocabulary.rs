//! Byte pair encoding with the o200k vocabulary, which the build script has laid out so that it needs no loading.

use std::sync::LazyLock;

use regex::Regex;

use crate::slots;

/// The bytes of all tokens, in order of rank.
static BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bytes"));
/// The slots of the hash table, which [`slots`] describes.
static TABLE: &[[u8; 4]] = include_bytes!(concat!(env!("OUT_DIR"), "/table")).as_chunks().0;

/// Matches the first word of a text. The regex crate has no look-ahead, so [`words`] does the work of that branch.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = include_str!(concat!(env!("OUT_DIR"), "/pattern")).replace(r"\s+(?!\S)|", "");
    Regex::new(&format!("^(?:{pattern})")).expect("the pattern is valid")
});

/// Returns the number of tokens in `text`. The time taken is quadratic in the length of its longest word.
pub(crate) fn count(text: &str) -> usize {
    words(text).map(|word| count_word(word.as_bytes())).sum()
}

/// Splits a text into the parts that are encoded separately.
fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let found = WORD.find(text)?.as_str();
        // The last of several spaces belongs to the word after them.
        let spaces = found.strip_suffix(|last: char| last.is_whitespace() && !matches!(last, '\r' | '\n'));
        let word = spaces.filter(|spaces| !spaces.is_empty() && found.len() < text.len()).unwrap_or(found);
        text = &text[word.len()..];
        Some(word)
    })
}

/// Starts with single bytes, and merges the two neighbours that form the token of the lowest rank until none do.
fn count_word(word: &[u8]) -> usize {
    if rank(word) != slots::EMPTY {
        return 1;
    }
    let mut bounds = Vec::from_iter(0..=word.len());
    let mut ranks = Vec::from_iter(word.windows(2).map(rank));
    while let Some(lowest) = ranks.iter().copied().min().filter(|&lowest| lowest != slots::EMPTY) {
        let at = ranks.iter().take_while(|&&rank| rank != lowest).count();
        bounds.remove(at + 1);
        ranks.remove(at);
        for pair in at.saturating_sub(1)..ranks.len().min(at + 1) {
            ranks[pair] = rank(&word[bounds[pair]..bounds[pair + 2]]);
        }
    }
    bounds.len() - 1
}

/// Returns a number that sorts tokens by their rank, or [`slots::EMPTY`] if the bytes are not a token.
fn rank(token: &[u8]) -> u32 {
    slots::of(token)
        .map(|slot| u32::from_le_bytes(TABLE[slot]))
        .find(|&place| place == slots::EMPTY || BYTES[place as usize >> 8..][..place as usize & 0xFF] == *token)
        .unwrap_or(slots::EMPTY)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn count_of_tiktoken(text: &str) -> usize {
        tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
    }

    #[test]
    fn prose_and_code_have_as_many_tokens_as_in_tiktoken() {
        for text in
            [include_str!("vocabulary.rs"), "等待期为九十天，期间出险不予理赔。  We'LL see <|endoftext|> 👩‍👩‍👧\r\n\r\n  "]
        {
            assert_eq!(count(text), count_of_tiktoken(text));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2_000))]
        #[test]
        fn any_text_has_as_many_tokens_as_in_tiktoken(text in r"([aeTst'1/.= \t\r\n\u{3000}\u{301}]|[一-龥]|\PC){0,60}") {
            prop_assert_eq!(count(&text), count_of_tiktoken(&text));
        }
    }
}
