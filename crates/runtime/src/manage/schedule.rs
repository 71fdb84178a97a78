//! `schedule_skill`

use std::fmt::Write;

use jineng_action::{Access, Fault, Permission, Scope};
use jineng_text::one_line;
use jineng_tools::Typed;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Bound;
use crate::{Plan, Schedule, Session, When};

pub(super) struct ScheduleSkill(pub Bound);

#[derive(Deserialize, JsonSchema)]
pub(super) struct Arguments {
    #[serde(default)]
    action: Action,
    /// The schedule to remove, or that a new one replaces.
    id: Option<i64>,
    #[serde(default)]
    skill: String,
    #[serde(flatten)]
    when: When,
    /// Of its SKILL.rhai.
    #[serde(default)]
    args: Map<String, Value>,
    /// For a skill with no SKILL.rhai: what to do with it.
    prompt: Option<String>,
    /// A channel that is told when it starts to fail.
    notify: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    #[default]
    Add,
    List,
    Remove,
}

impl Typed for ScheduleSkill {
    type Arguments = Arguments;
    const NAME: &'static str = "schedule_skill";
    const DESCRIPTION: &'static str = "Lists, adds or removes schedules. To add, give skill and one of cron, every and at. The user is \
        asked, also for the grants that the skill lacks. Tell them any warnings.";
    const PERMISSION: Permission = Permission::Manage;

    fn access(&self, arguments: &Arguments) -> Result<Access, Fault> {
        Ok(Access { changes: arguments.action != Action::List, ..Access::reading(Self::PERMISSION) })
    }

    fn call(
        &self,
        Arguments { action, id, skill, when, args, prompt, notify }: Arguments,
        scope: &Scope,
    ) -> Result<Value, Fault> {
        let session = self.0.session()?;
        let all = session.schedules()?;
        let unknown = || Fault::invalid("`id` names no schedule", "list them first");
        let old = id.map(|id| all.iter().find(|schedule| schedule.id == id).ok_or_else(unknown));
        match action {
            Action::List => Ok(json!({"schedules": all})),
            Action::Add => add(session, Plan { skill, when, args, prompt, notify }, old.transpose()?, scope),
            Action::Remove => {
                let old = old.ok_or_else(unknown)??;
                scope.confirm(&format!("remove schedule {}: {}", old.id, describe(&old.plan)))?;
                session.runtime.remove_schedule(old.id)?;
                Ok(json!({"status": "removed"}))
            }
        }
    }
}

fn add(session: &Session, plan: Plan, old: Option<&Schedule>, scope: &Scope) -> Result<Value, Fault> {
    let draft = session.draft_schedule(plan)?;
    // What is not granted here is named in the schedule's warnings.
    let missing = match scope.is_confirmed_in_advance() {
        true => Vec::new(),
        false => Vec::from_iter(session.standing(&draft.plan.skill)?.missing.iter().map(ToString::to_string)),
    };
    let mut proposal = format!("schedule {}\nfrom: {}", describe(&draft.plan), one_line(&draft.origin));
    if let Some(old) = old {
        let _ = write!(proposal, "\nin place of schedule {}: {}", old.id, describe(&old.plan));
    }
    if !missing.is_empty() {
        let _ = write!(proposal, "\nand grant it, until you revoke that: {}", one_line(&missing.join(", ")));
    }
    scope.confirm(&proposal)?;
    // While the user thought it over, its time may have passed, or a namesake have taken the skill's place.
    if session.draft_schedule(draft.plan.clone())?.origin != draft.origin {
        return Err(Fault::failed("the skill has changed meanwhile, so nothing was scheduled", "propose it again"));
    }
    session.grant(&draft.plan.skill, &missing)?;
    let schedule = session.add_schedule(draft.plan)?;
    old.map_or(Ok(()), |old| session.runtime.remove_schedule(old.id))?;
    Ok(json!({"status": "scheduled", "schedule": schedule, "granted": missing}))
}

/// On one line, so that the model's words cannot pass for another part of the question.
fn describe(plan: &Plan) -> String {
    let task = plan.prompt.as_ref().map_or_else(|| json!(plan.args), |prompt| json!(prompt));
    let alert = plan.notify.as_ref().map(|channel| format!(", telling {channel} if it fails")).unwrap_or_default();
    one_line(&format!("`{}`, {}, with {task}{alert}", plan.skill, plan.when))
}
