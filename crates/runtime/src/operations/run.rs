//! `run`, `exec` and `call_tool`: a skill acts, through the gate and on the record.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use jineng_action::{Mocks, Options, Outcome, Permission, Task, perform};
use jineng_text::ErrorCode;

use super::grant::permissions;
use super::runs::Record;
use crate::acting::Host;
use crate::session::Purpose;
use crate::{Caller, Error, ErrorKind, Session};

/// The terms of one run.
#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    /// Permissions for this run only. Only a person may choose them.
    pub allow: Vec<String>,
    /// What answers in place of tools.
    pub mocks: Mocks,
    /// Instead of the configured limit.
    pub timeout: Option<Duration>,
    /// Each call keeps its result, so that the run can become a test.
    pub keep_results: bool,
    /// A program uses this process's standard streams.
    pub attached: bool,
    /// The schedule that it is for, and the time that was due.
    pub scheduled: Option<(i64, Timestamp)>,
}

impl Session {
    /// Carries out a task in a skill's name. A task that fails or is denied is still an [`Outcome`].
    pub fn act(&self, name: &str, task: Task, options: RunOptions) -> Result<Outcome, Error> {
        let (snapshot, config) = (self.snapshot(), self.runtime.config());
        // A model may run what the user has invoked, since it is following that skill's instructions.
        let purpose = if self.caller == Caller::User { Purpose::Invoke } else { Purpose::UseFiles };
        let entry = self.resolve(&snapshot, name, purpose)?;
        if !self.may_act {
            return Err(Error::new(
                ErrorKind::Refused,
                ErrorCode::ScopeTooLow,
                "this token may only read",
                "ask an admin for one with the run scope",
            ));
        }
        let mut allow = permissions(&[&options.allow[..], &self.attendance.allow].concat(), &self.runtime)?;
        allow.extend((self.may_author && self.runtime.is_built_in(&entry)).then_some(Permission::Manage));
        if let Some(reason) = entry.unavailable().filter(|_| options.mocks.is_empty()) {
            let message = format!("`{}` {reason}", entry.skill.name);
            return Err(Error::new(
                ErrorKind::Refused,
                ErrorCode::Unavailable,
                message,
                self.word("provide it, then try again", "tell the user"),
            ));
        }
        let (actor, started) = (Arc::new(self.runtime.actor(&entry)?), Timestamp::now());
        let terms = Options {
            allow,
            mocks: options.mocks,
            timeout: options.timeout.unwrap_or(Duration::from_secs(config.run.timeout.get().into())),
            approver: self.attendance.approver.clone(),
            cancel: self.attendance.cancel.clone(),
            for_model: self.word(false, true),
            keep_results: options.keep_results,
            attached: options.attached,
            ..Options::default()
        };
        let record = Record::begin(&actor, &task, self.caller, started).scheduled(options.scheduled);
        let underway = self.runtime.begin_run(&actor, record, terms.timeout);
        let host = Host { session: self.clone(), snapshot, toolkit: self.runtime.toolkit() };
        let outcome = perform(Rc::new(host), actor.clone(), task, terms);
        underway.end(&outcome);
        Ok(outcome)
    }
}
