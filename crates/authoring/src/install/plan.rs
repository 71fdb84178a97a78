//! A planned change to the installed skills, which can be previewed and then applied.

use std::sync::OnceLock;

use jineng_core::paths::real_path;
use jineng_core::{Error, Library};
use jineng_package::install::{Change, ChangeKind, InstallLocation, Step};
use jineng_text::ErrorCode;
use rayon::prelude::*;
use serde::Serialize;

use super::review::{ChangeReview, note_shadowing};
use super::vacate::StoredSkillState;

/// The steps of a change, with everything that they need already fetched.
pub struct InstallPlan<'a> {
    pub(super) library: &'a Library,
    pub(super) location: &'a InstallLocation,
    pub(crate) steps: Vec<Step>,
    /// Whether one step that is refused stops all of them.
    pub(super) is_all_or_none: bool,
    pub(super) force: bool,
    /// What is left out of the source, if this plan is for `add`.
    pub(super) omissions: Option<Vec<String>>,
    /// The audits and diffs, which are made once even if the plan is previewed before it is applied.
    pub(super) reviews: OnceLock<Vec<ChangeReview>>,
}

/// What a plan did, or would do.
#[derive(Debug, Clone, Default, Serialize)]
pub struct InstallReport {
    /// Whether the changes were made, and not only previewed.
    pub applied: bool,
    /// The change to each skill. One that is refused or fails has an `error`.
    pub skills: Vec<Change>,
    /// What each new version holds.
    pub reviews: Vec<ChangeReview>,
    /// What is left out of the source.
    pub notes: Vec<String>,
    /// Whether nothing can be changed, because the plan is all-or-none and one of its steps is refused.
    #[serde(skip)]
    pub is_blocked: bool,
}

impl InstallPlan<'_> {
    /// Sets whether local edits are replaced. They are backed up first.
    #[must_use]
    pub fn force(self, force: bool) -> Self {
        Self { force, reviews: OnceLock::new(), ..self }
    }

    /// Returns whether the plan has no steps.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Reports what the plan would do, and changes nothing.
    pub fn preview(&self) -> Result<InstallReport, Error> {
        let mut report = self.assess()?;
        report.skills.iter_mut().for_each(|change| note_shadowing(self.library, change));
        Ok(report)
    }

    /// Returns only the changes that the plan would make, with no audit and no diff.
    pub fn changes(&self) -> Result<Vec<Change>, Error> {
        Ok(self.location.preview(&self.steps, self.force)?)
    }

    /// Carries out the plan, unless it is blocked, and reloads the library.
    pub fn apply(&self) -> Result<InstallReport, Error> {
        let preview = self.assess()?;
        if preview.is_blocked {
            return Ok(preview);
        }
        let mut skills = self.location.apply(&self.steps, self.force, &StoredSkillState(self.library.database()))?;
        self.library.reload(skills.iter().map(|change| real_path(&change.path)).collect());
        skills.iter_mut().for_each(|change| note_shadowing(self.library, change));
        Ok(InstallReport { applied: true, skills, ..preview })
    }

    fn assess(&self) -> Result<InstallReport, Error> {
        let mut skills = self.changes()?;
        let is_blocked = self.is_all_or_none && skills.iter().any(|change| change.error.is_some());
        let others = if skills.len() > 1 { "; `--skip-existing` installs the others" } else { "" };
        let errors = skills.iter_mut().filter_map(|change| change.error.as_mut());
        for conflict in errors.filter(|error| self.omissions.is_some() && error.code == ErrorCode::Conflict) {
            conflict.hint += &format!("{others}; `--skill NAME --as OTHER` installs one under another name");
        }
        let review = || {
            self.steps.par_iter().zip(&skills).filter_map(|(step, change)| ChangeReview::new(step, change)).collect()
        };
        let reviews = self.reviews.get_or_init(review).clone();
        Ok(InstallReport {
            applied: false,
            skills,
            reviews,
            notes: self.omissions.clone().unwrap_or_default(),
            is_blocked,
        })
    }
}

impl InstallReport {
    /// Returns whether any skill is changed, or would be.
    pub fn has_changes(&self) -> bool {
        self.skills.iter().any(|change| change.action != ChangeKind::None && change.error.is_none())
    }

    /// Returns whether an audit of a new version found something that deserves a person's look.
    pub fn is_flagged(&self) -> bool {
        self.reviews.iter().flat_map(|review| &review.facts).any(|fact| fact.concern.is_some())
    }

    /// Returns why each step was refused or failed.
    pub fn errors(&self) -> impl Iterator<Item = Error> {
        self.skills.iter().filter_map(|change| change.error.clone()).map(Error::from)
    }

    /// Returns the changes, or the first error if there is one.
    pub fn into_result(self) -> Result<Vec<Change>, Error> {
        let error = self.errors().next();
        error.map_or(Ok(self.skills), Err)
    }
}
