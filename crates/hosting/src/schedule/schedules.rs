//! Adding, listing and removing schedules.

use std::fmt;

use jiff::Timestamp;
use jineng_action::{Actor, Outcome, SCRIPT_FILE};
use jineng_core::{Database, Error, Finding, Health, Library, Purpose, ReadSession};
use jineng_execution::{Executor, RunSession};
use jineng_library::Caller;
use jineng_text::{ErrorCode, counted};
use serde_json::json;

use super::{Schedule, SchedulePlan};

/// Has a model carry out the prompt of a schedule.
pub trait PromptRunner: fmt::Debug + Sync {
    /// Fails if no model is set up. No request is sent.
    fn check(&self, library: &Library) -> Result<(), Error>;
    /// Has the model answer `prompt` with `skill` loaded. Nobody is there to approve anything.
    fn run(&self, library: &Library, session: RunSession, skill: &str, prompt: &str) -> Result<Outcome, Error>;
}

/// The schedules in the database.
#[derive(Debug, Clone)]
pub struct Schedules {
    pub(super) executor: Executor,
    pub(super) runner: &'static dyn PromptRunner,
}

impl Schedules {
    pub(crate) fn new(executor: &Executor, runner: &'static dyn PromptRunner) -> Self {
        Self { executor: executor.clone(), runner }
    }

    /// Adds a schedule for a skill that `session` may run. Its `warnings` say if a grant is missing or no server is running.
    pub fn add(&self, session: &ReadSession, plan: SchedulePlan) -> Result<Schedule, Error> {
        let draft = self.draft(session, plan)?;
        let mut stored = json!(draft.plan);
        stored["origin"] = draft.origin.clone().into();
        let id = self
            .database()
            .write(async |store| store.add_schedule(&stored, draft.next_at.unwrap_or_default()).await)?;
        Ok(Schedule { id, ..draft }.redacted())
    }

    /// Returns the schedules that `session` may see, oldest first.
    pub fn list(&self, session: &ReadSession) -> Result<Vec<Schedule>, Error> {
        let visible =
            self.all()?.into_iter().filter(|schedule| session.can_see(&schedule.plan.skill, &schedule.origin));
        Ok(visible.map(Schedule::redacted).collect())
    }

    /// Removes a schedule. If it is running, that run is cancelled.
    pub fn remove(&self, id: i64) -> Result<(), Error> {
        if self.database().read(async |store| store.delete_schedule(id).await)? {
            return Ok(());
        }
        Err(Error::not_found(
            ErrorCode::UnknownSchedule,
            format!("there is no schedule {id}"),
            "see `jineng schedule list`",
        ))
    }

    /// Reports to `doctor` on each schedule that will not work, and on the database that holds them.
    pub fn findings(&self) -> Vec<Finding> {
        let (schedules, has_server) = match self.all().and_then(|all| Ok((all, self.has_server()?))) {
            Ok(read) => read,
            Err(error) => return vec![Finding::new("database", Health::Error, error)],
        };
        let pending = Vec::from_iter(schedules.iter().filter(|schedule| schedule.next_at.is_some()));
        let mut findings = Vec::from_iter(pending.iter().flat_map(|schedule| self.findings_of(schedule)));
        findings.push(if has_server || pending.is_empty() {
            Finding::new("database", Health::Ok, counted(schedules.len(), "schedule"))
        } else {
            Finding::new(
                "database",
                Health::Warning,
                "it has schedules, and nothing runs them until `jineng serve` does",
            )
        });
        findings
    }

    fn findings_of(&self, schedule: &Schedule) -> Vec<Finding> {
        let snapshot = self.executor.library().snapshot();
        let actor = snapshot.get(&schedule.plan.skill).and_then(|(entry, _)| self.executor.actor(entry).ok());
        // A skill from another project, or an uploaded one, is not in this library and cannot be checked.
        let obstacles =
            actor.filter(|actor| actor.origin == schedule.origin).and_then(|actor| self.obstacles(&actor).ok());
        let failure = schedule.last_error.iter().map(|cause| format!("its last run failed: {cause}"));
        let finding = |problem| {
            Finding::new(
                "schedule",
                Health::Warning,
                format!("{} of `{}`: {problem}", schedule.id, schedule.plan.skill),
            )
        };
        obstacles.into_iter().flatten().chain(failure).map(finding).collect()
    }

