//! The settings that every fetch needs.

use std::path::Path;

use crate::hub::Hub;
use crate::progress::ProgressCallback;

/// Opens sources and talks to hubs. Its methods are in `fetch`, `hub_client` and `web`.
pub struct Fetcher<'a> {
    /// The configured hubs.
    pub hubs: &'a [Hub],
    /// The folder that relative paths are resolved against.
    pub base: &'a Path,
    /// Receives progress messages.
    pub progress: ProgressCallback<'a>,
}
