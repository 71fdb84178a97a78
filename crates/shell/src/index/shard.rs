//! One part of the index: the passages of some files, and the passages that contain each term.
//!
//! Products share many clauses word for word, so each distinct passage is stored and analysed once. The chunks are, in
//! order: the summary, the distinct passage at each position in each file, the keys of their embeddings, the buckets
//! of terms, the first lines of each file's passages, and the distinct passages.

use std::fs::File;
use std::hash::{Hash, Hasher};
use std::io::{self, Cursor, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;

use jineng_embed::VectorCache;
use jineng_route::passage_terms;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::chunks::{ChunkSource, ChunkWriter, read_chunk};
use super::passage::Passage;

const SUMMARY_CHUNK: usize = 0;
const POSITIONS_CHUNK: usize = 1;
const KEYS_CHUNK: usize = 2;
const FIRST_BUCKET: usize = 3;
const TERMS_PER_BUCKET: usize = 64;
/// A posting keeps its weight in this many bits, and the number of its passage or file in the rest.
const WEIGHT_BITS: u32 = 7;
const MAX_WEIGHT: u32 = (1 << WEIGHT_BITS) - 1;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ShardSummary {
    pub files: Vec<IndexedFile>,
    /// The number of distinct passages.
    pub passages: usize,
    buckets: usize,
    /// Whether the shard took so little time to make that it may as well be merged with others.
    pub is_small: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct IndexedFile {
    pub path: String,
    pub version: u64,
    /// The number of its passages.
    pub length: usize,
    /// Why the file was not read in full, as the words that follow its path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unread: Option<String>,
}

/// A file that is ready to be added to a shard.
pub(super) struct SplitFile {
    pub file: IndexedFile,
    /// Its path and its first heading, whose words count for all of its passages.
    pub title: String,
    pub passages: Vec<(u32, Passage)>,
}

/// Where a shard is kept. It is in memory if the cache cannot be written.
#[derive(Clone)]
pub(super) enum ShardLocation {
    Disk(PathBuf),
    Memory(Arc<[u8]>),
}

pub(crate) struct Shard {
    pub summary: ShardSummary,
    location: ShardLocation,
}

/// A passage or a file that contains a term, with the term's weight there.
#[derive(Clone, Copy)]
pub(super) struct TermPosting(u32);

impl TermPosting {
    fn new(number: usize, weight: f32) -> Self {
        Self((number as u32) << WEIGHT_BITS | ((weight * MAX_WEIGHT as f32).round() as u32).clamp(1, MAX_WEIGHT))
    }

    pub fn number(self) -> usize {
        (self.0 >> WEIGHT_BITS) as usize
    }

    pub fn weight(self) -> f32 {
        (self.0 & MAX_WEIGHT) as f32 / MAX_WEIGHT as f32
    }
}

/// Returns the term under which the files that have `term` in their title are listed.
pub(super) fn title_term(term: u64) -> u64 {
    !term
}

#[derive(Default)]
pub(super) struct ShardBuilder {
    files: Vec<IndexedFile>,
    positions: Vec<u32>,
    first_lines: Vec<Vec<u32>>,
    /// The number of each distinct passage, by its hash.
    numbers: FxHashMap<u64, u32>,
    /// Each distinct passage as JSON, and the key of its embedding.
    records: Vec<(Vec<u8>, u64)>,
    postings: FxHashMap<u64, Vec<TermPosting>>,
    /// The size of the distinct passages and of the positions, in bytes.
    pub size: usize,
}

impl ShardBuilder {
    /// How many passages are analysed at once. Their terms take far more memory than their text.
    const ANALYSIS_BATCH: usize = 1_024;

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn add(&mut self, files: Vec<SplitFile>) {
        let mut new = Vec::new();
        for SplitFile { file, title, passages } in files {
            for (term, weight) in passage_terms(&title, "") {
                self.postings.entry(title_term(term)).or_default().push(TermPosting::new(self.files.len(), weight));
            }
            self.files.push(file);
            self.first_lines.push(passages.iter().map(|(line, _)| *line).collect());
            self.size += title.len() + passages.len() * 2 * size_of::<u32>();
            for (_, passage) in passages {
                let mut hasher = Xxh3Default::new();
                passage.hash(&mut hasher);
                let next = self.numbers.len() as u32;
                let number = *self.numbers.entry(hasher.finish()).or_insert(next);
                self.positions.push(number);
                new.extend((number == next).then_some(passage));
            }
        }
        let analyse = |passage: &Passage| {
            let record = (serde_json::to_vec(passage).unwrap_or_default(), VectorCache::key(&passage.embedded_text()));
            (record, passage_terms(&passage.heading, &passage.searched_text()))
        };
        for batch in new.chunks(Self::ANALYSIS_BATCH) {
            for (record, terms) in batch.par_iter().map(analyse).collect::<Vec<_>>() {
                for (term, weight) in terms {
                    self.postings.entry(term).or_default().push(TermPosting::new(self.records.len(), weight));
                }
                self.size += record.0.len();
                self.records.push(record);
            }
        }
    }

    /// Returns the shard's summary and its bytes.
    pub fn finish(self, is_small: bool) -> (ShardSummary, Vec<u8>) {
        let buckets = self.postings.len() / TERMS_PER_BUCKET + 1;
        let summary = ShardSummary { files: self.files, passages: self.records.len(), buckets, is_small };
        let as_bytes = |numbers: &[u32]| Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes()));
        let mut writer = ChunkWriter::default();
        writer.push(&serde_json::to_vec(&summary).unwrap_or_default());
        writer.push(&as_bytes(&self.positions));
        writer.push(&Vec::from_iter(self.records.iter().flat_map(|(_, key)| key.to_le_bytes())));
        let mut terms = Vec::from_iter(self.postings);
        terms.sort_unstable_by_key(|(term, _)| *term as usize % buckets);
        let mut terms = terms.into_iter().peekable();
        for number in 0..buckets {
            let mut bucket = Vec::new();
            while let Some((term, postings)) = terms.next_if(|(term, _)| *term as usize % buckets == number) {
                bucket.extend(term.to_le_bytes().into_iter().chain((postings.len() as u32).to_le_bytes()));
                bucket.extend(postings.iter().flat_map(|posting| posting.0.to_le_bytes()));
            }
            writer.push(&bucket);
        }
        self.first_lines.iter().for_each(|lines| writer.push(&as_bytes(lines)));
        self.records.into_iter().for_each(|(record, _)| writer.push(&record));
        (summary, writer.finish())
    }
}

