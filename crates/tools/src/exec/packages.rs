//! Finds the environment that a script runs in, and offers to install what is missing.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use jineng_action::{CallContext, Fault};
use jineng_environment::{
    Ecosystem, Environments, InstallControl, OpenEnvironment, SetupChoices, SetupPlan, SkillLocation,
};
use jineng_sandbox::{Language, SandboxSettings};
use jineng_text::ErrorCode;

/// The offers that the user has declined in this process, each as a skill's origin and its packages. They are not repeated.
pub(super) type DeclinedSetups = Mutex<HashSet<(String, Vec<String>)>>;

/// The packages of the skill that makes a call.
pub(super) struct SkillPackages<'a> {
    environments: Environments,
    context: &'a CallContext,
}

impl<'a> SkillPackages<'a> {
    pub fn new(environments: &Path, context: &'a CallContext) -> Self {
        Self { environments: Environments::new(environments.into()), context }
    }

    /// Opens the skill's environment. If a script in this language would lack packages, the user is first asked whether to
    /// install them. Without a yes, the script still runs, since it may not be one of those that need them.
    pub fn open(
        &self,
        language: Option<Language>,
        sandbox: &SandboxSettings,
        declined: &DeclinedSetups,
    ) -> Result<OpenEnvironment, Fault> {
        let context = self.context;
        let environment = self.environments.open(self.location());
        if environment.is_set_up || !context.can_ask() {
            return Ok(environment);
        }
        if let Some(plan) = self.lacking(language) {
            let offer = (context.actor().origin.clone(), plan.ids());
            let declined = || declined.lock().unwrap_or_else(PoisonError::into_inner);
            let is_new = !declined().contains(&offer);
            let proposal = format!("install these packages into an environment of its own:\n{}", plan.describe());
            if is_new && context.offer(&proposal) == Some(true) {
                let control = InstallControl {
                    progress: &|text| context.report_progress(text),
                    must_stop: &|| context.is_cancelled(),
                };
                let installed =
                    context.without_timeout(|| self.environments.install(self.location(), &plan, sandbox, control));
                installed.map_err(|error| {
                    Fault::new(
                        ErrorCode::SetupFailed,
                        error.message,
                        format!("run `{}` to try again; {}", self.command(), error.hint),
                    )
                })?;
            } else {
                declined().insert(offer);
            }
        }
        Ok(self.environments.open(self.location()))
    }

    /// Returns the skill's plan, if a script in this language would not find all of its packages.
    pub fn lacking(&self, language: Option<Language>) -> Option<SetupPlan> {
        let plan = self.environments.plan(self.location(), &SetupChoices::default()).ok()?;
        let is_lacking = match language? {
            Language::Python => plan.lacks(Ecosystem::Python),
            Language::Node => plan.lacks(Ecosystem::Node),
            Language::Shell => !plan.missing.is_empty(),
        };
        is_lacking.then_some(plan)
    }

    /// Returns the command that sets the skill up.
    pub fn command(&self) -> String {
        self.context.actor().command("setup", &[])
    }

    fn location(&self) -> SkillLocation<'a> {
        let actor = self.context.actor();
        SkillLocation { key: &actor.key, origin: &actor.origin, folder: &actor.folder }
    }
}
