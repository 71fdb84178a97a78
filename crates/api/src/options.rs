//! The options of one run.

use std::time::Duration;

use jineng_execution::ActOptions;

/// The options of one [`run`](crate::Session::run) or [`exec`](crate::Session::exec). By default, the skill has only its
/// stored grants, and the configured time limit applies.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct RunOptions(pub(crate) ActOptions);

impl RunOptions {
    /// Adds a permission for this run. It must be a person's choice, and never a model's.
    pub fn allow(mut self, permission: impl Into<String>) -> Self {
        self.0.allow.push(permission.into());
        self
    }

    /// Runs a bundled script in an empty folder, even if it appears to need the workspace.
    pub fn without_workspace(mut self) -> Self {
        self.0.without_workspace = true;
        self
    }

    /// Ends the run after this long.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.0.timeout = Some(limit);
        self
    }
}
