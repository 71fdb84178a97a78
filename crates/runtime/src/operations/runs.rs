//! The record of runs: what is kept of each, and reading it back.

use std::path::Path;

use jiff::Timestamp;
use jineng_action::{Actor, Outcome, Task};
use jineng_library::{Bundle, Hidden};
use jineng_text::{ErrorCode, clip};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::read::MAX_FILE;
use crate::{Caller, Error, Runtime, Session};

/// In characters.
const MAX_OUTPUT: usize = 8_000;
const MAX_PIECE: usize = 1_000;
/// Every call is recorded, and this many with their arguments. As many lines of the log are kept.
const MAX_DETAILED: usize = 100;

/// One run. This is a stored format: fields may be added, with a default, and never changed.
#[derive(Debug, Clone, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Record {
    /// Never used twice.
    pub id: i64,
    /// As written.
    pub skill: String,
    /// Where the skill came from.
    pub origin: String,
    /// `run`, `exec` or `call_tool`.
    pub kind: String,
    /// `user`, `model` or `schedule`.
    pub by: String,
    /// The schedule that it was for.
    pub schedule: Option<i64>,
    /// The time of that schedule that was due.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub due_at: Option<Timestamp>,
    /// Whether it did its job.
    pub ok: bool,
    /// When it began.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub started_at: Timestamp,
    /// With any wait for a person.
    pub duration_ms: u64,
    /// A script's value. What tools and programs give is never recorded.
    pub output: Value,
    /// As in an [`Outcome`].
    pub error: Value,
    /// As in an [`Outcome`].
    pub calls: Vec<Value>,
    /// As in an [`Outcome`].
    pub logs: Vec<Value>,
}

impl Record {
    pub(crate) fn begin(actor: &Actor, task: &Task, caller: Caller, started_at: Timestamp) -> Self {
        let kind = match task {
            Task::Script(_) => "run",
            Task::Tool(..) => "call_tool",
            Task::Exec(_) => "exec",
        };
        let by = if caller == Caller::User { "user" } else { "model" };
        Self {
            skill: actor.name.clone(),
            origin: actor.origin.clone(),
            kind: kind.into(),
            by: by.into(),
            started_at,
            ..Self::default()
        }
    }

    pub(crate) fn scheduled(self, by: Option<(i64, Timestamp)>) -> Self {
        let (schedule, due_at) = by.unzip();
        Self { by: if by.is_some() { "schedule".into() } else { self.by }, schedule, due_at, ..self }
    }

    pub(crate) fn end(self, outcome: &Outcome) -> Self {
        let calls = outcome.calls.iter().enumerate().map(|(at, call)| {
            let mut kept = json!(call);
            kept["arguments"] = if at < MAX_DETAILED { bounded(&call.arguments, MAX_PIECE) } else { Value::Null };
            if let Some(error) = kept.get_mut("error") {
                *error = bounded(error, MAX_PIECE);
            }
            kept
        });
        let logs = outcome.logs.iter().skip(outcome.logs.len().saturating_sub(MAX_DETAILED));
        Self {
            ok: outcome.ok,
            duration_ms: Timestamp::now().duration_since(self.started_at).as_millis().max(0) as u64,
            output: if self.kind == "run" { bounded(&outcome.output, MAX_OUTPUT) } else { Value::Null },
            error: json!(outcome.error),
            calls: calls.collect(),
            logs: logs.map(|log| json!({"level": log.level, "message": clip(&log.message, MAX_PIECE)})).collect(),
            ..self
        }
    }
}

impl Runtime {
    /// One run, once it has ended.
    pub fn recorded_run(&self, id: i64) -> Result<Record, Error> {
        self.equipment()
            .database
            .read(async |store| store.run(id).await)?
            .and_then(|run| self.ended_run(run))
            .ok_or_else(|| unknown_run(id))
    }
}

impl Session {
    /// The runs that this session may see, of up to `limit` before the one with the id `before`; and where to go on.
    pub fn runs(
        &self,
        skill: Option<&str>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<(Vec<Record>, Option<i64>), Error> {
        let (key, database) = (skill.map(|name| self.stored_key(name)), &self.runtime.equipment().database);
        let (mut runs, mut next, mut room) = (Vec::new(), Some(before.unwrap_or(i64::MAX)), limit);
        // Those that are still going are left out, and take up no room.
        while let Some(before) = next.filter(|_| room > 0) {
            let page = database.read(async |store| store.runs_before(key.as_deref(), before, room).await)?;
            next = page.last().filter(|_| page.len() == room as usize).map(|run| run.id);
            runs.extend(page.into_iter().filter_map(|run| self.runtime.ended_run(run)));
            room = limit - runs.len() as u32;
        }
        let only = skill.and_then(|name| self.origin_named(name));
        runs.retain(|run| {
            self.may_see(&run.skill, &run.origin) && only.as_ref().is_none_or(|only| *only == run.origin)
        });
        Ok((runs, next.filter(|_| limit > 0)))
    }

    /// One run, if this session may see it.
    pub fn recorded_run(&self, id: i64) -> Result<Record, Error> {
        Some(self.runtime.recorded_run(id)?)
            .filter(|run| self.may_see(&run.skill, &run.origin))
            .ok_or_else(|| unknown_run(id))
    }

    /// The file that one call of a run made, if this machine still has it.
    pub fn run_file(&self, id: i64, call: usize) -> Result<Vec<u8>, Error> {
        let (run, outputs) = (self.recorded_run(id)?, self.runtime.equipment().database.outputs());
        let path = run.calls.get(call).and_then(|call| Path::new(call["file"].as_str()?).strip_prefix(outputs).ok());
        let bytes = path.and_then(|path| Bundle::open(outputs, Hidden::default()).ok()?.read(path, MAX_FILE).ok());
        bytes.ok_or_else(|| {
            Error::missing(
                ErrorCode::NoSuchFile,
                "that call has no file on this server",
                "old charts are deleted, and each replica has only its own",
            )
        })
    }

    /// Whether the skill of that name and origin is within this session's view.
    pub fn may_see(&self, skill: &str, origin: &str) -> bool {
        self.view.as_ref().is_none_or(|view| {
            view.get(skill).is_some_and(|(entry, _)| self.runtime.scriptless_actor(entry).origin == origin)
        })
    }
}

fn unknown_run(id: i64) -> Error {
    Error::missing(ErrorCode::UnknownRun, format!("run {id} is not on the record"), "see `jineng runs`")
}

/// The value, or the start of its text if it is long.
fn bounded(value: &Value, limit: usize) -> Value {
    let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
    if text.chars().nth(limit).is_some() { clip(&text, limit).into() } else { value.clone() }
}
