//! One document's terms, each with its weight.
//!
//! A weight depends on its own document alone, never on the library. That is what lets one part of an index be rebuilt
//! or cached by itself, and still give exactly what a whole rebuild would.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::glossary::each_gloss;
use crate::negation::{split_negated, without_negated_sections};
use crate::terms::{Term, each_term, fold, is_ideograph, negated};

/// Title, summary, body.
type ByField = [f32; 3];

/// A weight is the sum of BM25F, which rewards covering a request, and a cosine, which rewards being about little else.
const BM25F: ByField = [2.5, 1.0, 0.15];
const USUAL_LENGTH: ByField = [2.5, 25.0, 400.0];
const K1: f32 = 1.2;
const B: f32 = 0.75;
const COSINE: ByField = [10.0, 4.0, 1.0];
const COSINE_SHARE: f32 = 16.0;
/// A translation counts for less than a word that is there.
const GLOSS: f32 = 0.7;

thread_local! {
    static COUNTS: RefCell<FxHashMap<Term, ByField>> = RefCell::default();
}

/// An analysed document.
#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    /// Each term, its weight, and the first field that holds it.
    pub(crate) terms: Vec<(Term, f32, u8)>,
    pub(crate) is_chinese: bool,
}

impl Document {
    /// The title counts most and the body least.
    pub fn new(title: &str, summary: &str, body: &str) -> Self {
        let (summary, unwanted) = split_negated(summary);
        let (summary, body) = (&*summary, &*without_negated_sections(body));
        let terms = COUNTS.with_borrow_mut(|counts| {
            let mut bm25f = BM25F;
            for (field, text) in [title, summary, body].into_iter().enumerate() {
                let (folded, mut length) = (fold(text), 0.0);
                each_term(&folded, |term, place| {
                    counts.entry(term).or_default()[field] += 1.0;
                    // An ideograph gives two terms, and is about half a word.
                    length += if folded.as_bytes()[place.start] >= 0xE3 { 0.25 } else { 1.0 };
                });
                each_gloss(&folded, |term, share, _| counts.entry(term).or_default()[field] += GLOSS * share);
                bm25f[field] /= 1.0 - B + B * length / USUAL_LENGTH[field];
            }
            let weighted = |counts: &ByField, by: ByField| by[0] * counts[0] + by[1] * counts[1] + by[2] * counts[2];
            // Summed in f64, so that the order of the map does not show in the result.
            let norm =
                counts.values().map(|counts| f64::from(weighted(counts, COSINE).ln_1p().powi(2))).sum::<f64>().sqrt()
                    as f32;
            let weigh = |(term, counts): (Term, ByField)| {
                let (frequency, field) = (weighted(&counts, bm25f), counts.iter().position(|count| *count > 0.0));
                let cosine = weighted(&counts, COSINE).ln_1p() / norm;
                (term, frequency * (K1 + 1.0) / (frequency + K1) + COSINE_SHARE * cosine, field.unwrap_or(0) as u8)
            };
            let mut terms = turned_away(&unwanted, |term| counts.get(&term).is_some_and(|by| by[0] + by[1] > 0.0));
            terms.extend(counts.drain().map(weigh));
            counts.shrink_to(1_024);
            terms
        });
        // An ideograph says about as much as four letters.
        let ideographs = summary.chars().filter(|&character| is_ideograph(character)).count();
        Self { terms, is_chinese: ideographs * 4 > summary.chars().filter(char::is_ascii_alphabetic).count() }
    }
}

/// The terms of what a document says it is not for, except those by which it also says what it is for.
fn turned_away(unwanted: &str, is_wanted: impl Fn(Term) -> bool) -> Vec<(Term, f32, u8)> {
    let (folded, mut terms) = (fold(unwanted), Vec::new());
    each_term(&folded, |term, _| terms.push(term));
    each_gloss(&folded, |term, _, _| terms.push(term));
    terms.sort_unstable();
    terms.dedup();
    terms.into_iter().filter(|term| !is_wanted(*term)).map(|term| (negated(term), 1.0, 1)).collect()
}
