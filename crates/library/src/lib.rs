//! Finds skills on disk, keeps them up to date, and answers searches and catalog requests from an immutable snapshot.
//!
//! A [`Selection`] names the root folders. `scan` walks them and parses each skill into a [`SkillEntry`]. `snapshot`
//! decides which skill is used when several share a name, and gives the skills of plugins qualified names
//! (`namespace`). `watch` repeats these steps when files change and publishes a new [`Snapshot`], so readers never wait
//! for a reload. A process that only searches once takes unchanged folders and index segments from `disk_cache`.
//!
//! A [`SearchQuery`] goes to `ranking`, which scores every active skill. It uses the index and the triggers in
//! `router`, and the earlier requests in `lessons`. `search` then has `arrange` adjust the order, and decides whether
//! the best match should be activated. [`catalog`] uses the same scores to list skills within a budget.
//!
//! A skill's other files are read through `bundle`, which confines the reader to the skill's folder and leaves out
//! private files and [`HiddenPaths`].
//!
//! This crate is internal to jineng and makes no stability promise. Depend on the `jineng` crate instead.

mod arrange;
mod bundle;
pub mod catalog;
mod disk_cache;
mod entry;
mod hidden;
mod lessons;
mod namespace;
mod needs;
mod programs;
mod query;
mod ranking;
mod router;
mod scan;
mod search;
mod selection;
mod skipped;
mod snapshot;
mod watch;
mod waypoints;

pub use bundle::{Bundle, BundleError, BundleListing, BundledFile, is_private, without_dots};
pub use entry::{Caller, SkillEntry};
pub use hidden::HiddenPaths;
pub use jineng_route::{fold, near_duplicates};
pub use lessons::{Lesson, LessonIndex, is_informative};
pub use namespace::Namespace;
pub use needs::is_surely_skill;
pub use programs::find_program;
pub use query::SearchQuery;
pub use scan::{ScanPurpose, ScanResult, Scanner, is_skill_folder};
pub use search::{Decision, Found, Match};
pub use selection::Selection;
pub use snapshot::{Snapshot, Status};
pub use watch::Watch;
