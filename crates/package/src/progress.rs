//! Progress reports from slow operations.

/// Told what long work is doing.
pub type ProgressCallback<'a> = &'a (dyn Fn(&str) + Sync);
