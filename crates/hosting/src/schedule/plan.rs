//! What a schedule consists of.

use jiff::Timestamp;
use jineng_execution::cut_short;
use jineng_store::StoredSchedule;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::When;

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
    /// When it runs next. It is null once there are no more times.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub next_at: Option<Timestamp>,
    /// When its last run ended.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub last_at: Option<Timestamp>,
    /// Why that run failed.
    pub last_error: Option<String>,
    /// What will keep it from working. This is given only when it is added.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl From<StoredSchedule> for Schedule {
    fn from(stored: StoredSchedule) -> Self {
        let origin = stored.origin().into();
        let StoredSchedule { id, plan, next_at, last_at, last_error, leased_until } = stored;
        // A lease that has expired means that the server was killed during a run.
        let (last_at, last_error) = match leased_until.filter(|until| *until <= Timestamp::now()) {
            Some(expired_at) => (Some(expired_at), Some(cut_short().to_string())),
            None => (last_at, last_error),
        };
        let plan = serde_json::from_value(plan).unwrap_or_default();
        Self { id, plan, origin, next_at, last_at, last_error, warnings: Vec::new() }
    }
}

impl Schedule {
    /// Hides the values of the arguments that are named like credentials.
    pub(super) fn redacted(mut self) -> Self {
        let mut args = Value::Object(std::mem::take(&mut self.plan.args));
        jineng_action::redact_by_name(&mut args);
        self.plan.args = serde_json::from_value(args).unwrap_or_default();
        self
    }
}
