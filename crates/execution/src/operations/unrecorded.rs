//! The two kinds of run that leave no record: a skill's offline test, and a notification from jineng itself.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use jineng_action::{Actor, Fault, Mocks, Outcome, Permission, RunSettings, Task, perform};
use jineng_library::Caller;
use serde_json::{Map, Value, json};

use crate::host::SessionHost;
use crate::{Executor, RunSession};

const TIMEOUT: Duration = Duration::from_secs(30);

impl RunSession {
    /// Runs a skill's script for a test. Only `mocks` answer its tool calls, and `timestamp()` returns `now`.
    pub fn run_offline(
        &self,
        actor: Arc<Actor>,
        arguments: Map<String, Value>,
        mocks: Mocks,
        now: Option<i64>,
    ) -> Outcome {
        let toolkit = self.executor.tools().offline_toolkit().into();
        let host = SessionHost { session: self.clone(), snapshot: self.snapshot(), toolkit };
        let cancel = Some(self.control.cancellation.flag());
        let settings = RunSettings { mocks, offline: true, now, timeout: TIMEOUT, cancel, ..RunSettings::default() };
        perform(Rc::new(host), actor, Task::Script(arguments), settings)
    }
}

impl Executor {
    /// Sends a message to a configured channel on behalf of jineng, so no skill needs a grant for it.
    pub fn notify(&self, channel: &str, message: &str) -> Result<(), Fault> {
        let session = RunSession::new(self, Caller::User);
        let host = SessionHost { snapshot: session.snapshot(), session, toolkit: self.tools().toolkit() };
        let actor = Actor { name: "jineng".into(), ..Actor::new(&Default::default(), PathBuf::new(), false, None) };
        let allow = vec![Permission::Notify, Permission::Tool("notification".into())];
        let settings = RunSettings { allow, timeout: TIMEOUT, ..RunSettings::default() };
        let task = Task::Tool("notification".into(), json!({"channel": channel, "message": message}));
        perform(Rc::new(host), actor.into(), task, settings).error.map_or(Ok(()), Err)
    }
}
