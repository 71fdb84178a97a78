//! Progress reports for slow work.

/// Receives a message about each step of slow work, such as a download.
pub type ProgressCallback<'a> = &'a (dyn Fn(&str) + Sync);
