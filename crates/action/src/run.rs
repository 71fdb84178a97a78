//! The settings of a run, and the state that all the skills in it share.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use jineng_text::{ErrorCode, clip};
use serde_json::Value;

use crate::approver::Approver;
use crate::fault::Fault;
use crate::host::RunHost;
use crate::image::Image;
use crate::mocks::Mocks;
use crate::outcome::{Approval, Call, Fallback, Log, Outcome};
use crate::permission::Permission;
use crate::redact::{Secrets, redact_by_name};

/// A longer timeout is treated as this one, which is ten years, because a deadline must fit in an `Instant`.
const MAX_TIMEOUT: Duration = Duration::from_secs(10 * 365 * 24 * 3_600);
const MAX_LOGS: usize = 1_000;
/// The longest log line or error message, in characters.
const MAX_LOG_LINE: usize = 4_000;

/// A function that is told what a long run is doing.
pub type ProgressListener = Arc<dyn Fn(&str) + Send + Sync>;

/// The settings of one run.
#[derive(Clone, Default)]
pub struct RunSettings {
    /// Permissions that are granted for this run only.
    pub allow: Vec<Permission>,
    /// Mock results that replace real tool calls.
    pub mocks: Mocks,
    /// Whether the run is a test. If so, every permission that the skill's declaration allows is granted, only mocks
    /// and `storage` answer calls, and `sleep` returns at once.
    pub offline: bool,
    /// A fixed Unix time for `timestamp()` to return instead of the real time.
    pub now: Option<i64>,
    /// How long the run may take, not counting time spent waiting for the user to answer.
    pub timeout: Duration,
    /// How to ask the user for a permission that was not granted. With `None`, such a call is denied.
    pub approver: Option<Arc<dyn Approver>>,
    /// A flag that cancels the run when it is set.
    pub cancel: Option<Arc<AtomicBool>>,
    /// Whether a model reads the outcome. A model gets different hints, since it cannot follow those meant for the
    /// user.
    pub for_model: bool,
    /// Whether to save the result of each call in its [`Call`].
    pub keep_results: bool,
    /// Whether programs that the run starts inherit this process's standard streams.
    pub attached: bool,
    /// Who is told what the run is doing.
    pub progress: Option<ProgressListener>,
}

/// The state of a run in progress.
pub(crate) struct RunState {
    pub host: Rc<dyn RunHost>,
    pub settings: RunSettings,
    pub mocks: RefCell<Mocks>,
    pub calls: RefCell<Vec<Call>>,
    pub secrets: RefCell<Secrets>,
    /// Whether the call in progress is to a data tool.
    pub is_data_call: Cell<bool>,
    /// The fallback that the top-level skill used, if any.
    pub fallback: RefCell<Option<Fallback>>,
    pub images: RefCell<Vec<Image>>,
    logs: RefCell<Vec<Log>>,
    deadline: Cell<Instant>,
}

impl RunState {
    /// Creates the state of a new run. The timeout starts here.
    pub fn new(host: Rc<dyn RunHost>, mut settings: RunSettings) -> Self {
        Self {
            secrets: Secrets::new(host.secrets()).into(),
            host,
            mocks: std::mem::take(&mut settings.mocks).into(),
            deadline: Cell::new(Instant::now() + settings.timeout.min(MAX_TIMEOUT)),
            settings,
            calls: RefCell::default(),
            is_data_call: Cell::new(false),
            fallback: RefCell::default(),
            images: RefCell::default(),
            logs: RefCell::default(),
        }
    }

    /// Returns the hint that suits whoever reads the outcome.
    pub fn hint_for_reader(&self, for_user: &'static str, for_model: &'static str) -> &'static str {
        if self.settings.for_model { for_model } else { for_user }
    }

    /// Returns the time that is left at `now`. Fails if the run has timed out or was cancelled.
    pub fn remaining(&self, now: Instant) -> Result<Duration, Fault> {
        if self.settings.cancel.as_ref().is_some_and(|cancel| cancel.load(Ordering::Relaxed)) {
            return Err(Fault::new(ErrorCode::Cancelled, "the run was cancelled", ""));
        }
        self.deadline.get().checked_duration_since(now).ok_or_else(|| {
            let hint = self.hint_for_reader(
                "give it longer with `--timeout SECONDS`",
                "ask for less at once, or give run_script a `timeout`",
            );
            Fault::new(ErrorCode::Timeout, format!("the run was stopped after {:?}", self.settings.timeout), hint)
        })
    }

    /// Calls `wait`, and extends the deadline by the time that it took.
    pub fn without_timeout<T>(&self, wait: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let answer = wait();
        self.deadline.set(self.deadline.get() + start.elapsed());
        answer
    }

    /// Records what allowed the call in progress.
    pub fn record_approval(&self, decision: Approval) {
        if let Some(call) = self.calls.borrow_mut().last_mut().filter(|call| !call.decisions.contains(&decision)) {
            call.decisions.push(decision);
        }
    }

    /// Returns the arguments of the call in progress, with secrets redacted.
    pub fn redacted_arguments(&self) -> Value {
        let mut arguments = self.calls.borrow().last().map(|call| call.arguments.clone()).unwrap_or_default();
        self.secrets.borrow().redact_value(&mut arguments);
        redact_by_name(&mut arguments);
        arguments
    }

    pub fn log(&self, level: &'static str, message: &str) {
        let mut logs = self.logs.borrow_mut();
        if logs.len() < MAX_LOGS {
            // Redact before truncating, because truncating could leave half of a secret.
            let mut message = message.to_owned();
            self.secrets.borrow().redact_text(&mut message);
            logs.push(Log { level, message: clip(&message, MAX_LOG_LINE).into_owned() });
        } else if logs.len() == MAX_LOGS {
            logs.push(Log { level: "warn", message: format!("lines after the first {MAX_LOGS} are left out") });
        }
    }

    /// Builds the outcome, and redacts secrets from every part of it.
    pub fn finish(&self, mut output: Value, mut error: Option<Fault>) -> Outcome {
        let secrets = self.secrets.borrow();
        let mut calls = self.calls.take();
        let mut fallback = self.fallback.take();
        secrets.redact_value(&mut output);
        put_report_first(&mut output);
        for call in &mut calls {
            redact_by_name(&mut call.arguments);
            secrets.redact_value(&mut call.arguments);
            secrets.redact_text(&mut call.tool);
            if let Some(result) = &mut call.result {
                secrets.redact_value(result);
            }
            if let Some(error) = &mut call.error {
                secrets.redact_text(error);
            }
            call.files.iter_mut().for_each(|file| secrets.redact_text(file));
            for decision in &mut call.decisions {
                secrets.redact_text(&mut decision.permission);
            }
        }
        for fault in error.iter_mut().chain(fallback.iter_mut().map(|fallback| &mut fallback.cause)) {
            secrets.redact_text(&mut fault.message);
            secrets.redact_text(&mut fault.hint);
            fault.message = clip(&fault.message, MAX_LOG_LINE).into_owned();
        }
        Outcome {
            id: None,
            ok: error.is_none(),
            output,
            error,
            calls,
            logs: self.logs.take(),
            fallback,
            images: self.images.take(),
        }
    }
}

/// Moves `warnings` and `text` to the start of an output. Rhai sorts a map's keys, and a long output is cut at its end.
fn put_report_first(output: &mut Value) {
    if let Some(fields) = output.as_object_mut().filter(|fields| fields.get("text").is_some_and(Value::is_string)) {
        for key in ["text", "warnings"] {
            if let Some(value) = fields.shift_remove(key) {
                fields.shift_insert(0, key.into(), value);
            }
        }
    }
}