    /// Checks a plan, and returns the schedule that it would become.
    pub(super) fn draft(&self, session: &ReadSession, mut plan: SchedulePlan) -> Result<Schedule, Error> {
        let snapshot = session.snapshot();
        session.resolve_to_run(&snapshot, &plan.skill)?;
        // The skill will be run on behalf of the user, so the user must be allowed to invoke it too.
        let entry = session.on_behalf_of(Caller::User).resolve(&snapshot, &plan.skill, Purpose::Invoke)?;
        let actor = self.executor.actor(&entry)?;
        let first = plan.when.first_time(Timestamp::now())?;
        plan.skill.clone_from(&actor.name);
        self.validate(&plan, &actor)?;
        let warnings = self.warnings(&plan, &actor)?;
        Ok(Schedule {
            id: 0,
            plan,
            origin: actor.origin,
            next_at: Some(first),
            last_at: None,
            last_error: None,
            warnings,
        })
    }

    fn validate(&self, plan: &SchedulePlan, actor: &Actor) -> Result<(), Error> {
        if json!(plan.args).to_string().contains(jineng_action::REDACTED) {
            return Err(Error::invalid("an argument was copied from a list that hides it", "give its real value"));
        }
        if plan.prompt.is_none() {
            if actor.script.is_none() {
                let hint = "give a `prompt` for the agent to carry out with it";
                return Err(Error::invalid(format!("`{}` has no {SCRIPT_FILE}", actor.name), hint));
            }
            if let Some(Err(cause)) = actor.parameters.as_ref().map(|schema| schema.fit(&mut plan.args.clone().into()))
            {
                let message = format!("the arguments do not fit `{}`: {cause}", actor.name);
                return Err(Error::invalid(message, "see its parameters with `jineng load`"));
            }
        }
        match &plan.notify {
            Some(channel) if !self.executor.library().config().notify.contains_key(channel) => {
                let hint = "add it with `jineng notify add`";
                Err(Error::invalid(format!("no `{channel}` channel is configured"), hint))
            }
            _ => Ok(()),
        }
    }

    fn warnings(&self, plan: &SchedulePlan, actor: &Actor) -> Result<Vec<String>, Error> {
        let mut warnings =
            Vec::from_iter(actor.parameters.iter().flat_map(|schema| schema.unknown_arguments(&plan.args)));
        warnings.extend(self.obstacles(actor)?);
        if !self.has_server()? {
            warnings.push("no server is running, so nothing runs until `jineng serve` does".into());
        }
        if plan.prompt.is_some()
            && let Err(error) = self.runner.check(self.executor.library())
        {
            warnings.push(format!("{}; see [model] in config.toml", error.message()));
        }
        if let Some(same) = self.all()?.iter().find(|other| other.plan == *plan && other.origin == actor.origin) {
            warnings.push(format!("schedule {} is the same, so it will run twice each time", same.id));
        }
        Ok(warnings)
    }

    /// Returns what will stop the skill when nobody is there to be asked.
    fn obstacles(&self, actor: &Actor) -> Result<Vec<String>, Error> {
        let status = self.executor.permission_status_of(actor)?;
        let mut obstacles = Vec::new();
        if let Some(command) = status.command {
            obstacles.push(format!("a grant is missing, and no one can be asked when it runs: {command}"));
        }
        let notifies = status.script_tools.iter().any(|tool| tool == "notification");
        if notifies && self.executor.library().config().notify.is_empty() {
            obstacles.push(
                "it can send messages, and config.toml has no channel under [notify]; add one with `jineng notify add`"
                    .into(),
            );
        }
        Ok(obstacles)
    }

    /// Returns every schedule, with its arguments as they were given.
    fn all(&self) -> Result<Vec<Schedule>, Error> {
        let stored = self.database().read(async |store| store.schedules(false).await)?;
        Ok(stored.into_iter().map(Schedule::from).collect())
    }

    fn has_server(&self) -> Result<bool, Error> {
        self.database().read(async |store| store.has_server().await)
    }

    pub(super) fn database(&self) -> &Database {
        self.executor.library().database()
    }
}
