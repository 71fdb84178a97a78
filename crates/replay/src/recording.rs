//! The tool calls of a conversation, in memory and as a file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use jineng_action::{Actor, Outcome, Permission, REDACTED, Task, credentials_in, redact_value};
use jineng_agent::Turn;
use jineng_core::Error;
use jineng_execution::RunObserver;
use jineng_text::{ErrorCode, one_line, parse_json};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::secrets::secrets_in_texts;

const VERSION: u64 = 1;
/// The most characters of a turn's steps. They become a test, which the user must be able to read before approving it.
const MAX_SIZE: usize = 40_000;

/// The turns of a conversation. This is a stored format: fields may be added, with a default, and never changed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Recording {
    version: u64,
    turns: Vec<RecordedTurn>,
}

/// A request, and what the model did about it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RecordedTurn {
    pub(crate) request: String,
    pub(crate) answer: String,
    /// When it started, in Unix seconds.
    pub(crate) started: i64,
    /// The actions that succeeded.
    pub(crate) steps: Vec<RecordedStep>,
    /// Why a script cannot repeat it.
    pub(crate) obstacle: Option<String>,
}

/// One tool call by the model, or one run of a skill's script.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RecordedStep {
    /// The name, the arguments and the output of the skill that ran, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skill: Option<RecordedCall>,
    pub calls: Vec<RecordedCall>,
    pub permissions: BTreeSet<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RecordedCall {
    pub name: String,
    pub arguments: Value,
    pub result: Value,
}

impl Recording {
    /// Reads a file that a [`Recorder`] has written.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let invalid = |cause: String| {
            Error::invalid(
                format!("{} is not a recording: {cause}", path.display()),
                "make one with `jineng ask --record FILE`",
            )
        };
        let value = std::fs::read(path)
            .map_err(|error| error.to_string())
            .and_then(|bytes| parse_json(&bytes))
            .map_err(invalid)?;
        if value["version"].as_u64().is_some_and(|version| version > VERSION) {
            return Err(Error::invalid(format!("{} was written by a newer release", path.display()), "upgrade jineng"));
        }
        serde_json::from_value(value).map_err(|error| invalid(error.to_string()))
    }

    /// Returns the turn with this number, counted from 1, or else the last one that has a step.
    pub fn turn(&self, number: Option<usize>) -> Result<&RecordedTurn, Error> {
        let found = match number {
            Some(number) => number.checked_sub(1).and_then(|at| self.turns.get(at)),
            None => self.turns.iter().rfind(|turn| !turn.steps.is_empty()).or(self.turns.last()),
        };
        let hint = || format!("the recording has {}", jineng_text::counted(self.turns.len(), "turn"));
        found.ok_or_else(|| Error::invalid("there is no such turn", hint()))
    }
}

impl RecordedTurn {
    pub(crate) fn calls(&self) -> impl Iterator<Item = &RecordedCall> {
        self.steps.iter().flat_map(|step| &step.calls)
    }

    /// Returns what the model itself asked for and was told in each step.
    pub(crate) fn actions(&self) -> impl Iterator<Item = &RecordedCall> {
        self.steps.iter().filter_map(|step| step.skill.as_ref().or(step.calls.first()))
    }

    /// Fails if a script cannot repeat the turn.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let manages = |step: &RecordedStep| step.permissions.contains(&Permission::Manage.to_string());
        let cause = match &self.obstacle {
            Some(obstacle) => obstacle.clone(),
            None if self.calls().next().is_none() => "it called none of a skill's tools".into(),
            None if self.steps.iter().any(manages) => {
                "it changed skills or schedules, which needs your approval each time".into()
            }
            None if self.actions().any(|action| action.name == "exec") => {
                "it ran a script or code in another skill's sandbox".into()
            }
            None if self.actions().any(|action| action.arguments.to_string().contains(REDACTED)) => {
                "it passed a secret to a tool, and a skill must not hold one".into()
            }
            None if format!("{:#}", json!(self.steps)).chars().nth(MAX_SIZE).is_some() => {
                format!("its calls and their results have more than {MAX_SIZE} characters")
            }
            None => return Ok(()),
        };
        let hint = "ask the model to write a skill for it instead";
        Err(Error::refused(
            ErrorCode::DraftRejected,
            format!("that turn cannot become a script, because {cause}"),
            hint,
        ))
    }
}

/// Notes the turns of a conversation as they happen.
pub struct Recorder {
    recording: Recording,
    file: Option<PathBuf>,
    current: Arc<Mutex<TurnInProgress>>,
    /// The values that must not be recorded. Each turn may add to them.
    secrets: Vec<String>,
    /// When the latest turn began, unless it has ended with an answer.
    unanswered_since: Option<i64>,
}

