//! Splits text into terms. English words become stems. Chinese text becomes single characters and pairs of neighbouring
//! characters.
//!
//! Pairs need no dictionary, and give better rankings than the words that a segmenter finds.

use std::borrow::Cow;
use std::cell::RefCell;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

/// A term is represented by its hash, so documents can be analysed in parallel without a shared dictionary.
pub(crate) type Term = u64;

/// Words of more bytes than this are skipped, because they are probably hashes or encoded data.
const MAX_WORD: usize = 40;
const MAX_CACHED_STEMS: usize = 100_000;

const STOP_WORDS: &str = "a about above after again all also am an and any are as at be because been before being \
    below between both but by can could d did do does doing don down during each few for from further had has have \
    having he her here hers him his how i if in into is it its itself just ll m me more most my myself no nor not now \
    of off on once only or other our ours out over own please re s same she should so some such t than that the their \
    theirs them then there these they this those through to too under until up ve very was we were what when where \
    which while who whom why will with would you your yours";

thread_local! {
    /// Maps a word's hash to its term, or to `None` for a stop word. It exists because stemming is most of the cost of
    /// indexing.
    static STEMS: RefCell<FxHashMap<u64, Option<Term>>> = RefCell::default();
}

/// Normalises text for matching. It lowers the case, replaces full-width forms with ordinary ones, and converts
/// traditional Chinese characters to simplified ones.
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        match line.is_ascii() {
            true => folded.push_str(line),
            false if line.contains(is_ideograph) => {
                folded.extend(fast2s::convert(line).nfkc().flat_map(char::to_lowercase))
            }
            false => folded.extend(line.nfkc().flat_map(char::to_lowercase)),
        }
    }
    folded.make_ascii_lowercase();
    folded
}

/// Whether the character is of a script that is written without spaces between words.
pub fn is_ideograph(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{323af}')
}

/// Calls `found` with each term of `folded` text, and the byte range it came from.
pub(crate) fn each_term(folded: &str, mut found: impl FnMut(Term, std::ops::Range<usize>)) {
    let mut word_start = None;
    let mut previous_ideograph = None;
    STEMS.with_borrow_mut(|stems| {
        for (at, character) in folded.char_indices().chain([(folded.len(), ' ')]) {
            let ideograph = is_ideograph(character);
            if character.is_alphanumeric() && !ideograph {
                word_start.get_or_insert(at);
            } else if let Some(start) = word_start.take()
                && let Some(term) = word_term(&folded[start..at], stems)
            {
                found(term, start..at);
            }
            if ideograph {
                let end = at + character.len_utf8();
                for start in previous_ideograph.into_iter().chain([at]) {
                    found(hash(&folded[start..end]), start..end);
                }
            }
            previous_ideograph = ideograph.then_some(at);
        }
    });
}

fn word_term(word: &str, stems: &mut FxHashMap<u64, Option<Term>>) -> Option<Term> {
    if word.len() > MAX_WORD {
        return None;
    }
    if stems.is_empty() || stems.len() > MAX_CACHED_STEMS {
        *stems = STOP_WORDS.split_whitespace().map(|word| (hash(word), None)).collect();
    }
    *stems.entry(hash(word)).or_insert_with(|| Some(hash(&stem(word))))
}

pub(crate) fn stem(word: &str) -> Cow<'_, str> {
    Stemmer::create(Algorithm::English).stem(word)
}

/// Returns the term that is indexed when a document says that it is not for `term`.
pub(crate) fn negated(term: Term) -> Term {
    !term
}

pub(crate) fn hash(text: &str) -> Term {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}
