//! What is stored about one run.

use jiff::Timestamp;
use jineng_action::{Actor, Outcome, Task};
use jineng_library::Caller;
use jineng_text::clip;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The most characters of a script's output that are stored.
const MAX_OUTPUT: usize = 8_000;
/// The most characters of one call's arguments, one error or one log line that are stored.
const MAX_FIELD: usize = 1_000;
/// Every call is stored, but only this many with their arguments.
const MAX_DETAILED: usize = 100;
/// How many lines from the end of the log are stored.
const MAX_LOG_LINES: usize = 100;

/// One run. This is a stored format: fields may be added, with a default, and never changed.
#[derive(Debug, Clone, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
#[schemars(rename = "Record")]
pub struct RunRecord {
    /// The run's number, which is never used twice.
    pub id: i64,
    /// The skill's name, as its author wrote it.
    pub skill: String,
    /// Where the skill came from.
    pub origin: String,
    /// What was done: `run`, `exec` or `call_tool`.
    pub kind: String,
    /// Who started it: `user`, `model` or `schedule`.
    pub by: String,
    /// The id of the schedule that started it.
    pub schedule: Option<i64>,
    /// When that schedule was due.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub due_at: Option<Timestamp>,
    /// Whether it succeeded.
    pub ok: bool,
    /// When it started.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub started_at: Timestamp,
    /// How long it took, including any wait for a person's approval.
    pub duration_ms: u64,
    /// The value of its SKILL.rhai. The output of tools and programs is never recorded.
    pub output: Value,
    /// Why it failed, in the same form as in the result of a run.
    pub error: Value,
    /// Its tool calls, in the same form as in the result of a run.
    pub calls: Vec<Value>,
    /// The end of its log, in the same form as in the result of a run.
    pub logs: Vec<Value>,
}

/// Which schedule started a run, and when it was due.
#[derive(Debug, Clone, Copy)]
pub struct ScheduledTime {
    /// The schedule's id.
    pub schedule: i64,
    /// When the schedule was due.
    pub due_at: Timestamp,
}

impl RunRecord {
    /// Returns the record of a run that starts now.
    pub fn start(actor: &Actor, task: &Task, caller: Caller, scheduled: Option<ScheduledTime>) -> Self {
        let kind = match task {
            Task::Script(_) => "run",
            Task::Tool(..) => "call_tool",
            Task::Exec(_) => "exec",
        };
        let by = match (scheduled, caller) {
            (Some(_), _) => "schedule",
            (None, Caller::User) => "user",
            (None, _) => "model",
        };
        Self {
            skill: actor.name.clone(),
            origin: actor.origin.clone(),
            kind: kind.into(),
            by: by.into(),
            schedule: scheduled.map(|time| time.schedule),
            due_at: scheduled.map(|time| time.due_at),
            started_at: Timestamp::now(),
            ..Self::default()
        }
    }

    /// Completes the record of a run that ends now.
    pub(crate) fn finish(self, outcome: &Outcome) -> Self {
        let calls = outcome.calls.iter().enumerate().map(|(index, call)| {
            let mut stored = json!(call);
            stored["arguments"] =
                if index < MAX_DETAILED { shortened(&call.arguments, MAX_FIELD) } else { Value::Null };
            if let Some(error) = stored.get_mut("error") {
                *error = shortened(error, MAX_FIELD);
            }
            stored
        });
        let logs = outcome.logs.iter().skip(outcome.logs.len().saturating_sub(MAX_LOG_LINES));
        Self {
            ok: outcome.ok,
            duration_ms: Timestamp::now().duration_since(self.started_at).as_millis().max(0) as u64,
            output: if self.kind == "run" { shortened(&outcome.output, MAX_OUTPUT) } else { Value::Null },
            error: json!(outcome.error),
            calls: calls.collect(),
            logs: logs.map(|log| json!({"level": log.level, "message": clip(&log.message, MAX_FIELD)})).collect(),
            ..self
        }
    }
}

/// Returns the value, or the start of its text if that has more than `limit` characters.
fn shortened(value: &Value, limit: usize) -> Value {
    let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
    if text.chars().nth(limit).is_some() { clip(&text, limit).into() } else { value.clone() }
}
