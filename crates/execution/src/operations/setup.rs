//! `setup`: installing the packages of a skill's scripts. Only a person may start it, so it belongs to the executor.

use jineng_action::Actor;
use jineng_core::{Error, ReadSession};
use jineng_environment::{Environments, InstallControl, Pruned, SetupChoices, SetupPlan, SkillLocation};
use jineng_library::SkillEntry;
use jineng_text::ErrorCode;
use serde::Serialize;

use crate::Executor;

/// A skill with the packages that it needs.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct SkillSetup {
    /// The skill's name, as its author wrote it.
    pub skill: String,
    /// Its packages, and whether it has them.
    #[serde(flatten)]
    pub plan: SetupPlan,
    #[serde(skip)]
    actor: Actor,
}

impl Executor {
    /// Returns what the named skill needs, with `choices` applied. Nothing is changed.
    pub fn plan_setup(&self, session: &ReadSession, name: &str, choices: &SetupChoices) -> Result<SkillSetup, Error> {
        let actor = self.grantee(session, name)?;
        let plan = self
            .environments()
            .plan(location(&actor), choices)
            .map_err(|error| Error::invalid(error.message, error.hint))?;
        Ok(SkillSetup { skill: actor.name.clone(), plan, actor })
    }

    /// Installs exactly the packages that a person was shown in `approved`. Returns the state afterwards.
    pub fn set_up(&self, approved: SkillSetup, control: InstallControl<'_>) -> Result<SkillSetup, Error> {
        let environments = self.environments();
        let skill = location(&approved.actor);
        environments.install(skill, &approved.plan, &self.library().config().sandbox, control).map_err(failed)?;
        let plan = environments.plan(skill, &SetupChoices::default()).map_err(failed)?;
        Ok(SkillSetup { plan, ..approved })
    }

    /// Makes the named skill stop using its environment.
    pub fn remove_setup(&self, session: &ReadSession, name: &str) -> Result<(), Error> {
        self.environments().remove(location(&self.grantee(session, name)?)).map_err(failed)
    }

    /// Deletes the environments that no installed skill uses.
    pub fn prune_environments(&self) -> Result<Pruned, Error> {
        self.environments().prune().map_err(failed)
    }

    /// Returns a sentence for each of these skills whose scripts lack packages, with the command that installs them.
    pub fn missing_packages<'a>(
        &'a self,
        skills: impl Iterator<Item = &'a SkillEntry> + 'a,
    ) -> impl Iterator<Item = String> + 'a {
        let environments = self.environments();
        skills.filter(|entry| entry.has_files).filter_map(move |entry| {
            let actor = self.library().actor(entry);
            let plan = environments.plan(location(&actor), &SetupChoices::default()).ok()?;
            let command = actor.command("setup", &[]);
            if !plan.affects_scripts() {
                let note = || {
                    format!("a file that lists the packages of `{}` cannot be read; `{command}` says why", actor.name)
                };
                return plan.is_incomplete.then(note);
            }
            Some(format!(
                "the scripts of `{}` lack the packages {}; install them with `{command}`",
                actor.name,
                plan.missing_names()
            ))
        })
    }

    fn environments(&self) -> Environments {
        Environments::new(self.library().paths().environments())
    }
}

fn location(actor: &Actor) -> SkillLocation<'_> {
    SkillLocation { key: &actor.key, origin: &actor.origin, folder: &actor.folder }
}

fn failed(error: jineng_environment::Error) -> Error {
    Error::refused(ErrorCode::SetupFailed, error.message, error.hint)
}
