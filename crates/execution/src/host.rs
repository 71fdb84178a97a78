//! Answers the permission gate's questions during a run: which grants a skill has, and which skill or tool a name means.

use std::sync::Arc;

use jineng_action::{Actor, CallContext, Fault, GatedTool, Permission, RunHost, Surroundings};
use jineng_core::{Purpose, did_you_mean};
use jineng_library::{SkillEntry, Snapshot};
use jineng_text::{ErrorCode, clip};

use crate::{Executor, RunSession, Toolkit};

/// The session, skills and tools of one run. They stay the same until it ends, even if the library is reloaded.
pub(crate) struct SessionHost {
    pub session: RunSession,
    pub snapshot: Arc<Snapshot>,
    pub toolkit: Arc<Toolkit>,
}

/// The session in which a tool was called. The tools that change skills and schedules reach the executor through it,
/// which they can do only after the gate has allowed the call.
#[derive(Clone, Copy)]
pub struct CallingSession<'a> {
    /// The session that started the run.
    pub session: &'a RunSession,
    /// The executor of that session.
    pub executor: &'a Executor,
}

impl<'a> CallingSession<'a> {
    /// Returns the session of the call that is in progress.
    pub fn of(context: &'a CallContext) -> Result<Self, Fault> {
        let host = context.host::<SessionHost>();
        let host = host.ok_or_else(|| Fault::failed("this tool works only within a session", ""))?;
        Ok(Self { session: &host.session, executor: &host.session.executor })
    }
}

impl RunHost for SessionHost {
    fn grants(&self, actor: &Actor) -> Result<Vec<Permission>, Fault> {
        Ok(self.session.executor.grants().of(actor)?)
    }

    fn grant(&self, actor: &Actor, permission: &Permission) -> Result<(), Fault> {
        Ok(self.session.executor.grants().add(actor, std::slice::from_ref(permission))?)
    }

    fn skill(&self, name: &str) -> Result<Arc<Actor>, Fault> {
        let entry = self.session.resolve(&self.snapshot, name, Purpose::UseFiles)?;
        Ok(self.session.executor.actor(&entry)?.into())
    }

    fn surroundings(&self, actor: &Actor, mentions: &str) -> Result<Surroundings, Fault> {
        let is_actor = |entry: &&Arc<SkillEntry>| entry.folder == actor.folder && entry.skill.name == actor.name;
        let by_key = self.snapshot.get(&actor.key).map(|(entry, _)| entry).filter(is_actor);
        let entry = by_key.or_else(|| self.snapshot.all().iter().map(|(entry, _)| entry).find(is_actor));
        let entry = entry.ok_or_else(|| Fault::failed(format!("`{}` is not installed", actor.name), ""))?;
        Ok(self.session.surroundings(&self.snapshot, entry, mentions))
    }

    fn has_tool(&self, name: &str) -> bool {
        self.toolkit.tool(name).is_some()
    }

    fn tool(&self, name: &str, context: &CallContext) -> Result<Arc<dyn GatedTool>, Fault> {
        let of_server =
            |(server, _)| self.session.executor.tools().server_tools(server, &|| context.remaining().map(drop));
        let remote = name.split_once('/').map(of_server).transpose()?;
        let tools = remote.as_ref().unwrap_or(&self.toolkit.tools);
        tools.iter().find(|tool| tool.spec().name == name).cloned().ok_or_else(|| {
            let names = Vec::from_iter(tools.iter().map(|tool| tool.spec().name.as_str()));
            let hint = did_you_mean(name, names.clone())
                .unwrap_or_else(|| format!("there are {}", clip(&names.join(", "), 1_000)));
            Fault::new(ErrorCode::UnknownTool, format!("there is no tool `{}`", clip(name, 100)), hint)
        })
    }

    fn secrets(&self) -> &[String] {
        &self.toolkit.secrets
    }
}
