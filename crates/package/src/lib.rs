//! Moves skills between places. This crate reads and writes archives, fetches from sources and hubs, installs skills
//! and maintains the lock file.
//!
//! An install starts with the text that a user typed, which `source_text` parses into a [`SourceRequest`]. A [`Fetcher`]
//! opens that source in `fetch`, using `local`, `git`, `web` or `hub_client`. The files of a folder, an archive or a
//! commit become a [`FileListing`] (`listing`). `candidates` finds the skills in the listing, `plugins` groups them, and
//! `fetched` chooses among them. Each chosen one is read into a [`Package`], whose files are a [`Tree`] (`tree`).
//! `contents` then has `outside` bring in the files that it refers to. Whatever is left out becomes an [`Omission`].
//! Finally, [`install`] turns packages into a plan, applies the plan to the disk and records the result in the
//! [`lockfile`]. [`import`] makes the same kind of plan from the lock file of `npx skills`.
//!
//! Publishing goes in the other direction: [`archive`] packs a tree, and [`hub`] writes the index of a static site. A
//! server uses `mirror` to keep an unpacked copy of each uploaded archive.
//!
//! A process may be killed at any moment, and several processes may work at once. `draft` replaces a file atomically
//! and `edit` several, `lease` marks files as in use, and [`failpoint`] lets tests interrupt each step.
//!
//! This crate is internal to jineng and makes no stability promise. Depend on the `jineng` crate instead.

mod address;
pub mod archive;
mod candidates;
mod contents;
mod definition;
mod draft;
mod edit;
mod error;
pub mod failpoint;
mod fetch;
mod fetched;
mod fetcher;
mod gaps;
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
mod mentions;
mod mirror;
mod omission;
mod outside;
mod package;
mod plugins;
mod progress;
mod scratch;
mod source;
mod source_text;
mod token;
mod tree;
mod versions;
mod web;

pub use candidates::{Candidate, PassedOver};
pub use contents::PackageSet;
pub use draft::replace_file;
pub use edit::edit_atomically;
pub use error::Error;
pub use fetched::Fetched;
pub use fetcher::Fetcher;
pub use limits::MAX_BYTES;
pub use listing::FileListing;
pub use mirror::Mirror;
pub use omission::Omission;
pub use package::{Package, describe_request};
pub use progress::ProgressCallback;
pub use source::{PackageSource, Pin, SourceRequest};
pub use tree::{Tree, TreeFile, sha256};
pub use versions::Release;
