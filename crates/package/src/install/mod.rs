//! Installing, updating and removing skills.
//!
//! `add` and `plan` read the sources and make a list of [`Step`]s, with the help of `prepare`.
//! `assess` compares each step with the installed folder
//! (`disk`), the lock file and this machine's `history`, and describes the result as a [`Change`] that can be shown to
//! the user. `apply` then takes a file lock and passes each step to `commit`, which replaces folders through `swap`.
//!
//! Each skill is changed in this order:
//!
//! 1. The change and the new version are recorded in this machine's history.
//! 2. Grants that must end are pinned to the old folder.
//! 3. The folder is exchanged in one step.
//! 4. The lock file is replaced.
//! 5. The data that ends with the old skill is deleted from the database.
//!
//! If one of these fails, the earlier ones are undone. If the process is killed, either the old or the new folder is
//! left complete. The history has both versions, so neither is later mistaken for a user's edit.

mod add;
mod apply;
mod assess;
mod change;
mod commit;
mod dependents;
mod disk;
mod history;
mod location;
mod plan;
mod prepare;
pub(crate) mod step;
pub(crate) mod swap;

pub use add::AddOptions;
pub use change::{Change, ChangeKind};
pub use commit::SkillState;
pub use disk::Drift;
pub use location::InstallLocation;
pub use step::{DesiredState, Step};
