//! Analyses one document into weighted terms.
//!
//! A weight depends only on its own document, never on the rest of the library. One segment of an index can therefore
//! be rebuilt or cached by itself, and the result is exactly that of a full rebuild.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::glossary::each_translation;
use crate::negation::{split_negated, without_negated_sections};
use crate::terms::{Term, each_term, fold, is_ideograph, negated};

/// One value for each field: the title, the summary and the body.
type ByField = [f32; 3];

/// The weight of each field in BM25F. A term's weight is the sum of two parts: BM25F, which rewards a document for
/// covering the request, and a cosine, which rewards it for being about little else.
const BM25F: ByField = [2.5, 1.0, 0.15];
const TYPICAL_LENGTH: ByField = [2.5, 25.0, 400.0];
const K1: f32 = 1.2;
const B: f32 = 0.75;
const COSINE: ByField = [10.0, 4.0, 1.0];
const COSINE_SHARE: f32 = 16.0;
/// A translated term counts for less than a word that the text really contains.
const TRANSLATION_WEIGHT: f32 = 0.7;

thread_local! {
    static COUNTS: RefCell<FxHashMap<Term, ByField>> = RefCell::default();
}

/// An analysed document.
#[derive(Debug, Clone, PartialEq)]
pub struct SearchDocument {
    /// Each term with its weight and the first field that contains it.
    pub(crate) terms: Vec<(Term, f32, u8)>,
    pub(crate) is_chinese: bool,
}

impl SearchDocument {
    /// Analyses a document. Words in the title count most, and words in the body count least.
    pub fn new(title: &str, summary: &str, body: &str) -> Self {
        let (summary, unwanted) = split_negated(summary);
        let summary = &*summary;
        let body = &*without_negated_sections(body);
        let terms = COUNTS.with_borrow_mut(|counts| {
            let mut bm25f = BM25F;
            for (field, text) in [title, summary, body].into_iter().enumerate() {
                let folded = fold(text);
                let mut length = 0.0;
                each_term(&folded, |term, place| {
                    counts.entry(term).or_default()[field] += 1.0;
                    // An ideograph gives two terms, and is about half a word.
                    length += if folded.as_bytes()[place.start] >= 0xE3 { 0.25 } else { 1.0 };
                });
                each_translation(&folded, |term, share, _| {
                    counts.entry(term).or_default()[field] += TRANSLATION_WEIGHT * share
                });
                bm25f[field] /= 1.0 - B + B * length / TYPICAL_LENGTH[field];
            }
            let weighted = |counts: &ByField, by: ByField| by[0] * counts[0] + by[1] * counts[1] + by[2] * counts[2];
            // The sum uses f64, so that the map's iteration order does not affect the result.
            let norm =
                counts.values().map(|counts| f64::from(weighted(counts, COSINE).ln_1p().powi(2))).sum::<f64>().sqrt()
                    as f32;
            let weigh = |(term, counts): (Term, ByField)| {
                let frequency = weighted(&counts, bm25f);
                let field = counts.iter().position(|count| *count > 0.0);
                let cosine = weighted(&counts, COSINE).ln_1p() / norm;
                (term, frequency * (K1 + 1.0) / (frequency + K1) + COSINE_SHARE * cosine, field.unwrap_or(0) as u8)
            };
            let mut terms = negated_terms(&unwanted, |term| counts.get(&term).is_some_and(|by| by[0] + by[1] > 0.0));
            terms.extend(counts.drain().map(weigh));
            counts.shrink_to(1_024);
            terms
        });
        // One ideograph carries about as much meaning as four letters.
        let ideographs = summary.chars().filter(|&character| is_ideograph(character)).count();
        Self { terms, is_chinese: ideographs * 4 > summary.chars().filter(char::is_ascii_alphabetic).count() }
    }
}

/// Returns the negated terms for the text in which a document says what it is not for. Terms that the document also
/// uses to say what it is for are left out.
fn negated_terms(unwanted: &str, is_wanted: impl Fn(Term) -> bool) -> Vec<(Term, f32, u8)> {
    let folded = fold(unwanted);
    let mut terms = Vec::new();
    each_term(&folded, |term, _| terms.push(term));
    each_translation(&folded, |term, _, _| terms.push(term));
    terms.sort_unstable();
    terms.dedup();
    terms.into_iter().filter(|term| !is_wanted(*term)).map(|term| (negated(term), 1.0, 1)).collect()
}
