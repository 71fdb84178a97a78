//! The inverted index of a few thousand documents. It has the same byte layout in memory and in the cache.

use bytes::Bytes;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::document::SearchDocument;
use crate::terms::Term;

/// The limit exists because a posting has 16 bits for the document's slot.
pub(crate) const MAX_DOCUMENTS: usize = 60_000;
/// A weight is multiplied by this and stored in 14 bits, which is enough because weights are below 20.
const WEIGHT_SCALE: f32 = 800.0;

/// An inverted index in one buffer. The layout is little-endian: a checksum, three counts, and then the arrays
/// `members`, `terms`, `starts` and `postings`.
#[derive(Debug)]
pub(crate) struct Segment {
    pub bytes: Bytes,
    /// The number of documents that are not Chinese. They occupy the first slots.
    pub english: usize,
    /// The byte offsets of `terms`, `starts` and `postings`.
    parts: [usize; 3],
}

const HEADER: usize = 8 + 3 * 4;

/// The occurrence of a term in a document: 16 bits for the slot, 14 for the weight and 2 for the field.
#[derive(Clone, Copy)]
pub(crate) struct Posting(pub [u8; 4]);

impl Posting {
    pub fn slot(self) -> usize {
        (u32::from_le_bytes(self.0) >> 16) as usize
    }

    /// Returns the weight multiplied by `factor`. In a loop, this compiles to one multiplication for each posting.
    pub fn weight_times(self, factor: f32) -> f32 {
        (u32::from_le_bytes(self.0) >> 2 & 0x3FFF) as f32 * (factor / WEIGHT_SCALE)
    }

    pub fn field(self) -> usize {
        usize::from(self.0[0] & 3)
    }

    /// Whether the term is in the title or the summary, and not only in the body.
    pub fn is_in_title_or_summary(self) -> bool {
        self.field() < 2
    }
}

/// Finds a term by interpolation search. Terms are evenly distributed hashes, so two guesses land within a few entries
/// of the right one. A binary search would miss the CPU cache at most of its steps.
fn find(terms: &[[u8; 8]], wanted: Term) -> Option<usize> {
    let last = terms.len().checked_sub(1)?;
    let term = |at: usize| u64::from_le_bytes(terms[at]);
    let place = |term: Term| ((u128::from(term) * terms.len() as u128) >> 64) as usize;
    let mut at = (2 * place(wanted)).saturating_sub(place(term(place(wanted)))).min(last);
    while at > 0 && term(at) > wanted {
        at -= 1;
    }
    while at < last && term(at) < wanted {
        at += 1;
    }
    (term(at) == wanted).then_some(at)
}

impl Segment {
    pub fn new(documents: &[&SearchDocument]) -> Self {
        let mut members = Vec::from_iter(0..documents.len());
        members.sort_by_key(|&member| documents[member].is_chinese);
        let mut places = FxHashMap::<Term, u32>::default();
        documents
            .iter()
            .flat_map(|document| &document.terms)
            .for_each(|(term, ..)| *places.entry(*term).or_default() += 1);
        let mut terms = Vec::from_iter(places.keys().copied());
        terms.sort_unstable();

        let counts = [documents.len(), documents.iter().filter(|document| !document.is_chinese).count(), terms.len()];
        let mut bytes = vec![0; 8];
        bytes
            .extend(counts.into_iter().chain(members.iter().copied()).flat_map(|number| (number as u32).to_le_bytes()));
        bytes.extend(terms.iter().flat_map(|term| term.to_le_bytes()));
        let mut end = 0_u32;
        for term in &terms {
            bytes.extend(end.to_le_bytes());
            end += std::mem::replace(places.entry(*term).or_default(), end);
        }
        bytes.extend(end.to_le_bytes());
        let start = bytes.len();
        bytes.reserve_exact(4 * end as usize);
        bytes.resize(start + 4 * end as usize, 0);
        let postings = bytes[start..].as_chunks_mut().0;
        for (slot, &member) in members.iter().enumerate() {
            for &(term, weight, field) in &documents[member].terms {
                let place = places.entry(term).or_default();
                let quantised = ((weight * WEIGHT_SCALE + 0.5) as u32).clamp(1, 0x3FFF);
                postings[*place as usize] = ((slot as u32) << 16 | quantised << 2 | u32::from(field)).to_le_bytes();
                *place += 1;
            }
        }
        let checksum = xxh3_64(&bytes[8..]);
        bytes[..8].copy_from_slice(&checksum.to_le_bytes());
        Self::from_parts(bytes.into(), counts)
    }

    /// Returns `None` unless the bytes are an undamaged segment with that number of documents.
    pub fn read(bytes: Bytes, documents: usize) -> Option<Self> {
        let (checksum, rest) = bytes.split_first_chunk()?;
        let counts = rest.as_chunks().0.first_chunk::<3>()?.map(|count| u32::from_le_bytes(count) as usize);
        (u64::from_le_bytes(*checksum) == xxh3_64(rest) && counts[0] == documents)
            .then(|| Self::from_parts(bytes, counts))
    }

    fn from_parts(bytes: Bytes, [documents, english, terms]: [usize; 3]) -> Self {
        let first = HEADER + 4 * documents;
        Self { bytes, english, parts: [first, first + 8 * terms, first + 12 * terms + 4] }
    }

    /// Returns, for each slot, the index of its document in the list that the segment was built from.
    pub fn members(&self) -> impl ExactSizeIterator<Item = usize> {
        self.bytes[HEADER..self.parts[0]].as_chunks().0.iter().map(|member| u32::from_le_bytes(*member) as usize)
    }

    /// Returns the terms in ascending order.
    pub fn terms(&self) -> &[[u8; 8]] {
        self.bytes[self.parts[0]..self.parts[1]].as_chunks().0
    }

    /// Returns a term's postings, ordered by slot.
    pub fn postings(&self, term: Term) -> &[[u8; 4]] {
        let Some(at) = find(self.terms(), term) else { return &[] };
        let start = |at: usize| u32::from_le_bytes(self.bytes[self.parts[1]..].as_chunks().0[at]) as usize;
        &self.bytes[self.parts[2]..].as_chunks().0[start(at)..start(at + 1)]
    }
}
