//! The two kinds of run that leave no record: a skill's offline test, and a call that jineng itself makes.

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
        let settings = RunSettings {
            mocks,
            offline: true,
            now,
            timeout: TIMEOUT,
            cancel,
            keep_results: true,
            ..RunSettings::default()
        };
        perform(Rc::new(host), actor, Task::Script(arguments), settings)
    }
}

impl Executor {
    /// Sends a message to a configured channel on behalf of jineng, so no skill needs a grant for it.
    pub fn notify(&self, channel: &str, message: &str) -> Result<(), Fault> {
        let arguments = json!({"channel": channel, "message": message});
        self.call_as_jineng(RunSession::new(self, Caller::User), Permission::Notify, "notification", arguments)
            .map(drop)
    }

    /// Calls a tool that needs `permission` on behalf of jineng. A change to a skill still needs the user's approval.
    pub fn call_as_jineng(
        &self,
        session: RunSession,
        permission: Permission,
        tool: &str,
        arguments: Value,
    ) -> Result<Value, Fault> {
        let settings = RunSettings {
            allow: vec![permission, Permission::Tool(tool.into())],
            timeout: TIMEOUT,
            approver: session.control.approver.clone(),
            for_model: session.caller() == Caller::Model,
            ..RunSettings::default()
        };
        let host = SessionHost { snapshot: session.snapshot(), session, toolkit: self.tools().toolkit() };
        let actor = Actor { name: "jineng".into(), ..Actor::new(&Default::default(), PathBuf::new(), false, None) };
        let outcome = perform(Rc::new(host), actor.into(), Task::Tool(tool.into(), arguments), settings);
        outcome.error.map_or(Ok(outcome.output), Err)
    }
}
