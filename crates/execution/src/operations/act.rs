//! `run`, `exec` and `call_tool`: a skill acts. Each call passes the permission gate, and the run is recorded.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use jineng_action::{Mocks, Outcome, Permission, RunSettings, SCRIPT_FILE, Task, perform};
use jineng_core::Error;
use jineng_library::SkillEntry;
use jineng_text::ErrorCode;
use serde_json::{Value, json};

use crate::host::SessionHost;
use crate::{RunRecord, RunSession, ScheduledTime};

/// The options of one run.
#[derive(Debug, Clone, Default)]
pub struct ActOptions {
    /// Permissions for this run only. Only a person may choose them.
    pub allow: Vec<String>,
    /// Results that are returned instead of calling the tools.
    pub mocks: Mocks,
    /// Overrides the configured time limit.
    pub timeout: Option<Duration>,
    /// Whether each call keeps its result, so that the run can be saved as a test.
    pub keep_results: bool,
    /// Whether a bundled script uses this process's standard streams.
    pub attached: bool,
    /// Whether a bundled script gets no network, whatever was granted.
    pub offline: bool,
    /// Whether a bundled script runs in an empty folder, whatever was granted and whatever it appears to need.
    pub without_workspace: bool,
    /// The schedule that started the run.
    pub scheduled: Option<ScheduledTime>,
}

impl RunSession {
    /// Runs one of a skill's bundled scripts in the sandbox.
    pub fn exec(&self, name: &str, script: &str, arguments: &[String], options: ActOptions) -> Result<Outcome, Error> {
        self.exec_program(name, json!({"script": script, "args": arguments}), options)
    }

    /// Runs the program that `arguments` describe to the `exec` tool.
    pub(crate) fn exec_program(&self, name: &str, mut arguments: Value, options: ActOptions) -> Result<Outcome, Error> {
        arguments["offline"] = options.offline.into();
        if options.without_workspace {
            arguments["workspace"] = false.into();
        }
        self.act(name, Task::Exec(arguments), options)
    }

    /// Carries out a task on behalf of a skill. A task that fails or is denied still returns an [`Outcome`].
    pub fn act(&self, name: &str, task: Task, options: ActOptions) -> Result<Outcome, Error> {
        let library = self.executor.library();
        let snapshot = self.snapshot();
        let entry = self.resolve_to_run(&snapshot, name)?;
        self.require_able(&entry, !options.mocks.is_empty())?;
        let mut allow = self.executor.tools().parse_permissions(&[&options.allow[..], &self.control.allow].concat())?;
        if self.policy.may_author && self.control.approver.is_some() && library.is_built_in(&entry) {
            allow.push(Permission::Manage);
        }
        let actor = Arc::new(self.executor.actor(&entry)?);
        let timeout = options.timeout.unwrap_or(Duration::from_secs(library.config().run.timeout.get().into()));
        let settings = RunSettings {
            allow,
            mocks: options.mocks,
            timeout,
            approver: self.control.approver.clone(),
            cancel: Some(self.control.cancellation.flag()),
            for_model: self.for_reader(false, true),
            keep_results: options.keep_results || self.control.observer.is_some(),
            attached: options.attached,
            progress: self.control.progress.clone(),
            ..RunSettings::default()
        };
        let record = RunRecord::start(&actor, &task, self.caller(), options.scheduled);
        let observed = self.control.observer.as_ref().map(|observe| (observe, task.clone()));
        let outcome = self.executor.runs().record(&actor, record, timeout, || {
            let host = SessionHost { session: self.clone(), snapshot, toolkit: self.executor.tools().toolkit() };
            perform(Rc::new(host), actor.clone(), task, settings)
        });
        observed.iter().for_each(|(observe, task)| observe(&actor, task, &outcome));
        Ok(outcome)
    }

    /// Fails if a run of the skill's SKILL.rhai would be refused, whatever its arguments and grants.
    pub fn check_runnable(&self, name: &str) -> Result<(), Error> {
        let entry = self.resolve_to_run(&self.snapshot(), name)?;
        let no_script =
            || Error::not_found(ErrorCode::NoScript, format!("`{}` has no {SCRIPT_FILE}", entry.skill.name), "");
        self.executor.actor(&entry)?.script.ok_or_else(no_script)?;
        self.require_able(&entry, false)
    }

    /// Fails if the session may only read, or if the skill lacks something that it requires and that is not mocked.
    fn require_able(&self, entry: &SkillEntry, is_mocked: bool) -> Result<(), Error> {
        if self.policy.is_read_only {
            let hint = "ask an admin for one with the run scope";
            return Err(Error::refused(ErrorCode::ScopeTooLow, "this token may only read", hint));
        }
        if let Some(reason) = entry.unavailable().filter(|_| !is_mocked) {
            let mut hint = self.for_reader("provide it, then try again", "tell the user").to_owned();
            let secrets = Vec::from_iter(entry.skill.requires.env.iter().cloned().map(Permission::Secret));
            if !secrets.is_empty() {
                hint += &format!(
                    "; a variable also needs a grant: `{}`",
                    self.executor.library().actor(entry).command("grant", &secrets)
                );
            }
            return Err(Error::refused(ErrorCode::Unavailable, format!("`{}` {reason}", entry.skill.name), hint));
        }
        Ok(())
    }
}
