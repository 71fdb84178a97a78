//! A session that can make skills act.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use jineng_action::{Actor, Approver, Outcome, ProgressListener, Task};
use jineng_core::ReadSession;
use jineng_library::Caller;

use crate::{Cancellation, Executor};

/// A user or a model that finds, reads and runs skills. Clones share one conversation.
#[derive(Debug, Clone)]
pub struct RunSession {
    /// How a person approves and stops its runs.
    pub control: RunControl,
    /// What it may do, whatever the skills were granted.
    pub policy: SessionPolicy,
    reading: ReadSession,
    pub(crate) executor: Executor,
}

/// How a person approves and stops runs.
#[derive(Clone, Default)]
pub struct RunControl {
    /// Asks the person for a permission that was not granted. Without an approver, such a call is denied.
    pub approver: Option<Arc<dyn Approver>>,
    /// The permissions that the person has allowed in advance, for every run of the session.
    pub allow: Vec<String>,
    /// Stops the runs.
    pub cancellation: Cancellation,
    /// Is told what a long run is doing.
    pub progress: Option<ProgressListener>,
    /// Is shown each run that has ended, with the results of its calls.
    pub observer: Option<RunObserver>,
}

/// A function that is shown who ran, what was asked, and what came of it. The task's secrets are not redacted.
pub type RunObserver = Arc<dyn Fn(&Actor, &Task, &Outcome) + Send + Sync>;

/// What a session may do, whatever the skills were granted.
#[derive(Debug, Clone, Copy, Default)]
pub struct SessionPolicy {
    /// Whether it may only find and read skills, as with a token of the read scope.
    pub is_read_only: bool,
    /// Whether built-in skills have `manage` without a grant. This needs an approver, who is asked about each change.
    pub may_author: bool,
    /// Whether a model must load a skill before it makes the skill act. This is off for MCP, where a client can also
    /// load a skill by its own means, and where requests over HTTP share no conversation.
    pub requires_load: bool,
}

impl RunSession {
    /// Starts a conversation of the local user.
    pub fn new(executor: &Executor, caller: Caller) -> Self {
        Self {
            control: RunControl::default(),
            policy: SessionPolicy::default(),
            reading: ReadSession::new(executor.library(), caller),
            executor: executor.clone(),
        }
    }

    /// Returns the same conversation with `caller` asking, and a model reading the answers.
    pub fn acting_as(&self, caller: Caller) -> Self {
        Self {
            control: self.control.clone(),
            policy: self.policy,
            reading: self.reading.acting_as(caller),
            executor: self.executor.clone(),
        }
    }
}

impl Deref for RunSession {
    type Target = ReadSession;

    fn deref(&self) -> &ReadSession {
        &self.reading
    }
}

impl DerefMut for RunSession {
    fn deref_mut(&mut self) -> &mut ReadSession {
        &mut self.reading
    }
}

impl fmt::Debug for RunControl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunControl").field("cancellation", &self.cancellation).finish_non_exhaustive()
    }
}
