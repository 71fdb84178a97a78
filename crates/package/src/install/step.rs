//! The steps of a plan. Each step gives the desired state of one skill.

use crate::error::Error;
use crate::lockfile::Locked;
use crate::tree::Tree;

/// The planned change for one skill.
#[derive(Debug)]
pub struct Step {
    /// The name of the skill's folder.
    pub name: String,
    /// The desired state, or the reason why the step cannot be applied.
    pub target: Result<DesiredState, Error>,
    /// Extra information for the user.
    pub notes: Vec<String>,
    /// The skill's lock entry at the time of planning, if the step was derived from it. The step fails if another
    /// process has changed the entry since then.
    pub(crate) based_on: Option<Locked>,
    /// Whether this is a rollback. Repeating a rollback would undo it, so the history marks it as unfinished until the
    /// whole command is done.
    pub(crate) is_rollback: bool,
    /// Whether the folder holds another skill of the same source.
    pub(crate) replaces_another: bool,
}

/// The state that a step leads to.
#[derive(Debug)]
pub enum DesiredState {
    /// This version is installed, with these files.
    Version(Box<Locked>, Tree),
    /// The files stay as they are, including any local edits.
    Unchanged(Box<Locked>),
    /// The skill is uninstalled.
    Absent,
    /// There is nothing to do, because the skill was skipped, or an earlier command uninstalled it.
    Untouched,
}

impl Step {
    pub(crate) fn new(name: &str, target: Result<DesiredState, Error>) -> Self {
        Self {
            name: name.into(),
            target,
            notes: Vec::new(),
            based_on: None,
            is_rollback: false,
            replaces_another: false,
        }
    }
}
