//! The runtime as one run sees it.

use std::path::PathBuf;
use std::sync::Arc;

use jineng_action::{Actor, Fault, Permission, Scope, Tool};
use jineng_library::{Entry, Snapshot};
use jineng_text::{ErrorCode, clip};

use super::Toolkit;
use crate::error::did_you_mean;
use crate::session::Purpose;
use crate::{Error, Runtime, Session};

pub(crate) struct Host {
    pub session: Session,
    pub snapshot: Arc<Snapshot>,
    pub toolkit: Arc<Toolkit>,
}

impl Runtime {
    pub(crate) fn actor(&self, entry: &Entry) -> Result<Actor, Error> {
        Ok(Actor { script: self.equipment().scripts.of(&entry.folder)?, ..self.scriptless_actor(entry) })
    }

    /// For what does not run its script, and so must not fail on it.
    pub(crate) fn scriptless_actor(&self, entry: &Entry) -> Actor {
        let actor = Actor::new(&entry.skill, entry.folder.clone(), self.is_built_in(entry), None);
        Actor { key: entry.own_key().into(), origin: self.upload_origin(entry).unwrap_or(actor.origin), ..actor }
    }

    /// The tools of an MCP server, which is started if it is not running.
    pub(crate) fn server_tools(
        &self,
        name: &str,
        go_on: &dyn Fn() -> Result<(), Fault>,
    ) -> Result<Vec<Arc<dyn Tool>>, Fault> {
        let config = self.config();
        let server = config.servers.get(name).ok_or_else(|| {
            let add = || format!("the user can add it as [mcpServers.{}] in config.toml", clip(name, 100));
            let hint = did_you_mean(name, config.servers.keys().map(String::as_str)).unwrap_or_else(add);
            Fault::new(ErrorCode::UnknownTool, format!("no MCP server named `{}` is configured", clip(name, 100)), hint)
        })?;
        self.equipment().servers.tools(name, server, go_on)
    }
}

impl jineng_action::Host for Host {
    fn grants(&self, actor: &Actor) -> Result<Vec<Permission>, Fault> {
        Ok(self.session.runtime.equipment().database.grants(actor)?)
    }

    fn grant(&self, actor: &Actor, permission: &Permission) -> Result<(), Fault> {
        Ok(self.session.runtime.equipment().database.grant(actor, std::slice::from_ref(permission))?)
    }

    fn skill(&self, name: &str) -> Result<Arc<Actor>, Fault> {
        let entry = self.session.resolve(&self.snapshot, name, Purpose::UseFiles)?;
        Ok(self.session.runtime.actor(&entry)?.into())
    }

    fn hidden_in(&self, actor: &Actor) -> Vec<PathBuf> {
        self.snapshot.closed_within(&actor.folder, self.session.caller)
    }

    fn has_tool(&self, name: &str) -> bool {
        self.toolkit.tool(name).is_some()
    }

    fn tool(&self, name: &str, scope: &Scope) -> Result<Arc<dyn Tool>, Fault> {
        if self.toolkit.tool(name).is_some_and(|tool| crate::manage::is_one(tool.spec()))
            && let Some(bound) =
                crate::manage::tools(Some(&self.session)).into_iter().find(|tool| tool.spec().name == name)
        {
            return Ok(bound);
        }
        let remote = name
            .split_once('/')
            .map(|(server, _)| self.session.runtime.server_tools(server, &|| scope.remaining().map(drop)));
        let remote = remote.transpose()?;
        let tools = remote.as_ref().unwrap_or(&self.toolkit.tools);
        tools.iter().find(|tool| tool.spec().name == name).cloned().ok_or_else(|| {
            let names = || tools.iter().map(|tool| tool.spec().name.as_str());
            let all = || format!("there are {}", clip(&Vec::from_iter(names()).join(", "), 1_000));
            Fault::new(
                ErrorCode::UnknownTool,
                format!("there is no tool `{}`", clip(name, 100)),
                did_you_mean(name, names()).unwrap_or_else(all),
            )
        })
    }

    fn secrets(&self) -> &[String] {
        &self.toolkit.secrets
    }
}
