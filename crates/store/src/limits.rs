//! The limit on the size of a skill's key-value storage.

/// What one skill may keep, in bytes of keys and values.
pub const MAX_STORED: i64 = 64 << 20;
