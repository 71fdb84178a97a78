//! The inverted index of a few thousand documents, which is stored as it is used.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::Document;
use crate::terms::Term;

/// A document's slot takes 16 bits of a posting.
pub(crate) const MAX_DOCUMENTS: usize = 60_000;
/// Weights are below 20, and take 14 bits.
const STEPS: f32 = 800.0;

/// Little-endian: a checksum, three counts, then `members`, `terms`, `starts` and `postings`.
#[derive(Debug)]
pub(crate) struct Segment {
    pub bytes: Vec<u8>,
    /// The first this many slots are documents that are not Chinese.
    pub english: usize,
    /// Where each of the last three parts begins.
    parts: [usize; 3],
}

const HEADER: usize = 8 + 3 * 4;

/// A term in a document.
#[derive(Clone, Copy)]
pub(crate) struct Posting(pub [u8; 4]);

impl Posting {
    pub fn slot(self) -> usize {
        (u32::from_le_bytes(self.0) >> 16) as usize
    }

    /// In a loop, this is one multiplication.
    pub fn weight_times(self, factor: f32) -> f32 {
        (u32::from_le_bytes(self.0) >> 2 & 0x3FFF) as f32 * (factor / STEPS)
    }

    pub fn field(self) -> usize {
        usize::from(self.0[0] & 3)
    }

    /// Whether the term is in the title or the summary, and not only in the body.
    pub fn is_stated(self) -> bool {
        self.field() < 2
    }
}

/// Terms are hashes, spread evenly, so two guesses come within a few of the place. A binary search would miss the
/// processor's cache at most of its steps.
fn find(terms: &[[u8; 8]], wanted: Term) -> Option<usize> {
    let (last, term) = (terms.len().checked_sub(1)?, |at: usize| u64::from_le_bytes(terms[at]));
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
    pub fn new(documents: &[&Document]) -> Self {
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
                let (place, steps) =
                    (places.entry(term).or_default(), ((weight * STEPS + 0.5) as u32).clamp(1, 0x3FFF));
                postings[*place as usize] = ((slot as u32) << 16 | steps << 2 | u32::from(field)).to_le_bytes();
                *place += 1;
            }
        }
        let checksum = xxh3_64(&bytes[8..]);
        bytes[..8].copy_from_slice(&checksum.to_le_bytes());
        Self::laid_out(bytes, counts)
    }

    /// `None` unless the bytes are a whole segment of that many documents.
    pub fn read(bytes: Vec<u8>, documents: usize) -> Option<Self> {
        let (checksum, rest) = bytes.split_first_chunk()?;
        let counts = rest.as_chunks().0.first_chunk::<3>()?.map(|count| u32::from_le_bytes(count) as usize);
        (u64::from_le_bytes(*checksum) == xxh3_64(rest) && counts[0] == documents)
            .then(|| Self::laid_out(bytes, counts))
    }

    fn laid_out(bytes: Vec<u8>, [documents, english, terms]: [usize; 3]) -> Self {
        let first = HEADER + 4 * documents;
        Self { bytes, english, parts: [first, first + 8 * terms, first + 12 * terms + 4] }
    }

    /// For each slot, which of the documents that it was made from is there.
    pub fn members(&self) -> impl ExactSizeIterator<Item = usize> {
        self.bytes[HEADER..self.parts[0]].as_chunks().0.iter().map(|member| u32::from_le_bytes(*member) as usize)
    }

    /// In order.
    pub fn terms(&self) -> &[[u8; 8]] {
        self.bytes[self.parts[0]..self.parts[1]].as_chunks().0
    }

    /// By slot.
    pub fn postings(&self, term: Term) -> &[[u8; 4]] {
        let Some(at) = find(self.terms(), term) else { return &[] };
        let start = |at: usize| u32::from_le_bytes(self.bytes[self.parts[1]..].as_chunks().0[at]) as usize;
        &self.bytes[self.parts[2]..].as_chunks().0[start(at)..start(at + 1)]
    }
}
