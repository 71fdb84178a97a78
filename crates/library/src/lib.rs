//! Many skills: finding them on disk, watching them, and answering from an immutable snapshot.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod arrange;
mod bundle;
pub mod catalog;
mod entry;
mod hidden;
mod learned;
mod namespace;
mod request;
mod router;
mod scan;
mod search;
mod snapshot;
mod watch;
mod waypoints;

pub use bundle::{Bundle, BundleError, BundledFile, is_private};
pub use entry::{Caller, Entry};
pub use hidden::Hidden;
pub use jineng_route::{fold, near_duplicates};
pub use learned::{Learned, Lesson, is_telling};
pub use namespace::Namespace;
pub use request::Wish;
pub use scan::{Scan, Scanner};
pub use search::{Decision, Found, Match};
pub use snapshot::{Snapshot, Status};
pub use watch::{Selection, Watch};
