//! An index made of segments. A document's name decides its segment, and a segment is known by its documents' content,
//! so an edit rebuilds one segment and a cached one cannot be stale.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::Xxh3;

use crate::Document;
use crate::segment::{MAX_DOCUMENTS, Segment};
use crate::terms::{Term, hash};

/// On average, at most. More would slow an edit, and fewer a query.
const SEGMENT_SIZE: usize = 4_096;
/// Analysing fewer is quicker than a file is worth.
const MIN_CACHED: usize = 200;
/// Whatever changes how text is analysed or stored changes every segment's id.
const RECIPE: [&str; 7] = [
    env!("CARGO_PKG_VERSION"),
    include_str!("document.rs"),
    include_str!("glossary.rs"),
    include_str!("glossary.txt"),
    include_str!("negation.rs"),
    include_str!("segment.rs"),
    include_str!("terms.rs"),
];

/// Documents that are analysed only if need be.
pub trait Corpus: Sync {
    /// Each document's name, and a hash of all that its analysis depends on.
    fn identities(&self) -> Vec<(&str, u64)>;
    /// The document at this position.
    fn analyse(&self, position: usize) -> Document;
}

/// Where segments outlive a process. It may lose or damage any.
pub trait Cache: Sync {
    /// What was put under this id.
    fn get(&self, id: u128) -> Option<Vec<u8>>;
    /// Keeps it, if it can.
    fn put(&self, id: u128, bytes: &[u8]);
}

/// An immutable index over documents, which it knows by their position.
#[derive(Debug, Default)]
pub struct Index {
    /// Each with its id and its first slot.
    pub(crate) segments: Vec<(u128, usize, Arc<Segment>)>,
    /// The position of the document in each slot.
    pub(crate) positions: Vec<u32>,
    /// The slot of the document at each position.
    pub(crate) slots: Vec<u32>,
    vocabulary: OnceLock<FxHashSet<Term>>,
}

impl Index {
    /// Indexes documents that are analysed already.
    pub fn new(documents: &[&Document]) -> Self {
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
    pub fn of(corpus: &dyn Corpus, previous: Option<&Self>, cache: Option<&dyn Cache>) -> Self {
        let identities = corpus.identities();
        let mut buckets = vec![Vec::new(); identities.len().div_ceil(SEGMENT_SIZE).next_power_of_two()];
        for (position, (name, _)) in identities.iter().enumerate() {
            let at = hash(name) as usize % buckets.len();
            buckets[at].push(position);
        }
        let mut recipe = Xxh3::new();
        RECIPE.iter().for_each(|source| recipe.update(source.as_bytes()));
        let segment = |members: &[usize]| {
            let mut id = recipe.clone();
            members.iter().for_each(|&position| id.update(&identities[position].1.to_le_bytes()));
            let (id, cache) = (id.digest128(), cache.filter(|_| members.len() >= MIN_CACHED));
            let kept = previous
                .and_then(|previous| previous.segments.iter().find(|(known, ..)| *known == id))
                .map(|(.., segment)| segment.clone());
            let segment =
                kept.or_else(|| Some(Segment::read(cache?.get(id)?, members.len())?.into())).unwrap_or_else(|| {
                    let documents: Vec<Document> =
                        members.par_iter().map(|&position| corpus.analyse(position)).collect();
                    let segment = Segment::new(&Vec::from_iter(&documents));
                    cache.inspect(|cache| cache.put(id, &segment.bytes));
                    segment.into()
                });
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

    /// Every term of any document. It is gathered when a request first has a word that none of them holds.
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
