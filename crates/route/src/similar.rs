//! Finds texts that have nearly the same words. MinHash selects the pairs that are worth comparing, so the time grows
//! linearly with the number of texts.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::terms::{Term, each_term, fold};

/// Two texts are near-duplicates if they have at least this share of their terms in common.
const MIN_OVERLAP: f32 = 0.75;
/// With these settings, two texts whose overlap is exactly [`MIN_OVERLAP`] share a band 99% of the time.
const BANDS: u64 = 9;
const ROWS: u64 = 3;
const MAX_COMPARED: usize = 8;

/// Returns the groups of near-duplicates. Each group holds two or more positions in ascending order.
pub fn near_duplicates(texts: &[&str]) -> Vec<Vec<usize>> {
    let sketches: Vec<(Vec<Term>, Vec<u64>)> = texts.par_iter().map(|text| sketch(text)).collect();
    let mut groups = Vec::<Vec<usize>>::new();
    let mut group_of = Vec::new();
    let mut buckets = FxHashMap::<u64, Vec<usize>>::default();
    for (at, (terms, bands)) in sketches.iter().enumerate() {
        let mut earlier = bands.iter().filter_map(|band| buckets.get(band)).flatten().copied();
        let duplicate = earlier.find(|&other| overlap(terms, &sketches[other].0) >= MIN_OVERLAP);
        group_of.push(duplicate.map_or(groups.len(), |duplicate| group_of[duplicate]));
        groups.resize_with(groups.len().max(group_of[at] + 1), Vec::new);
        groups[group_of[at]].push(at);
        for band in bands.iter().filter(|_| duplicate.is_none_or(|duplicate| sketches[duplicate].0 != *terms)) {
            let bucket = buckets.entry(*band).or_default();
            bucket.extend((bucket.len() < MAX_COMPARED).then_some(at));
        }
    }
    groups.into_iter().filter(|group| group.len() > 1).collect()
}

/// The distinct terms of a text.
#[derive(Debug, Clone)]
pub struct TermSet {
    terms: Vec<Term>,
    /// Each term sets one bit, so a bit that only one of two sets has stands for a term that they do not share.
    signature: u128,
}

impl TermSet {
    /// Analyses a text.
    pub fn new(text: &str) -> Self {
        let mut terms = Vec::new();
        each_term(&fold(text), |term, _| terms.push(term));
        terms.sort_unstable();
        terms.dedup();
        Self { signature: terms.iter().fold(0, |bits, term| bits | 1 << (term % 127)), terms }
    }

    /// Whether the two texts have nearly the same words.
    pub fn is_near_duplicate_of(&self, other: &Self) -> bool {
        let (own, others) = (&self.terms, &other.terms);
        let fewest_unshared = (self.signature ^ other.signature).count_ones() as f32;
        // The shared terms are at most those of the smaller set, so this is the highest that the overlap can be.
        let most_shared = own.len().min(others.len()) as f32;
        most_shared >= MIN_OVERLAP * (most_shared + fewest_unshared)
            && (own == others && !own.is_empty() || overlap(own, others) >= MIN_OVERLAP)
    }
}

fn sketch(text: &str) -> (Vec<Term>, Vec<u64>) {
    let TermSet { terms, .. } = TermSet::new(text);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_rules_out_only_pairs_with_too_little_overlap() {
        let words = |from: usize, to: usize| TermSet::new(&String::from_iter((from..to).map(|at| format!("w{at}x "))));
        for length in [3, 12, 40, 300] {
            for shift in 0..length {
                for other in [words(shift, length), words(shift, length + shift)] {
                    let own = words(0, length);
                    assert_eq!(own.is_near_duplicate_of(&other), overlap(&own.terms, &other.terms) >= MIN_OVERLAP);
                }
            }
        }
        assert!(
            words(0, 40).is_near_duplicate_of(&words(10, 40)) && !words(0, 40).is_near_duplicate_of(&words(11, 40))
        );
    }
}
