//! Caches vectors on disk. Each model has one file, and new records are appended to it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Error;
use crate::model::EmbeddingModel;
use crate::vector::Vector;

const BATCH_SIZE: usize = 32;

/// The vectors that one model has computed, keyed by the hash of their text.
pub struct VectorCache {
    file: PathBuf,
    known: FxHashMap<u64, Vector>,
}

impl VectorCache {
    /// Reads the model's cache file. Each record holds the number of dimensions, the key, the quantised values and a
    /// checksum. The file is truncated at the first damaged record.
    pub fn open(model: &EmbeddingModel, cache: &Path) -> Self {
        let file = cache.join("vectors").join(format!("{:016x}", xxh3_64(model.identity.as_bytes())));
        let bytes = fs::read(&file).unwrap_or_default();
        let mut rest = &bytes[..];
        let records = std::iter::from_fn(|| {
            let (size, after) = rest.split_first_chunk()?;
            let (record, after) = after.split_at_checked(8 + usize::from(u16::from_le_bytes(*size)))?;
            let (key, quantised) = record.split_first_chunk()?;
            let (checksum, after) = after.split_first_chunk()?;
            rest = Some(after).filter(|_| u64::from_le_bytes(*checksum) == xxh3_64(record))?;
            Some((
                u64::from_le_bytes(*key),
                Vector::from_quantised(quantised.iter().map(|value| *value as i8).collect()),
            ))
        });
        let known = records.collect();
        if !rest.is_empty() {
            let _ = fs::OpenOptions::new()
                .write(true)
                .open(&file)
                .and_then(|file| file.set_len((bytes.len() - rest.len()) as u64));
        }
        Self { file, known }
    }

    /// Returns the key under which a text's vector is cached.
    pub fn key(text: &str) -> u64 {
        xxh3_64(text.as_bytes())
    }

    /// Returns the vector with this key, if it has been computed.
    pub fn get(&self, key: u64) -> Option<&Vector> {
        self.known.get(&key)
    }

    /// Returns the vector of each text, and computes those that are not cached.
    ///
    /// Before each batch, `should_continue` receives the number of new texts that are done and their total number. If
    /// it returns false, the work stops and the result is `None`.
    pub fn of(
        &mut self,
        model: &EmbeddingModel,
        texts: &[String],
        should_continue: &dyn Fn(usize, usize) -> bool,
    ) -> Result<Option<Vec<Vector>>, Error> {
        let key = Self::key;
        let mut missing: Vec<&str> =
            texts.iter().map(String::as_str).filter(|text| !self.known.contains_key(&key(text))).collect();
        missing.sort_unstable();
        missing.dedup();
        for (at, batch) in missing.chunks(BATCH_SIZE).enumerate() {
            if !should_continue(at * BATCH_SIZE, missing.len()) {
                return Ok(None);
            }
            let mut records = Vec::new();
            for (text, vector) in batch.iter().zip(model.embed(batch, "passage: ")?) {
                let record = Vec::from_iter(
                    key(text).to_le_bytes().into_iter().chain(vector.quantised.iter().map(|value| *value as u8)),
                );
                records.extend(
                    [&(vector.quantised.len() as u16).to_le_bytes()[..], &record, &xxh3_64(&record).to_le_bytes()]
                        .concat(),
                );
                self.known.insert(key(text), vector);
            }
            // Write errors are ignored, because missing vectors are simply computed again next time.
            let append = |()| fs::OpenOptions::new().append(true).create(true).open(&self.file)?.write_all(&records);
            let _ = fs::create_dir_all(self.file.with_file_name("")).and_then(append);
        }
        Ok(texts.iter().map(|text| self.known.get(&key(text)).cloned()).collect())
    }
}
