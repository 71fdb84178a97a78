//! What is stored about one run.

use jiff::Timestamp;
use jineng_action::{Actor, Outcome, Task};
use jineng_library::Caller;
use jineng_text::clip;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The most characters of a script's output that are stored.
const MAX_OUTPUT: usize = 32_000;
/// The most characters of a run's arguments that are stored.
const MAX_ARGUMENTS: usize = 4_000;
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
    /// Whether `output` is only a part of that value.
    pub output_cut: bool,
    /// The arguments of its SKILL.rhai, with secrets redacted.
    pub args: Value,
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
            args: if let Task::Script(args) = task { json!(args) } else { Value::Null },
            ..Self::default()
        }
    }

    /// Hides the arguments that are named like credentials, and each of `secrets`, and shortens the rest.
    pub(crate) fn redacted(mut self, secrets: &[String]) -> Self {
        jineng_action::redact_by_name(&mut self.args);
        jineng_action::redact_value(&mut self.args, secrets);
        Self { args: abridged(&self.args, MAX_ARGUMENTS), ..self }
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
        let whole = if self.kind == "run" { &outcome.output } else { &Value::Null };
        let output = abridged(whole, MAX_OUTPUT);
        Self {
            ok: outcome.ok,
            duration_ms: Timestamp::now().duration_since(self.started_at).as_millis().max(0) as u64,
            output_cut: output != *whole,
            output,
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

/// Returns as much of a value as fits in about `limit` characters. It keeps its structure, and long parts lose their ends.
fn abridged(value: &Value, limit: usize) -> Value {
    fn cut(value: &Value, items: usize, characters: usize) -> Value {
        match value {
            Value::String(text) => clip(text, characters).into(),
            Value::Array(all) => all.iter().take(items).map(|item| cut(item, items, characters)).collect(),
            Value::Object(fields) => {
                let kept = fields.iter().take(items.max(30));
                Value::Object(kept.map(|(key, field)| (clip(key, 200).into(), cut(field, items, characters))).collect())
            }
            other => other.clone(),
        }
    }
    let fits = |value: &Value| value.to_string().chars().nth(limit).is_none();
    if fits(value) {
        return value.clone();
    }
    // Lists are cut before texts, because a text is usually the summary.
    let steps = [(1_000, 2), (300, 2), (100, 2), (30, 2), (10, 2), (10, 8), (3, 32), (1, 256)];
    let mut attempts = steps.into_iter().map(|(items, share)| cut(value, items, limit / share));
    attempts.find(fits).unwrap_or_else(|| shortened(value, limit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_output_keeps_its_text_and_the_start_of_its_lists() {
        let output = json!({"text": "第一行\n第二行", "rows": Vec::from_iter((0..5_000).map(|n| json!({"n": n}))), "total": 5_000});
        let kept = abridged(&output, 2_000);
        assert_eq!(
            (&kept["text"], &kept["rows"][99], &kept["total"]),
            (&output["text"], &json!({"n": 99}), &output["total"])
        );
        assert!(abridged(&json!("行\n".repeat(9_000)), 2_000).as_str().is_some_and(|text| text.lines().count() > 400));
    }
}
