//! Installing: a plan is made from the sources, shown, and then applied under a lock.
//!
//! Each skill is changed in this order: the change and the new version are noted on this machine, grants that are to
//! end are pinned to the old folder, the folder is exchanged in one step, the lock file is replaced, and what ends with
//! the old skill is deleted from the database. A failure takes the earlier steps back. A kill leaves the old or the new
//! folder whole, and since both versions are remembered, neither is then taken for a user's edit.

mod apply;
mod assess;
mod change;
mod commit;
mod disk;
mod history;
mod location;
mod plan;
pub(crate) mod step;
mod swap;

pub use change::{Change, ChangeKind};
pub use commit::SkillState;
pub use disk::Drift;
pub use location::InstallLocation;
pub use step::{DesiredState, Step};

pub use ChangeKind as Action; // OLD NAME
pub use DesiredState as Target; // OLD NAME
pub use InstallLocation as Scope; // OLD NAME
