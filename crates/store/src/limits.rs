//! The limit on the size of a skill's key-value storage.

/// The maximum total size of one skill's keys and values, in bytes.
pub const MAX_STORED: i64 = 64 << 20;
