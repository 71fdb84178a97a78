//! Moving skills: archives, sources, installing, the lock file and hubs.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod address;
pub mod archive;
mod draft;
mod error;
pub mod failpoint;
mod fetch;
mod fetcher;
mod git;
pub mod hub;
mod hub_client;
pub mod import;
pub mod install;
mod lease;
mod limits;
mod listing;
mod local;
pub mod lockfile;
mod mirror;
mod package;
mod progress;
mod scratch;
mod source;
mod token;
mod tree;
mod web;

pub use draft::replace_file;
pub use error::Error;
pub use fetch::Fetched;
pub use fetcher::Fetcher;
pub use limits::MAX_BYTES;
pub use listing::Listing;
pub use mirror::Mirror;
pub use package::{Candidate, Package, in_words};
pub use progress::Progress;
pub use source::{Pin, Request, Source};
pub use tree::{File, Tree, sha256};
