//! Adding, listing, changing and removing schedules.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use jineng_action::{Actor, SCRIPT_FILE};
use jineng_core::{Database, Error, Finding, Health, Purpose, ReadSession};
use jineng_execution::Executor;
use jineng_library::{Caller, Scanner, SkillEntry};
use jineng_skill::name;
use jineng_store::StoredSchedule;
use jineng_text::{ErrorCode, counted};
use serde_json::json;

use super::plan::{PlanChange, Schedule, SchedulePlan};
use super::problems::Circumstances;
use crate::runner::PromptRunner;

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

    /// Adds a schedule for a skill that `session` may run. Its `problems` say if a grant is missing or no server is running.
    pub fn add(&self, session: &ReadSession, plan: SchedulePlan) -> Result<Schedule, Error> {
        let draft = self.draft(session, plan)?;
        let first = draft.next_at.unwrap_or_default();
        self.get(self.database().write(async |store| store.add_schedule(&draft.stored_plan(), first).await)?)
    }

    /// Returns the schedules that `session` may see, oldest first.
    pub fn list(&self, session: &ReadSession) -> Result<Vec<Schedule>, Error> {
        self.described(|schedule| session.can_see(&schedule.plan.skill, &schedule.origin))
    }

    /// Changes a schedule's plan. Its next time changes only if its times do, and a run in progress goes on.
    pub fn edit(&self, id: i64, change: PlanChange) -> Result<Schedule, Error> {
        let old = Schedule::from(self.stored(id)?);
        let mut plan = change.applied_to(&old.plan);
        let first = (plan.when != old.plan.when).then(|| plan.when.first_time(Timestamp::now())).transpose()?;
        self.validate(&plan, &self.executor.actor(&*self.skill_of(&old)?)?)?;
        let stored = Schedule { plan, ..old }.stored_plan();
        self.database().write(async |store| store.set_plan(id, &stored, first).await)?;
        self.get(id)
    }

    /// Stops a schedule from running at its times.
    pub fn pause(&self, id: i64) -> Result<Schedule, Error> {
        self.database().read(async |store| store.pause(id).await)?;
        self.get(id)
    }

    /// Lets a paused schedule run again. The times that passed meanwhile are not made up for.
    pub fn resume(&self, id: i64) -> Result<Schedule, Error> {
        let now = Timestamp::now();
        let stored = self.stored(id)?;
        let next = match stored.next_at {
            Some(missed) if missed <= now => Schedule::from(stored).plan.when.next(missed, now)?,
            next => next,
        };
        self.database().write(async |store| store.resume(id, next).await)?;
        self.get(id)
    }

    /// Removes a schedule. If it is running, that run is cancelled.
    pub fn remove(&self, id: i64) -> Result<(), Error> {
        let existed = self.database().read(async |store| store.delete_schedule(id).await)?;
        if existed { Ok(()) } else { Err(unknown_schedule(id)) }
    }

    /// Reports to `doctor` on each schedule that will not work, and on the database that holds them.
    pub fn findings(&self) -> Vec<Finding> {
        let schedules = match self.described(|_| true) {
            Ok(schedules) => schedules,
            Err(error) => return vec![Finding::new("database", Health::Error, error)],
        };
        let mut findings = Vec::new();
        let mut of_database = Finding::new("database", Health::Ok, counted(schedules.len(), "schedule"));
        for schedule in schedules.iter().filter(|schedule| schedule.next_at.is_some()) {
            let (of_server, own): (Vec<_>, Vec<_>) =
                schedule.problems.iter().partition(|found| found.code == "no_server");
            if !of_server.is_empty() {
                let text = "it has schedules, and nothing runs them until `jineng serve` does";
                of_database = Finding::new("database", Health::Warning, text);
            }
            let failure = schedule.last_error.iter().map(|cause| format!("its last run failed: {cause}"));
            findings.extend(own.iter().map(|found| found.message.clone()).chain(failure).map(|text| {
                Finding::new(
                    "schedule",
                    Health::Warning,
                    format!("{} of `{}`: {text}", schedule.id, schedule.plan.skill),
                )
            }));
        }
        findings.push(of_database);
        findings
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
        Ok(Schedule::draft(plan, actor.origin, Some(first)))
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

    /// Returns the skill from the schedule's origin, even if this library's roots do not have it or another skill shadows it.
    pub(super) fn skill_of(&self, Schedule { plan, origin, .. }: &Schedule) -> Result<Arc<SkillEntry>, Error> {
        let library = self.executor.library();
        let snapshot = library.snapshot();
        let has_origin = |entry: &Arc<SkillEntry>| library.actor(entry).origin == *origin;
        let key = name::key(&plan.skill);
        let is_scheduled = |entry: &Arc<SkillEntry>| entry.key == key && has_origin(entry);
        let folder = Vec::from_iter(Path::new(origin).is_absolute().then(|| PathBuf::from(origin)));
        (snapshot.get(&plan.skill).map(|(entry, _)| entry.clone()).filter(has_origin))
            .or_else(|| snapshot.all().iter().map(|(entry, _)| entry.clone()).find(is_scheduled))
            .or_else(|| Scanner::default().scan(&folder).entries.into_iter().find(is_scheduled))
            .ok_or_else(|| {
                let message = format!("`{}` is no longer at {origin}", plan.skill);
                Error::not_found(ErrorCode::UnknownSkill, message, "remove the schedule, and add it again")
            })
    }

    fn get(&self, id: i64) -> Result<Schedule, Error> {
        self.described(|schedule| schedule.id == id)?.pop().ok_or_else(|| unknown_schedule(id))
    }

    /// Returns some of the schedules with their problems, and with their secrets hidden.
    fn described(&self, is_wanted: impl Fn(&Schedule) -> bool) -> Result<Vec<Schedule>, Error> {
        let stored = self.database().read(async |store| store.schedules(false).await)?;
        let all = Vec::from_iter(stored.into_iter().map(Schedule::from));
        let has_server = self.database().read(async |store| store.has_server().await)?;
        let circumstances = Circumstances { executor: &self.executor, runner: self.runner, all: &all, has_server };
        let describe = |schedule: &Schedule| {
            let actor = self.skill_of(schedule).and_then(|entry| Ok((self.executor.actor(&entry)?, entry)));
            Ok(schedule.clone().with_problems(circumstances.problems(schedule, actor)?).redacted())
        };
        all.iter().filter(|schedule| is_wanted(schedule)).map(describe).collect()
    }

    pub(super) fn stored(&self, id: i64) -> Result<StoredSchedule, Error> {
        let all = self.database().read(async |store| store.schedules(false).await)?;
        all.into_iter().find(|stored| stored.id == id).ok_or_else(|| unknown_schedule(id))
    }

    pub(super) fn database(&self) -> &Database {
        self.executor.library().database()
    }
}

fn unknown_schedule(id: i64) -> Error {
    Error::not_found(ErrorCode::UnknownSchedule, format!("there is no schedule {id}"), "see `jineng schedule list`")
}