#[derive(Default)]
struct TurnInProgress {
    steps: Vec<RecordedStep>,
    secrets: Vec<String>,
}

impl Recorder {
    /// Starts a recording. If there is a `file`, it must be new, and it is written after each turn.
    pub fn new(file: Option<PathBuf>, secrets: Vec<String>) -> Result<Self, Error> {
        if let Some(path) = file.as_ref().filter(|path| path.exists()) {
            return Err(Error::invalid(
                format!("{} already exists", path.display()),
                "name a new file with `--record`",
            ));
        }
        let recording = Recording { version: VERSION, turns: Vec::new() };
        Ok(Self { recording, file, current: Arc::default(), secrets, unanswered_since: None })
    }

    /// Returns the function that must be shown the conversation's runs.
    pub fn observer(&self) -> RunObserver {
        let current = self.current.clone();
        Arc::new(move |actor, task, outcome| {
            current.lock().unwrap_or_else(PoisonError::into_inner).note(actor, task, outcome)
        })
    }

    /// Starts a turn.
    pub fn begin(&mut self) {
        self.take_steps();
        self.unanswered_since = Some(jiff::Timestamp::now().as_second());
    }

    /// Ends a turn that has an answer.
    pub fn end(&mut self, request: &str, turn: &Turn) -> Result<(), Error> {
        let failure = turn
            .unresolved_failure()
            .map(|cause| format!("a call failed: {}", jineng_text::clip(&one_line(cause), 200)));
        let used_shell = turn.calls.iter().any(|call| call.ok && call.tool == "shell");
        let mut recorded = RecordedTurn {
            request: request.into(),
            answer: turn.answer.clone(),
            started: self.unanswered_since.take().unwrap_or_default(),
            steps: self.take_steps(),
            obstacle: failure.or(used_shell.then(|| "it used the knowledge shell, which only a model can do".into())),
        };
        for text in [&mut recorded.request, &mut recorded.answer].into_iter().chain(&mut recorded.obstacle) {
            *text = jineng_action::redact(text, &self.secrets);
        }
        for call in recorded.steps.iter_mut().flat_map(|step| step.calls.iter_mut().chain(&mut step.skill)) {
            [&mut call.arguments, &mut call.result].into_iter().for_each(|value| redact_value(value, &self.secrets));
        }
        // Without a file, only the last turn can be saved.
        self.recording.turns.retain(|_| self.file.is_some());
        self.recording.turns.push(recorded);
        let write =
            |path: &PathBuf| jineng_package::replace_file(path, format!("{:#}\n", json!(self.recording)).as_bytes());
        Ok(self.file.iter().try_for_each(write)?)
    }

    /// Returns the latest turn, if it had an answer.
    pub fn last(&self) -> Option<&RecordedTurn> {
        self.recording.turns.last().filter(|_| self.unanswered_since.is_none())
    }

    fn take_steps(&mut self) -> Vec<RecordedStep> {
        let TurnInProgress { steps, secrets } =
            std::mem::take(&mut *self.current.lock().unwrap_or_else(PoisonError::into_inner));
        self.secrets.extend(secrets);
        steps
    }
}

impl TurnInProgress {
    fn note(&mut self, actor: &Actor, task: &Task, outcome: &Outcome) {
        let arguments = match task {
            Task::Script(arguments) => arguments.clone().into(),
            Task::Tool(_, arguments) | Task::Exec(arguments) => arguments.clone(),
        };
        let results = outcome.calls.iter().filter_map(|call| call.result.as_ref());
        self.secrets.extend(
            results.chain([&arguments]).flat_map(|value| [credentials_in(value), secrets_in_texts(value)].concat()),
        );
        if !outcome.ok {
            return;
        }
        let calls = outcome.calls.iter().map(|call| RecordedCall {
            name: call.tool.clone(),
            arguments: call.arguments.clone(),
            result: call.result.clone().unwrap_or_default(),
        });
        let used = outcome
            .calls
            .iter()
            .flat_map(|call| &call.decisions)
            .filter_map(|decision| decision.permission.parse().ok());
        let declared = used.filter_map(|permission| match permission {
            // A skill's `tools` say this.
            Permission::Tool(_) => None,
            Permission::Host(host, Some(80 | 443)) => Some(Permission::Host(host, None).to_string()),
            other => Some(other.to_string()),
        });
        let skill = matches!(task, Task::Script(_)).then(|| RecordedCall {
            name: actor.name.clone(),
            arguments,
            result: outcome.output.clone(),
        });
        self.steps.push(RecordedStep { skill, calls: calls.collect(), permissions: declared.collect() });
    }
}
