//! Moving skills: archives, sources, installing, the lock file and hubs.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

pub mod archive;
mod draft;
mod error;
pub mod failpoint;
mod fetch;
mod git;
pub mod hub;
pub mod import;
pub mod install;
mod lease;
mod listing;
pub mod lockfile;
mod mirror;
mod package;
mod scratch;
mod source;
mod token;
mod tree;
mod web;

pub use draft::replace_file;
pub use error::Error;
pub use fetch::{Fetched, Fetcher, Pin, Progress};
use lease::Lease;
pub use listing::Listing;
pub use mirror::Mirror;
pub use package::{Candidate, Package, in_words};
pub use source::{Request, Source};
pub use tree::{File, MAX_BYTES, Tree, sha256};
