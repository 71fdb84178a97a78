//! One run: what is asked, what it may use, and the journal that it keeps.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use jineng_text::{ErrorCode, clip};
use serde_json::{Map, Value};

use crate::redact::{self, Secrets};
use crate::{Actor, Approval, Approver, Call, Fallback, Fault, Log, Mocks, Outcome, Permission, Scope, Tool};

const MAX_LOGS: usize = 1_000;
/// In characters.
const MAX_LOG_LINE: usize = 4_000;

/// What a run needs of the world around it.
pub trait Host: Any {
    /// The lasting grants of a skill.
    fn grants(&self, actor: &Actor) -> Result<Vec<Permission>, Fault>;
    /// Keeps a grant that the user has just agreed to.
    fn grant(&self, actor: &Actor, permission: &Permission) -> Result<(), Fault>;
    /// Another skill, if whoever started the run may reach it.
    fn skill(&self, name: &str) -> Result<Arc<Actor>, Fault>;
    /// The skills inside this one's folder that whoever started the run may not reach, as relative folders.
    fn hidden_in(&self, _actor: &Actor) -> Vec<PathBuf> {
        Vec::new()
    }
    /// Whether jineng itself has a tool of this name. Any other bare name may be a tool of an MCP server.
    fn has_tool(&self, name: &str) -> bool;
    /// A tool by its full name. This may start a server, so the gate is asked first.
    fn tool(&self, name: &str, scope: &Scope) -> Result<Arc<dyn Tool>, Fault>;
    /// Configured values that must never be shown.
    fn secrets(&self) -> &[String];
}

/// What to do in a skill's name.
#[derive(Debug, Clone)]
pub enum Task {
    /// Run its SKILL.rhai with these arguments.
    Script(Map<String, Value>),
    /// Call a tool that a model chose, with these arguments.
    Tool(String, Value),
    /// Run one of its bundled scripts, with these arguments for the `exec` tool.
    Exec(Value),
}

/// The terms of a run.
#[derive(Clone, Default)]
pub struct Options {
    /// Granted for this run only.
    pub allow: Vec<Permission>,
    /// What answers in place of tools.
    pub mocks: Mocks,
    /// For a test: what the skill may hold is granted, only mocks and `storage` answer, and sleep takes no time.
    pub offline: bool,
    /// What `timestamp()` says instead of the time.
    pub now: Option<i64>,
    /// How long it may take, not counting the time that a person takes to answer.
    pub timeout: Duration,
    /// Who to ask for what was not granted.
    pub approver: Option<Arc<dyn Approver>>,
    /// Set to end it.
    pub cancel: Option<Arc<AtomicBool>>,
    /// A model reads the outcome, and cannot follow a hint meant for the user.
    pub for_model: bool,
    /// Each call keeps its result.
    pub keep_results: bool,
    /// A program that it starts uses this process's standard streams.
    pub attached: bool,
}

pub(crate) struct Run {
    pub host: Rc<dyn Host>,
    pub options: Options,
    pub mocks: RefCell<Mocks>,
    pub calls: RefCell<Vec<Call>>,
    pub secrets: RefCell<Secrets>,
    /// Whether the call in progress is to a data tool.
    pub is_reading_data: Cell<bool>,
    pub fallen: RefCell<Option<Fallback>>,
    logs: RefCell<Vec<Log>>,
    deadline: Cell<Instant>,
}

/// Carries out a task as `actor`, through the gate.
pub fn perform(host: Rc<dyn Host>, actor: Arc<Actor>, task: Task, mut options: Options) -> Outcome {
    let mut secrets = Secrets::new(host.secrets());
    // A script's arguments are looked at when it starts.
    if let Task::Tool(_, arguments) | Task::Exec(arguments) = &task {
        secrets.add_named(arguments);
    }
    let run = Rc::new(Run {
        host,
        mocks: std::mem::take(&mut options.mocks).into(),
        deadline: Cell::new(Instant::now() + options.timeout),
        options,
        calls: RefCell::default(),
        secrets: secrets.into(),
        is_reading_data: Cell::new(false),
        fallen: RefCell::default(),
        logs: RefCell::default(),
    });
    let scope = Scope::new(run.clone(), actor, None);
    let (output, error) = match task {
        Task::Script(arguments) => scope.run_script(arguments),
        Task::Tool(name, arguments) => split(scope.call_tool(&name, arguments, true)),
        Task::Exec(arguments) => split(scope.call_tool("exec", arguments, false)),
    };
    run.finish(output, error)
}

