//! The settings that every fetch needs.

use std::path::Path;

use crate::hub::Hub;
use crate::progress::ProgressCallback;

/// The way to sources.
pub struct Fetcher<'a> {
    /// The configured hubs.
    pub hubs: &'a [Hub],
    /// Where relative paths start.
    pub base: &'a Path,
    /// Told what is going on.
    pub progress: ProgressCallback<'a>,
}
