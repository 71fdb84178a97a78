//! `add`, `sync`, `update`, `remove`, `rollback`, `verify` and `import`.
//!
//! `destination.rs` says where skills are installed, `installer.rs` makes a plan, `plan.rs` previews and applies it,
//! `review.rs` says what a new version holds, and `vacate.rs` ends the grants, storage and schedules of a skill that
//! leaves its folder.

mod destination;
mod installer;
mod plan;
mod review;
mod vacate;

pub use destination::Destination;
pub use installer::{AddRequest, Installer, Maintenance};
pub use plan::{InstallPlan, InstallReport};
pub use review::ChangeReview;
