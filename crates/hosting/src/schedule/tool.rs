//! `schedule_skill`, with which a model lists schedules, and adds or removes one if the user approves.

use std::fmt::Write;

use jineng_action::{CallContext, CallNeeds, Fault, Permission};
use jineng_execution::{CallingSession, RunSession};
use jineng_text::one_line;
use jineng_tools::TypedTool;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Schedule, SchedulePlan, Schedules, When};
use crate::runner::PromptRunner;

/// The `schedule_skill` tool.
pub struct ScheduleSkill(pub &'static dyn PromptRunner);

// This is not a doc comment, because those become part of the schema that a model reads.
#[allow(missing_docs)]
#[derive(Deserialize, JsonSchema)]
pub struct ScheduleArguments {
    #[serde(default)]
    action: ScheduleAction,
    /// The schedule to remove, or that a new one replaces.
    id: Option<i64>,
    #[serde(default)]
    skill: String,
    #[serde(flatten)]
    when: When,
    /// The arguments of its SKILL.rhai.
    #[serde(default)]
    args: Map<String, Value>,
    /// For a skill with no SKILL.rhai: what to do with it.
    prompt: Option<String>,
    /// A channel that is told when it starts to fail.
    notify: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ScheduleAction {
    #[default]
    Add,
    List,
    Remove,
}

impl TypedTool for ScheduleSkill {
    type Arguments = ScheduleArguments;
    const NAME: &'static str = "schedule_skill";
    const DESCRIPTION: &'static str = "Lists, adds or removes schedules. To add, give skill and one of cron, every and at. The user is \
        asked, also for the grants that the skill lacks. Tell them any warnings.";
    const PERMISSION: Permission = Permission::Manage;

    fn access(&self, arguments: &ScheduleArguments) -> Result<CallNeeds, Fault> {
        Ok(CallNeeds { changes: arguments.action != ScheduleAction::List, ..CallNeeds::reading(Self::PERMISSION) })
    }

    fn call(&self, arguments: ScheduleArguments, context: &CallContext) -> Result<Value, Fault> {
        let ScheduleArguments { action, id, skill, when, args, prompt, notify } = arguments;
        let CallingSession { session, executor } = CallingSession::of(context)?;
        let schedules = Schedules::new(executor, self.0);
        let visible = schedules.list(session)?;
        let unknown = || Fault::invalid("`id` names no schedule", "list them first");
        let find = |id| visible.iter().find(|schedule| schedule.id == id).ok_or_else(unknown);
        match action {
            ScheduleAction::List => Ok(json!({"schedules": visible})),
            ScheduleAction::Add => {
                let plan = SchedulePlan { skill, when, args, prompt, notify };
                add(&schedules, session, plan, id.map(find).transpose()?, context)
            }
            ScheduleAction::Remove => {
                let old = find(id.ok_or_else(unknown)?)?;
                context.confirm(&format!("remove schedule {}: {}", old.id, describe(&old.plan)))?;
                schedules.remove(old.id)?;
                Ok(json!({"status": "removed"}))
            }
        }
    }
}

/// Asks the user about the schedule and the grants that it needs, and then stores both. It replaces `old`.
fn add(
    schedules: &Schedules,
    session: &RunSession,
    plan: SchedulePlan,
    old: Option<&Schedule>,
    context: &CallContext,
) -> Result<Value, Fault> {
    let draft = schedules.draft(session, plan)?;
    // An approval that was given in advance does not cover grants. The schedule's warnings then name what is missing.
    let missing = if context.is_confirmed_in_advance() {
        Vec::new()
    } else {
        let status = schedules.executor.permission_status(session, &draft.plan.skill)?;
        status.missing.iter().map(ToString::to_string).collect()
    };
    let mut proposal = format!("schedule {}\nfrom: {}", describe(&draft.plan), one_line(&draft.origin));
    if let Some(old) = old {
        let _ = write!(proposal, "\nin place of schedule {}: {}", old.id, describe(&old.plan));
    }
    if !missing.is_empty() {
        let _ = write!(proposal, "\nand grant it, until you revoke that: {}", one_line(&missing.join(", ")));
    }
    context.confirm(&proposal)?;
    // While the user was deciding, the time may have passed, or another skill with the same name may have taken its place.
    if schedules.draft(session, draft.plan.clone())?.origin != draft.origin {
        return Err(Fault::failed("the skill has changed meanwhile, so nothing was scheduled", "propose it again"));
    }
    schedules.executor.grant(session, &draft.plan.skill, &missing)?;
    let schedule = schedules.add(session, draft.plan)?;
    if let Some(old) = old {
        schedules.remove(old.id)?;
    }
    Ok(json!({"status": "scheduled", "schedule": schedule, "granted": missing}))
}

/// Describes a plan on one line, so that the model's words cannot be mistaken for another part of the question.
fn describe(plan: &SchedulePlan) -> String {
    let task = plan.prompt.as_ref().map_or_else(|| json!(plan.args), |prompt| json!(prompt));
    let alert = plan.notify.as_ref().map(|channel| format!(", telling {channel} if it fails")).unwrap_or_default();
    one_line(&format!("`{}`, {}, with {task}{alert}", plan.skill, plan.when))
}
