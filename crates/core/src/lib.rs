//! The config, the live library of skills, and every operation that only reads it.
//!
//! [`Library`] is the long-lived state. It reads `config.toml`, works out which folders hold skills (`sources`), and
//! publishes an immutable snapshot of them, which a watcher replaces whenever a file changes. It also owns the
//! [`Database`] connection, the optional embedding vectors, and the lessons that search has learned (`learning`).
//!
//! A [`ReadSession`] is one user or model talking to the library. [`ReadSession::resolve`] is the only place that
//! decides whether a caller may reach a skill. The files in `operations` add what a session can do: search, catalog,
//! load, read, shell, list and usage. None of them runs a skill's code, and a session gives no access to the library's
//! settings or database. Running skills is the job of `jineng-execution`, which builds on this crate.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

pub mod client;
pub mod config;
mod conversation;
mod database;
mod embeddings;
mod error;
mod finding;
mod knowledge;
pub mod learning;
mod library;
mod operations;
pub mod paths;
mod patterns;
mod session;
mod sources;

pub use conversation::ConversationState;
pub use database::Database;
pub use error::{Error, ErrorKind, did_you_mean};
pub use finding::{Finding, Health};
pub use library::{Library, LibraryOptions};
pub use operations::list::{Listing, Metadata, SkillFilter, SkillInfo};
pub use operations::load::{Loaded, WRAPPER_TAGS};
pub use operations::locate::locate;
pub use operations::read::{Content, FileRead, Lines, MAX_FILE};
pub use operations::search::SearchRequest;
pub use operations::shell::{ShellOptions, SkillShell};
pub use operations::standard::{ENTRY_FILE, StandardLibrary, StandardSkill};
pub use operations::usage::{SkillUsage, Unmatched, UsageReport, parse_past_time};
pub use patterns::{expand_patterns, is_pattern};
pub use session::{Identity, Purpose, ReadSession};
pub use sources::plugins::marketplace_source;
pub use sources::{BuiltIn, UploadCache};
