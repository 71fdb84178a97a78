//! Installing: a plan is made from the sources, shown, and then applied under a lock.
//!
//! Each skill is changed in this order: the change and the new version are noted on this machine, grants that are to
//! end are pinned to the old folder, the folder is exchanged in one step, the lock file is replaced, and what ends with
//! the old skill is deleted from the database. A failure takes the earlier steps back. A kill leaves the old or the new
//! folder whole, and since both versions are remembered, neither is then taken for a user's edit.

mod apply;
mod commit;
mod disk;
mod history;
mod plan;
mod swap;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use apply::{Action, Change};
pub use commit::SkillState;
pub use disk::Drift;

use jineng_text::ErrorCode;

use crate::lockfile::{Lock, Locked};
use crate::{Error, Tree};

/// A project, the user's home, or jineng's own library.
#[derive(Debug, Clone)]
pub struct Scope {
    /// Its `jineng.lock`.
    pub lock: PathBuf,
    /// Where the skills are put.
    pub root: PathBuf,
    /// Each client's own folder of skills, by the client's name.
    pub clients: BTreeMap<String, PathBuf>,
    /// Nothing is written outside this, wherever a cloned project's links lead.
    pub boundary: Option<PathBuf>,
    /// Where this machine remembers the versions that it installed here.
    pub history: PathBuf,
    /// Where edits go when `--force` replaces them.
    pub backups: PathBuf,
}

/// What is to become of one skill.
#[derive(Debug)]
pub struct Step {
    /// Its folder's name.
    pub name: String,
    /// Or why nothing can.
    pub target: Result<Target, Error>,
    /// Something for the user to know.
    pub note: Option<String>,
    /// Its entry when the plan was made, if the step follows from that.
    pub(crate) based_on: Option<Locked>,
    /// Repeating a rollback would take it back, so the history notes it until the whole command is done.
    pub(crate) is_rollback: bool,
}

/// The state that a step leads to.
#[derive(Debug)]
pub enum Target {
    /// This version, with these files.
    Version(Box<Locked>, Tree),
    /// The files stay as they are, with any edits.
    Kept(Box<Locked>),
    /// It is uninstalled.
    Absent,
    /// An earlier command uninstalled it, and nothing is left to do.
    Gone,
}

impl Step {
    pub(crate) fn new(name: &str, target: Result<Target, Error>) -> Self {
        Self { name: name.into(), target, note: None, based_on: None, is_rollback: false }
    }
}

impl Scope {
    /// The lock, which must exist.
    pub fn locked(&self) -> Result<Lock, Error> {
        Lock::read(&self.lock)?.ok_or_else(|| {
            let hint = match self.lock.with_file_name(crate::import::FILE).exists() {
                true => "take over its skills-lock.json with `jineng import`",
                false => "install a skill with `jineng add`, or name another place with `--global` or `--library`",
            };
            Error::new(ErrorCode::NoLock, format!("there is no {}", self.lock.display()), hint)
        })
    }
}
