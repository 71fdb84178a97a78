//! A file of numbered chunks, any of which can be read by itself and is checked for damage.
//!
//! Each chunk is followed by its checksum. The file ends with the offsets of all chunks, the last chunk's first.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The size of an offset and of a checksum, in bytes.
const WORD: usize = size_of::<u64>();

#[derive(Default)]
pub(super) struct ChunkWriter {
    bytes: Vec<u8>,
    starts: Vec<u64>,
}

impl ChunkWriter {
    pub fn push(&mut self, chunk: &[u8]) {
        let checksum = xxh3_64_with_seed(chunk, self.starts.len() as u64);
        self.starts.push(self.bytes.len() as u64);
        self.bytes.extend(chunk);
        self.bytes.extend(checksum.to_le_bytes());
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.starts.push(self.bytes.len() as u64);
        self.bytes.extend(self.starts.iter().rev().flat_map(|start| start.to_le_bytes()));
        self.bytes
    }
}

pub(super) trait ChunkSource: Read + Seek {}

impl<T: Read + Seek> ChunkSource for T {}

/// Reads one chunk. Fails with `InvalidData` if the file is damaged.
pub(super) fn read_chunk(source: &mut dyn ChunkSource, number: usize) -> io::Result<Vec<u8>> {
    let offsets_at = source.seek(SeekFrom::End(-(((number + 2) * WORD) as i64)))?;
    let mut offsets = [[0; WORD]; 2];
    source.read_exact(offsets.as_flattened_mut())?;
    let [end, start] = offsets.map(u64::from_le_bytes);
    if end > offsets_at || start.saturating_add(WORD as u64) > end {
        return Err(ErrorKind::InvalidData.into());
    }
    let mut chunk = vec![0; (end - start) as usize];
    source.seek(SeekFrom::Start(start))?;
    source.read_exact(&mut chunk)?;
    let checksum = chunk.split_off(chunk.len() - WORD);
    if checksum == xxh3_64_with_seed(&chunk, number as u64).to_le_bytes() {
        Ok(chunk)
    } else {
        Err(ErrorKind::InvalidData.into())
    }
}
