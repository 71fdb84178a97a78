//! Moving skills: archives, sources, installing, the lock file and hubs.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

pub mod archive;
mod error;
mod fetch;
mod git;
pub mod hub;
pub mod import;
pub mod install;
mod listing;
pub mod lockfile;
mod package;
mod source;
mod tree;
mod web;

pub use error::Error;
pub use fetch::{Fetched, Fetcher, Pin, Progress};
pub use listing::Listing;
pub use package::{Candidate, Package, in_words};
pub use source::{Request, Source};
pub use tree::{File, MAX_BYTES, Tree, replace_file, sha256};
