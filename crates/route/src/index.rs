//! The inverted index. A posting carries its document's weight under each of three scorers.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::Document;
use crate::document::ByField;
use crate::terms::Term;

/// Two TF-IDF cosines, one blind to the body, and BM25F. A body helps at low weight and hurts at full weight.
const HEADLINE_COSINE: ByField<f32> = [2.0, 1.0, 0.0];
const FULL_COSINE: ByField<f32> = [8.0, 4.0, 1.0];
const BM25F: ByField<f32> = [2.0, 1.0, 0.1];
const K1: f32 = 1.2;
const B: f32 = 0.75;

/// Headline cosine, full cosine, BM25F.
pub(crate) type ByScorer = [f32; 3];

/// An immutable index over documents, which it knows by their position.
#[derive(Debug, Default)]
pub struct Index {
    pub(crate) terms: FxHashMap<Term, TermEntry>,
    pub(crate) postings: Vec<(u32, ByScorer)>,
    pub(crate) is_chinese: Vec<bool>,
}

#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct TermEntry {
    pub start: usize,
    /// How many documents hold the term, and so how many postings follow `start`.
    pub documents: u32,
    /// How many hold it in their title or summary.
    headlines: u32,
    pub idf: ByScorer,
}

impl Index {
    /// Indexes the documents, in parallel.
    pub fn new(documents: &[&Document]) -> Self {
        let mut terms = FxHashMap::<Term, TermEntry>::default();
        for (term, [title, summary, _]) in documents.iter().flat_map(|document| &document.counts) {
            let entry = terms.entry(*term).or_default();
            entry.documents += 1;
            entry.headlines += u32::from(title | summary != 0);
        }
        let (total, mut end) = (documents.len() as f32, 0);
        for entry in terms.values_mut() {
            end += entry.documents as usize;
            entry.start = end;
            entry.idf = idf(total, entry.headlines, entry.documents);
        }
        let mean_lengths: ByField<f32> = std::array::from_fn(|field| {
            (documents.iter().map(|document| document.lengths[field]).sum::<f32>() / total).max(1.0)
        });
        let weights: Vec<_> = documents.par_iter().map(|document| weigh(document, &terms, mean_lengths)).collect();
        let mut postings = vec![(0, [0.0; 3]); end];
        // Filled from the back, which leaves each `start` at its term's first posting.
        for (position, (document, weights)) in documents.iter().zip(weights).enumerate().rev() {
            for ((term, _), weights) in document.counts.iter().zip(weights) {
                let entry = terms.entry(*term).or_default();
                entry.start -= 1;
                postings[entry.start] = (position as u32, weights);
            }
        }
        Self { terms, postings, is_chinese: documents.iter().map(|document| document.is_chinese).collect() }
    }
}

pub(crate) fn idf(total: f32, headlines: u32, documents: u32) -> ByScorer {
    let smooth = |holders: u32| ((1.0 + total) / (1.0 + holders as f32)).ln() + 1.0;
    let holders = documents as f32;
    [smooth(headlines), smooth(documents), (1.0 + (total - holders + 0.5) / (holders + 0.5)).ln()]
}

fn weigh(document: &Document, terms: &FxHashMap<Term, TermEntry>, mean_lengths: ByField<f32>) -> Vec<ByScorer> {
    let bm25f: ByField<f32> =
        std::array::from_fn(|field| BM25F[field] / (1.0 - B + B * document.lengths[field] / mean_lengths[field]));
    let mut weights: Vec<ByScorer> = (document.counts.iter())
        .map(|(term, counts)| {
            let weighted = |by: ByField<f32>| by.iter().zip(counts).map(|(w, &n)| w * f32::from(n)).sum::<f32>();
            let (idf, frequency) = (terms[term].idf, weighted(bm25f));
            [
                weighted(HEADLINE_COSINE).ln_1p() * idf[0],
                weighted(FULL_COSINE).ln_1p() * idf[1],
                frequency * (K1 + 1.0) / (frequency + K1),
            ]
        })
        .collect();
    for cosine in 0..2 {
        let norm = weights.iter().map(|weight| weight[cosine].powi(2)).sum::<f32>().sqrt().max(f32::EPSILON);
        weights.iter_mut().for_each(|weight| weight[cosine] /= norm);
    }
    weights
}
