//! Vectors, and their cache: a file for each model, to which records are only added.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Model};

const BATCH: usize = 32;

/// A direction, in one byte a dimension.
#[derive(Debug, Clone, PartialEq)]
pub struct Vector {
    steps: Arc<[i8]>,
    length: f32,
}

impl Vector {
    pub(crate) fn new(values: &[f32]) -> Self {
        let largest = values.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        Self::of_steps(values.iter().map(|value| (value / largest * 127.0).round() as i8).collect())
    }

    fn of_steps(steps: Arc<[i8]>) -> Self {
        Self { length: (dot(&steps, &steps) as f32).sqrt(), steps }
    }

    /// NaN if they are not of one model.
    pub fn cosine(&self, other: &Self) -> f32 {
        if self.steps.len() == other.steps.len() {
            dot(&self.steps, &other.steps) as f32 / (self.length * other.length)
        } else {
            f32::NAN
        }
    }
}

fn dot(a: &[i8], b: &[i8]) -> i32 {
    a.iter().zip(b).map(|(a, b)| i32::from(i16::from(*a) * i16::from(*b))).sum()
}

/// The vectors that a model has given, by the hash of their text.
pub struct Vectors {
    file: PathBuf,
    known: FxHashMap<u64, Vector>,
}

impl Vectors {
    /// A record is its size, its key, its steps and a checksum. A damaged one is cut off with all after it.
    pub fn open(model: &Model, cache: &Path) -> Self {
        let file = cache.join("vectors").join(format!("{:016x}", xxh3_64(model.identity.as_bytes())));
        let bytes = fs::read(&file).unwrap_or_default();
        let mut rest = &bytes[..];
        let records = std::iter::from_fn(|| {
            let (size, after) = rest.split_first_chunk()?;
            let (record, after) = after.split_at_checked(8 + usize::from(u16::from_le_bytes(*size)))?;
            let ((key, steps), (checksum, after)) = (record.split_first_chunk()?, after.split_first_chunk()?);
            rest = Some(after).filter(|_| u64::from_le_bytes(*checksum) == xxh3_64(record))?;
            Some((u64::from_le_bytes(*key), Vector::of_steps(steps.iter().map(|step| *step as i8).collect())))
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

    /// The vector of each text. `go_on` is told how many of the new ones are done, of how many, and may end the work.
    pub fn of(
        &mut self,
        model: &Model,
        texts: &[String],
        go_on: &dyn Fn(usize, usize) -> bool,
    ) -> Result<Option<Vec<Vector>>, Error> {
        let key = |text: &str| xxh3_64(text.as_bytes());
        let mut missing: Vec<&str> =
            texts.iter().map(String::as_str).filter(|text| !self.known.contains_key(&key(text))).collect();
        missing.sort_unstable();
        missing.dedup();
        for (at, batch) in missing.chunks(BATCH).enumerate() {
            if !go_on(at * BATCH, missing.len()) {
                return Ok(None);
            }
            let mut records = Vec::new();
            for (text, vector) in batch.iter().zip(model.embed(batch, "passage: ")?) {
                let record = Vec::from_iter(
                    key(text).to_le_bytes().into_iter().chain(vector.steps.iter().map(|step| *step as u8)),
                );
                records.extend(
                    [&(vector.steps.len() as u16).to_le_bytes()[..], &record, &xxh3_64(&record).to_le_bytes()].concat(),
                );
                self.known.insert(key(text), vector);
            }
            // A cache that cannot be written costs only time.
            let append = |()| fs::OpenOptions::new().append(true).create(true).open(&self.file)?.write_all(&records);
            let _ = fs::create_dir_all(self.file.with_file_name("")).and_then(append);
        }
        Ok(texts.iter().map(|text| self.known.get(&key(text)).cloned()).collect())
    }
}