impl Shard {
    pub(super) fn new(summary: ShardSummary, location: ShardLocation) -> Self {
        Self { summary, location }
    }

    pub(super) fn open(path: PathBuf) -> io::Result<Self> {
        let summary = serde_json::from_slice(&read_chunk(&mut File::open(&path)?, SUMMARY_CHUNK)?)?;
        Ok(Self { summary, location: ShardLocation::Disk(path) })
    }

    /// Removes the shard from the cache. Its files are indexed again when they are next searched.
    pub(super) fn discard(&self) {
        if let ShardLocation::Disk(path) = &self.location {
            let _ = std::fs::remove_file(path);
        }
    }

    /// Opens the shard for reading. It is not kept open, because a large index has more shards than a process may have
    /// open files.
    pub fn reader(&self) -> io::Result<ShardReader<'_>> {
        let source: Box<dyn ChunkSource> = match &self.location {
            ShardLocation::Disk(path) => Box::new(File::open(path)?),
            ShardLocation::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
        };
        Ok(ShardReader { shard: self, source })
    }
}

/// Reads the parts of a shard. A shard that turns out to be damaged is discarded.
pub(crate) struct ShardReader<'a> {
    shard: &'a Shard,
    source: Box<dyn ChunkSource>,
}

impl ShardReader<'_> {
    fn chunk(&mut self, number: usize) -> io::Result<Vec<u8>> {
        read_chunk(&mut *self.source, number).inspect_err(|_| self.shard.discard())
    }

    fn numbers(&mut self, chunk: usize) -> io::Result<Vec<u32>> {
        Ok(self.chunk(chunk)?.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    }

    /// Returns the number of the distinct passage at each position, for one file after another.
    pub(super) fn positions(&mut self) -> io::Result<Vec<u32>> {
        self.numbers(POSITIONS_CHUNK)
    }

    pub(super) fn embedding_keys(&mut self) -> io::Result<Vec<u64>> {
        Ok(self.chunk(KEYS_CHUNK)?.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }

    pub(super) fn postings(&mut self, term: u64) -> io::Result<Vec<TermPosting>> {
        let bucket = self.chunk(FIRST_BUCKET + term as usize % self.shard.summary.buckets)?;
        let mut rest = &bucket[..];
        while let Some((listed, after)) = rest.split_first_chunk()
            && let Some((count, after)) = after.split_first_chunk()
            && let Some((postings, after)) =
                after.split_at_checked(u32::from_le_bytes(*count) as usize * size_of::<u32>())
        {
            if u64::from_le_bytes(*listed) == term {
                return Ok(postings
                    .as_chunks()
                    .0
                    .iter()
                    .map(|bytes| TermPosting(u32::from_le_bytes(*bytes)))
                    .collect());
            }
            rest = after;
        }
        Ok(Vec::new())
    }

    /// Returns the line on which a file's passage starts.
    pub fn first_line(&mut self, file: usize, position: usize) -> io::Result<u32> {
        let lines = self.numbers(FIRST_BUCKET + self.shard.summary.buckets + file)?;
        lines.get(position).copied().ok_or_else(|| ErrorKind::InvalidData.into())
    }

    pub fn passage(&mut self, number: usize) -> io::Result<Passage> {
        let summary = &self.shard.summary;
        Ok(serde_json::from_slice(&self.chunk(FIRST_BUCKET + summary.buckets + summary.files.len() + number)?)?)
    }
}
