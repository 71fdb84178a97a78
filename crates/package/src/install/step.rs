//! The steps of a plan. Each step gives the desired state of one skill.

use crate::error::Error;
use crate::lockfile::Locked;
use crate::tree::Tree;

/// What is to become of one skill.
#[derive(Debug)]
pub struct Step {
    /// Its folder's name.
    pub name: String,
    /// Or why nothing can.
    pub target: Result<DesiredState, Error>,
    /// Something for the user to know.
    pub note: Option<String>,
    /// Its entry when the plan was made, if the step follows from that.
    pub(crate) based_on: Option<Locked>,
    /// Repeating a rollback would take it back, so the history notes it until the whole command is done.
    pub(crate) is_rollback: bool,
}

/// The state that a step leads to.
#[derive(Debug)]
pub enum DesiredState {
    /// This version, with these files.
    Version(Box<Locked>, Tree),
    /// The files stay as they are, with any edits.
    Unchanged(Box<Locked>),
    /// It is uninstalled.
    Absent,
    /// An earlier command uninstalled it, and nothing is left to do.
    AlreadyRemoved,
}

impl Step {
    pub(crate) fn new(name: &str, target: Result<DesiredState, Error>) -> Self {
        Self { name: name.into(), target, note: None, based_on: None, is_rollback: false }
    }
}
