//! Finds what will keep a schedule from working. A run that succeeds does not show that: a monitor needs its grant and
//! its channel only on the day of an alert.

use std::sync::Arc;

use jineng_action::Actor;
use jineng_core::Error;
use jineng_execution::Executor;
use jineng_library::{SkillEntry, Status};
use jineng_tools::Channel;
use serde_json::Value;

use super::plan::{Schedule, ScheduleProblem};
use crate::runner::PromptRunner;

/// What a schedule depends on, besides its skill.
pub(super) struct Circumstances<'a> {
    pub executor: &'a Executor,
    pub runner: &'a dyn PromptRunner,
    pub all: &'a [Schedule],
    pub has_server: bool,
}

impl Circumstances<'_> {
    /// Returns the problems of a schedule. `skill` is its skill, or the reason why that cannot be used.
    pub fn problems(
        &self,
        schedule: &Schedule,
        skill: Result<(Actor, Arc<SkillEntry>), Error>,
    ) -> Result<Vec<ScheduleProblem>, Error> {
        let Schedule { id, plan, origin, .. } = schedule;
        if schedule.next_at.is_none() && !schedule.paused {
            let has_run = schedule.last_at.or(schedule.running_since).is_some();
            let missed = || problem("time_missed", "", "its time passed while it was paused; run it now, or edit it");
            return Ok(Vec::from_iter((!has_run).then(missed)));
        }
        let mut problems = match skill {
            Ok((actor, entry)) => self.of_skill(schedule, &actor, &entry)?,
            Err(error) => vec![problem("skill_unusable", &plan.skill, error)],
        };
        problems.extend(plan.notify.as_deref().and_then(|name| self.of_channel(Some(name))));
        if !self.has_server {
            problems.push(problem("no_server", "", "no server is running, so nothing runs until `jineng serve` does"));
        }
        if plan.prompt.is_some()
            && let Err(error) = self.runner.check(self.executor.library())
        {
            problems.push(problem("no_model", "", format!("{}; see [model] in config.toml", error.message())));
        }
        let is_twin =
            |other: &&Schedule| other.id != *id && !other.paused && other.plan == *plan && other.origin == *origin;
        problems.extend(self.all.iter().find(is_twin).map(|Schedule { id, .. }| {
            problem("twin", id, format!("schedule {id} is the same, so it will run twice each time"))
        }));
        Ok(problems)
    }

    fn of_skill(
        &self,
        Schedule { plan, .. }: &Schedule,
        actor: &Actor,
        entry: &SkillEntry,
    ) -> Result<Vec<ScheduleProblem>, Error> {
        let mut problems = Vec::new();
        let name = &plan.skill;
        if self.executor.library().snapshot().get(name).is_some_and(|(_, status)| *status == Status::Disabled) {
            problems.push(problem("skill_disabled", name, format!("`{name}` is disabled; see `jineng enable`")));
        }
        problems
            .extend(entry.unavailable().map(|reason| problem("skill_unusable", name, format!("`{name}` {reason}"))));
        for (argument, value) in &plan.args {
            let alone = [(argument.clone(), value.clone())].into_iter().collect();
            let warnings = actor.parameters.iter().flat_map(|schema| schema.unknown_arguments(&alone));
            let script = actor.script.as_ref().filter(|_| actor.parameters.is_none());
            let meant = script.and_then(|script| script.likely_meant(argument));
            let warnings = warnings
                .chain(meant.map(|word| format!("the script never names `{argument}`; did you mean `{word}`?")));
            problems.extend(warnings.map(|message| problem("argument_unknown", argument, message)));
        }
        let status = self.executor.permission_status_of(actor)?;
        if let Some(command) = status.command {
            let missing = Vec::from_iter(status.missing.iter().map(ToString::to_string)).join(", ");
            let message = format!("a grant is missing, and no one can be asked when it runs: {command}");
            problems.push(problem("grant_missing", missing, message));
        }
        if status.script_tools.iter().any(|tool| tool == "notification") {
            let named = plan.args.get("channel").and_then(Value::as_str);
            let may_be_named =
                actor.parameters.iter().any(|schema| schema.json()["properties"].get("channel").is_some());
            // A script with no such parameter may name a channel itself.
            if named.is_some() || may_be_named || self.executor.library().config().notify.is_empty() {
                problems.extend(self.of_channel(named));
            }
        }
        Ok(problems)
    }

    fn of_channel(&self, name: Option<&str>) -> Option<ScheduleProblem> {
        let channels = &self.executor.library().config().notify;
        let fault = Channel::choose(channels, name).err()?;
        Some(match name {
            Some(name) => problem("channel_unknown", name, fault),
            None if channels.is_empty() => problem(
                "no_channel",
                "",
                "it can send messages, and config.toml has no channel under [notify]; add one with `jineng notify add`",
            ),
            None => problem("channel_unclear", "", fault),
        })
    }
}

fn problem(code: &'static str, subject: impl ToString, message: impl ToString) -> ScheduleProblem {
    ScheduleProblem { code, subject: subject.to_string(), message: message.to_string() }
}
