//! What a schedule consists of.

use jiff::{SignedDuration, Timestamp};
use jineng_execution::cut_short;
use jineng_store::StoredSchedule;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::When;

/// A run that takes longer than this is shown as overdue.
const LONG_RUN: SignedDuration = SignedDuration::from_secs(60);

/// What to run, and when. This is a stored format: fields may be added, with a default, and never changed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Plan")]
pub struct SchedulePlan {
    /// The skill's name.
    pub skill: String,
    /// When to run it.
    #[serde(flatten)]
    pub when: When,
    /// The arguments of its SKILL.rhai.
    #[serde(default)]
    pub args: Map<String, Value>,
    /// For a skill with no SKILL.rhai: the request that the agent carries out with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// A channel in the config, which is notified when a run fails and the one before it did not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notify: Option<String>,
}

/// A change to a plan. What is left out stays as it is.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PlanChange {
    /// A new cron expression, in place of the old time.
    pub cron: Option<String>,
    /// A new interval, in place of the old time.
    pub every: Option<String>,
    /// One new time, in place of the old time.
    pub at: Option<String>,
    /// A new time zone.
    pub tz: Option<String>,
    /// The arguments to set. One that is null is removed, and a secret that is sent as it was listed stays.
    pub args: Map<String, Value>,
    /// A new prompt. An empty one removes it.
    pub prompt: Option<String>,
    /// A new channel for the failure notice. An empty name removes it.
    pub notify: Option<String>,
}

/// How a schedule is doing. It has the first of these that applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ScheduleState {
    /// A run has gone on past the next time, or for more than a minute.
    Overdue,
    /// A run is in progress.
    Running,
    /// It runs only when asked to.
    Paused,
    /// Its last run failed.
    Failed,
    /// It has `problems`.
    Warning,
    /// It has no more times.
    Done,
    /// It has not run yet.
    Waiting,
    /// Its last run succeeded.
    Ok,
}

/// Something that will keep a schedule from working, or may.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ScheduleProblem {
    /// A stable name for it, such as `grant_missing` or `channel_unknown`.
    pub code: &'static str,
    /// The permissions, channel, argument or schedule that it is about.
    pub subject: String,
    /// What is wrong, and what to do.
    pub message: String,
}

/// A stored plan, and the state of its runs.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Schedule {
    /// The schedule's number, which is never used twice.
    pub id: i64,
    /// What to run, and when.
    #[serde(flatten)]
    pub plan: SchedulePlan,
    /// Where the skill came from. The schedule never runs another skill with the same name.
    pub origin: String,
    /// When it runs next. It is null while it is paused, and once there are no more times.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub next_at: Option<Timestamp>,
    /// When its last run ended.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub last_at: Option<Timestamp>,
    /// Why that run failed.
    pub last_error: Option<String>,
    /// How it is doing.
    pub state: ScheduleState,
    /// Whether it runs only when asked to.
    pub paused: bool,
    /// When the run that is in progress started.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub running_since: Option<Timestamp>,
    /// What will keep it from working, or may.
    pub problems: Vec<ScheduleProblem>,
    /// The messages of those problems.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl From<StoredSchedule> for Schedule {
    fn from(stored: StoredSchedule) -> Self {
        let now = Timestamp::now();
        let origin = stored.origin().into();
        let StoredSchedule { id, plan, next_at, last_at, last_error, leased_until, is_paused, claimed_at, .. } = stored;
        // A lease that has expired means that the server was killed during a run.
        let (last_at, last_error) = match leased_until.filter(|until| *until <= now) {
            Some(expired_at) => (Some(expired_at), Some(cut_short().to_string())),
            None => (last_at, last_error),
        };
        let draft =
            Self::draft(serde_json::from_value(plan).unwrap_or_default(), origin, next_at.filter(|_| !is_paused));
        let running_since = claimed_at.filter(|_| leased_until.is_some_and(|until| until > now));
        Self { id, last_at, last_error, paused: is_paused, running_since, ..draft }
    }
}

impl PlanChange {
    pub(super) fn applied_to(self, old: &SchedulePlan) -> SchedulePlan {
        let Self { cron, every, at, tz, args, prompt, notify } = self;
        let tz = tz.or(old.when.tz.clone());
        let when = match cron.is_some() || every.is_some() || at.is_some() {
            true => When { cron, every, at, tz },
            false => When { tz, ..old.when.clone() },
        };
        let mut merged = old.args.clone();
        let mut shown = json!(old.args);
        jineng_action::redact_by_name(&mut shown);
        for (name, mut value) in args {
            if value.is_null() {
                merged.shift_remove(&name)
            } else {
                old.args.get(&name).inspect(|real| restore_hidden(&mut value, &shown[&name], real));
                merged.insert(name, value)
            };
        }
        let replaced = |new: Option<String>, old: &Option<String>| new.or(old.clone()).filter(|text| !text.is_empty());
        SchedulePlan {
            skill: old.skill.clone(),
            when,
            args: merged,
            prompt: replaced(prompt, &old.prompt),
            notify: replaced(notify, &old.notify),
        }
    }
}

/// Puts the `real` value back into each part of `value` that is still as it was `shown`, with its secrets hidden.
fn restore_hidden(value: &mut Value, shown: &Value, real: &Value) {
    if value == shown {
        value.clone_from(real);
    } else if let Value::Object(fields) = value {
        fields.iter_mut().for_each(|(key, field)| restore_hidden(field, &shown[key], &real[key]));
    }
}

impl Schedule {
    /// Returns a schedule that is not stored, and has never run.
    pub(super) fn draft(plan: SchedulePlan, origin: String, next_at: Option<Timestamp>) -> Self {
        Self {
            id: 0,
            plan,
            origin,
            next_at,
            last_at: None,
            last_error: None,
            state: ScheduleState::Waiting,
            paused: false,
            running_since: None,
            problems: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Returns the plan as it is stored.
    pub(super) fn stored_plan(&self) -> Value {
        let mut stored = json!(self.plan);
        stored["origin"] = self.origin.clone().into();
        stored
    }

    /// Sets its problems, and the state that follows from them and from its runs.
    pub(super) fn with_problems(self, problems: Vec<ScheduleProblem>) -> Self {
        let now = Timestamp::now();
        let is_late = self.next_at.is_some_and(|next| next < now);
        let state = match self.running_since {
            Some(since) if is_late || now.duration_since(since) > LONG_RUN => ScheduleState::Overdue,
            Some(_) => ScheduleState::Running,
            None if self.paused => ScheduleState::Paused,
            None if self.last_error.is_some() => ScheduleState::Failed,
            None if !problems.is_empty() => ScheduleState::Warning,
            None if self.next_at.is_none() => ScheduleState::Done,
            None if self.last_at.is_none() => ScheduleState::Waiting,
            None => ScheduleState::Ok,
        };
        Self { state, warnings: problems.iter().map(|problem| problem.message.clone()).collect(), problems, ..self }
    }

    /// Hides the values of the arguments that are named like credentials.
    pub(super) fn redacted(mut self) -> Self {
        let mut args = Value::Object(std::mem::take(&mut self.plan.args));
        jineng_action::redact_by_name(&mut args);
        self.plan.args = serde_json::from_value(args).unwrap_or_default();
        self
    }
}
