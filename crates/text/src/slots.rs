//! The layout of the vocabulary's hash table. The build script, which writes the table, uses this module too.
//!
//! The tokens are stored one after another, in order of rank. A slot has the offset of a token in its upper 24 bits, and
//! the length in its lower 8. So comparing two slots compares the ranks.

/// The number of slots, for 200,000 tokens.
pub(crate) const COUNT: usize = 280_000;
/// The content of a slot that holds no token.
pub(crate) const EMPTY: u32 = u32::MAX;

/// Returns the slots in which a token may be, in the order in which they are tried.
pub(crate) fn of(token: &[u8]) -> impl Iterator<Item = usize> {
    let first = (xxhash_rust::xxh3::xxh3_64(token) % COUNT as u64) as usize;
    (first..COUNT).chain(0..first)
}
