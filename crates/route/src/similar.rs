//! Texts that have nearly the same words. MinHash picks the pairs worth comparing, so the work grows with their number.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::terms::{Term, each_term, fold};

/// The share of their terms that two texts have in common.
const ALIKE: f32 = 0.75;
/// Two texts that are just alike share a band 99% of the time.
const BANDS: u64 = 9;
const ROWS: u64 = 3;
const MAX_COMPARED: usize = 8;

/// Groups of two or more positions, each in order.
pub fn near_duplicates(texts: &[&str]) -> Vec<Vec<usize>> {
    let sketches: Vec<(Vec<Term>, Vec<u64>)> = texts.par_iter().map(|text| sketch(text)).collect();
    let (mut groups, mut group_of) = (Vec::<Vec<usize>>::new(), Vec::new());
    let mut buckets = FxHashMap::<u64, Vec<usize>>::default();
    for (at, (terms, bands)) in sketches.iter().enumerate() {
        let mut earlier = bands.iter().filter_map(|band| buckets.get(band)).flatten().copied();
        let twin = earlier.find(|&other| overlap(terms, &sketches[other].0) >= ALIKE);
        group_of.push(twin.map_or(groups.len(), |twin| group_of[twin]));
        groups.resize_with(groups.len().max(group_of[at] + 1), Vec::new);
        groups[group_of[at]].push(at);
        for band in bands.iter().filter(|_| twin.is_none_or(|twin| sketches[twin].0 != *terms)) {
            let bucket = buckets.entry(*band).or_default();
            bucket.extend((bucket.len() < MAX_COMPARED).then_some(at));
        }
    }
    groups.into_iter().filter(|group| group.len() > 1).collect()
}

/// The distinct terms of a text.
#[derive(Debug, Clone)]
pub struct Wording(Vec<Term>);

impl Wording {
    /// Analyses a text.
    pub fn new(text: &str) -> Self {
        let mut terms = Vec::new();
        each_term(&fold(text), |term, _| terms.push(term));
        terms.sort_unstable();
        terms.dedup();
        Self(terms)
    }

    /// Whether the two texts have nearly the same words.
    pub fn is_like(&self, other: &Self) -> bool {
        self.0 == other.0 && !self.0.is_empty() || overlap(&self.0, &other.0) >= ALIKE
    }
}

fn sketch(text: &str) -> (Vec<Term>, Vec<u64>) {
    let Wording(terms) = Wording::new(text);
    let least = |seed: u64| {
        terms.iter().map(|term| term.rotate_left(2 * seed as u32).wrapping_mul(0x9E37_79B9_7F4A_7C15)).min()
    };
    let bands = (0..BANDS)
        .filter_map(|band| (0..ROWS).try_fold(band, |key, row| Some(key.rotate_left(21) ^ least(band * ROWS + row)?)))
        .collect();
    (terms, bands)
}

fn overlap(a: &[Term], b: &[Term]) -> f32 {
    let shared = a.iter().filter(|term| b.binary_search(term).is_ok()).count();
    shared as f32 / (a.len() + b.len() - shared) as f32
}
