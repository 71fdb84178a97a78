//! Previewing a plan and applying it.

use super::change::Change;
use super::commit::{Committer, SkillState};
use super::history::InstallHistory;
use super::location::InstallLocation;
use super::step::{DesiredState, Step};
use super::swap::StagingArea;
use crate::error::Error;
use crate::lockfile::Lock;
use crate::scratch::ScratchFolder;

impl InstallLocation {
    /// Returns the changes that [`Self::apply`] would make.
    pub fn preview(&self, steps: &[Step], force: bool) -> Result<Vec<Change>, Error> {
        let lock = Lock::read(&self.lock)?.unwrap_or_default();
        let history = InstallHistory::read(&self.history)?;
        Ok(steps.iter().map(|step| self.assess(step, &lock, &history, force).change).collect())
    }

    /// Applies every step that can be applied. A step that fails has its error in its [`Change`].
    pub fn apply(&self, steps: &[Step], force: bool, state: &dyn SkillState) -> Result<Vec<Change>, Error> {
        [&self.root, &self.lock].into_iter().try_for_each(|path| self.check_inside_boundary(path))?;
        let staging = StagingArea::enter(self)?;
        ScratchFolder::remove_abandoned();
        let lock = Lock::read(&self.lock)?.unwrap_or_default();
        let history = InstallHistory::read(&self.history)?;
        let mut committer = Committer { location: self, state, staging, lock, history };
        let mut changes = Vec::new();
        for step in steps {
            let is_ready = match step.target {
                Ok(DesiredState::Version(..)) => committer.finish_removal(&step.name),
                _ => Ok(()),
            };
            let mut assessed = self.assess(step, &committer.lock, &committer.history, force);
            if assessed.change.error.is_none() && !matches!(step.target, Ok(DesiredState::Untouched)) {
                assessed.change.error = is_ready.and_then(|()| committer.commit(&mut assessed)).err();
            }
            changes.push(assessed.change);
        }
        committer.staging.clear();
        if changes.iter().all(|change| change.error.is_none()) {
            committer.history.finish_rollbacks(changes.iter().map(|change| change.name.as_str()))?;
        }
        Ok(changes)
    }
}
