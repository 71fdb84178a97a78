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
pub use listing::FileListing;
pub use mirror::Mirror;
pub use package::{Candidate, Package, describe_request};
pub use progress::ProgressCallback;
pub use source::{PackageSource, Pin, SourceRequest};
pub use tree::{Tree, TreeFile, sha256};

pub use FileListing as Listing; // OLD NAME
pub use PackageSource as Source; // OLD NAME
pub use ProgressCallback as Progress; // OLD NAME
pub use SourceRequest as Request; // OLD NAME
pub use TreeFile as File; // OLD NAME
pub use describe_request as in_words; // OLD NAME
