//! The index behind `search`. It is kept on disk, is updated by file, and can be deleted at any time.
//!
//! A file is cut into `passage`s. The passages of up to a few megabytes of files make one `shard`, which is a `chunks`
//! file that never changes, so a search reads only the parts that it needs. `update` finds the shard that holds each
//! file as it is now, and has `build` index the other files into new shards. `rank` scores the passages by their words,
//! and `meaning` by their embeddings. `folder` looks after the cache folder, which also holds the tables of `sql`.

mod build;
mod chunks;
pub(crate) mod folder;
pub(crate) mod meaning;
pub(crate) mod passage;
pub(crate) mod rank;
pub(crate) mod shard;
pub(crate) mod update;
