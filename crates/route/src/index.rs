//! An index that is made of segments.
//!
//! A document's name decides which segment it belongs to, and a segment's id is a hash of its documents' content. An
//! edit therefore rebuilds only one segment, and a cached segment can never be stale.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::Xxh3;

use crate::document::SearchDocument;
use crate::segment::{MAX_DOCUMENTS, Segment};
use crate::terms::{Term, hash};

/// The upper limit on the average number of documents in a segment. Larger segments would slow down edits, and smaller
/// ones would slow down queries.
const SEGMENT_SIZE: usize = 4_096;
/// Smaller segments are not cached, because analysing them again is too quick to be worth a file.
const MIN_CACHED: usize = 200;
/// These are hashed into every segment's id, so a change in how text is analysed or stored invalidates the cache.
const ANALYSIS_SOURCES: [&str; 7] = [
    env!("CARGO_PKG_VERSION"),
    include_str!("document.rs"),
    include_str!("glossary.rs"),
    include_str!("glossary.txt"),
    include_str!("negation.rs"),
    include_str!("segment.rs"),
    include_str!("terms.rs"),
];

/// A collection of documents that are analysed only when their segment has to be built.
pub trait Corpus: Sync {
    /// Returns each document's name, and a hash of everything that its analysis depends on.
    fn identities(&self) -> Vec<(&str, u64)>;
    /// Analyses the document at this position.
    fn analyse(&self, position: usize) -> SearchDocument;
}

/// Stores segments between runs of the program. It is allowed to lose or damage them.
pub trait SegmentCache: Sync {
    /// Returns the bytes that were stored under this id.
    fn get(&self, id: u128) -> Option<Bytes>;
    /// Stores the bytes under this id, if possible.
    fn put(&self, id: u128, bytes: &[u8]);
}

/// An immutable index of documents. It identifies each document by its position in the input.
#[derive(Debug, Default)]
pub struct Index {
    /// Each segment, with its id and its first slot.
    pub(crate) segments: Vec<(u128, usize, Arc<Segment>)>,
    /// The position of the document in each slot.
    pub(crate) positions: Vec<u32>,
    /// The slot of the document at each position.
    pub(crate) slots: Vec<u32>,
    vocabulary: OnceLock<FxHashSet<Term>>,
}

impl Index {
    /// Indexes documents that are analysed already.
    pub fn new(documents: &[&SearchDocument]) -> Self {
        let parts = documents.chunks(MAX_DOCUMENTS).enumerate();
        Self::join(
            parts
                .map(|(at, part)| {
                    (0, Segment::new(part).into(), Vec::from_iter((at * MAX_DOCUMENTS..).take(part.len())))
                })
                .collect(),
        )
    }

    /// Indexes a corpus in parallel, taking each segment that has not changed from `previous` or from the cache.
    pub fn of(corpus: &dyn Corpus, previous: Option<&Self>, cache: Option<&dyn SegmentCache>) -> Self {
        let identities = corpus.identities();
        let mut buckets = vec![Vec::new(); identities.len().div_ceil(SEGMENT_SIZE).next_power_of_two()];
        for (position, (name, _)) in identities.iter().enumerate() {
            let at = hash(name) as usize % buckets.len();
            buckets[at].push(position);
        }
        let mut base_hash = Xxh3::new();
        ANALYSIS_SOURCES.iter().for_each(|source| base_hash.update(source.as_bytes()));
        let segment = |members: &[usize]| {
            let mut id = base_hash.clone();
            members.iter().for_each(|&position| id.update(&identities[position].1.to_le_bytes()));
            let id = id.digest128();
            let cache = cache.filter(|_| members.len() >= MIN_CACHED);
            let reused = previous
                .and_then(|previous| previous.segments.iter().find(|(known, ..)| *known == id))
                .map(|(.., segment)| segment.clone());
            let cached = || Segment::read(cache?.get(id)?, members.len());
            let build = || {
                let documents: Vec<SearchDocument> = members.par_iter().map(|&at| corpus.analyse(at)).collect();
                let segment = Segment::new(&Vec::from_iter(&documents));
                cache.inspect(|cache| cache.put(id, &segment.bytes));
                // The cache's copy can be shared with other processes.
                cached().unwrap_or(segment)
            };
            let segment = reused.unwrap_or_else(|| cached().unwrap_or_else(build).into());
            (id, segment, members.to_vec())
        };
        Self::join(buckets.par_iter().flat_map_iter(|bucket| bucket.chunks(MAX_DOCUMENTS)).map(segment).collect())
    }

    fn join(parts: Vec<(u128, Arc<Segment>, Vec<usize>)>) -> Self {
        let mut index = Self::default();
        for (id, segment, members) in parts {
            let first = index.positions.len();
            index.positions.extend(segment.members().map(|member| members[member] as u32));
            index.segments.push((id, first, segment));
        }
        index.slots = vec![0; index.positions.len()];
        index.positions.iter().zip(0..).for_each(|(&position, slot)| index.slots[position as usize] = slot);
        index
    }

    /// Returns the terms of all documents. The set is built the first time that a request has an unknown word.
    pub(crate) fn vocabulary(&self) -> &FxHashSet<Term> {
        self.vocabulary.get_or_init(|| {
            self.segments
                .iter()
                .flat_map(|(.., segment)| segment.terms())
                .map(|term| u64::from_le_bytes(*term))
                .collect()
        })
    }
}
