//! Progress reports from slow operations.

/// A function that receives progress messages during a slow operation.
pub type ProgressCallback<'a> = &'a (dyn Fn(&str) + Sync);