fn split(result: Result<Value, Fault>) -> (Value, Option<Fault>) {
    result.map_or_else(
        |mut fault| (fault.partial.take().map_or(Value::Null, |partial| *partial), Some(fault)),
        |output| (output, None),
    )
}

impl Run {
    pub fn word(&self, for_user: &'static str, for_model: &'static str) -> &'static str {
        if self.options.for_model { for_model } else { for_user }
    }

    /// The time that is left at `now`, or why there is none.
    pub fn remaining(&self, now: Instant) -> Result<Duration, Fault> {
        if self.options.cancel.as_ref().is_some_and(|cancel| cancel.load(Ordering::Relaxed)) {
            return Err(Fault::new(ErrorCode::Cancelled, "the run was cancelled", ""));
        }
        self.deadline.get().checked_duration_since(now).ok_or_else(|| {
            let hint = self.word("give it longer with `--timeout SECONDS`", "ask for less at once");
            Fault::new(ErrorCode::Timeout, format!("the run was stopped after {:?}", self.options.timeout), hint)
        })
    }

    pub fn off_the_clock<T>(&self, wait: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let answer = wait();
        self.deadline.set(self.deadline.get() + start.elapsed());
        answer
    }

    /// Notes why the call in progress was let through.
    pub fn decide(&self, decision: Approval) {
        if let Some(call) = self.calls.borrow_mut().last_mut().filter(|call| !call.decisions.contains(&decision)) {
            call.decisions.push(decision);
        }
    }

    /// The arguments of the call in progress, as a person may see them.
    pub fn shown_arguments(&self) -> String {
        let mut arguments = self.calls.borrow().last().map(|call| call.arguments.clone()).unwrap_or_default();
        self.secrets.borrow().value(&mut arguments);
        redact::by_name(&mut arguments);
        arguments.to_string()
    }

    pub fn log(&self, level: &'static str, message: &str) {
        let mut logs = self.logs.borrow_mut();
        if logs.len() < MAX_LOGS {
            // Before the cut, which could leave half of a secret.
            let mut message = message.to_owned();
            self.secrets.borrow().text(&mut message);
            logs.push(Log { level, message: clip(&message, MAX_LOG_LINE).into_owned() });
        } else if logs.len() == MAX_LOGS {
            logs.push(Log { level: "warn", message: format!("lines after the first {MAX_LOGS} are left out") });
        }
    }

    fn finish(&self, mut output: Value, mut error: Option<Fault>) -> Outcome {
        let (secrets, mut calls, mut fallback) = (self.secrets.borrow(), self.calls.take(), self.fallen.take());
        secrets.value(&mut output);
        for call in &mut calls {
            redact::by_name(&mut call.arguments);
            call.result.iter_mut().chain([&mut call.arguments]).for_each(|value| secrets.value(value));
            let permissions = call.decisions.iter_mut().map(|decision| &mut decision.permission);
            call.error.iter_mut().chain([&mut call.tool]).chain(permissions).for_each(|text| secrets.text(text));
        }
        for fault in error.iter_mut().chain(fallback.iter_mut().map(|fallen| &mut fallen.cause)) {
            [&mut fault.message, &mut fault.hint].into_iter().for_each(|text| secrets.text(text));
            fault.message = clip(&fault.message, MAX_LOG_LINE).into_owned();
        }
        Outcome { ok: error.is_none(), output, error, calls, logs: self.logs.take(), fallback }
    }
}
