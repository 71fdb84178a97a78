//! Puts a skill's trigger evals to the model, among all the installed skills.

use std::path::Path;
use std::sync::Arc;

use jineng_agent::{Conversation, ModelServer};
use jineng_api::Session;
use jineng_authoring::{RoutedTrigger, route_triggers};
use jineng_core::{Error, Library};
use jineng_execution::Cancellation;
use jineng_library::{Caller, SkillEntry, Snapshot};
use jineng_package::Tree;
use jineng_skill::name;

use crate::arm::{Scratch, answer_folders, snapshot_of};

/// The most replies in which the model may choose: it can search twice before it loads a skill.
pub(crate) const MAX_STEPS: usize = 3;

pub(crate) struct TriggerSet {
    pub evals: Vec<RoutedTrigger>,
    key: String,
    skills: Arc<Snapshot>,
}

impl TriggerSet {
    /// Returns `None` if the skill has no trigger evals, or if a model may not choose it.
    pub fn of(library: &Library, skill: &Arc<SkillEntry>, results: &Path) -> Result<Option<Self>, Error> {
        let all = snapshot_of([skill].into_iter().chain(library.snapshot().active()).cloned());
        let (evals, skills) = route_triggers(library, skill, &all)?;
        let skills = skills.withholding(answer_folders(skill, results)).into();
        Ok((!evals.is_empty() && skill.is_open_to(Caller::Model)).then(|| Self {
            evals,
            key: skill.key.clone(),
            skills,
        }))
    }

    /// Returns whether the model loads the skill for this request. It can search and read, but run nothing.
    pub fn is_chosen(
        &self,
        library: &Library,
        model: &ModelServer,
        request: &str,
        cancel: &Cancellation,
    ) -> Result<bool, Error> {
        let scratch = Scratch::open(library, self.skills.clone(), &Tree::default(), cancel)?;
        let mut session = scratch.session.clone();
        session.policy.is_read_only = true;
        let chosen = Conversation::new(Session::wrap(session), model.clone())?.choose_skills(request, MAX_STEPS)?;
        Ok(chosen.iter().any(|chosen| name::key(chosen) == self.key))
    }
}
