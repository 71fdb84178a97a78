//! Agents. An agent is a named set of skills, to which a token or a request can be limited.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use jineng_core::{Error, ReadSession};
use jineng_library::Snapshot;
use jineng_store::StoredAgent;
use jineng_text::ErrorCode;
use schemars::JsonSchema;
use serde::Serialize;

use crate::name;
use crate::replica::Replica;

/// The most characters that an agent's instructions may have.
const MAX_INSTRUCTIONS: usize = 20_000;

/// A named set of skills.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Agent {
    /// The agent's name.
    pub name: String,
    /// The names of its skills.
    pub skills: Vec<String>,
    /// What the model is told in a chat with this agent.
    pub instructions: String,
}

/// The agents in the database.
#[derive(Debug, Clone)]
pub struct Agents {
    replica: Arc<Replica>,
    views: Arc<Mutex<HashMap<String, CachedView>>>,
}

/// An agent's part of the library, and what it was made from.
#[derive(Debug)]
struct CachedView {
    view: Arc<Snapshot>,
    whole: Weak<Snapshot>,
    skills: Vec<String>,
}

impl Agents {
    pub(crate) fn new(replica: Arc<Replica>) -> Self {
        Self { replica, views: Arc::default() }
    }

    /// Creates or changes an agent. What is not given stays as it is. Its skills need not be installed yet.
    pub fn set(&self, name: &str, skills: Option<Vec<String>>, instructions: Option<String>) -> Result<Agent, Error> {
        let name = name::normalise(name)?;
        if instructions.as_ref().is_some_and(|text| text.chars().nth(MAX_INSTRUCTIONS).is_some() || text.contains('\0'))
        {
            let message = format!("the instructions are not a text of at most {MAX_INSTRUCTIONS} characters");
            return Err(Error::invalid(message, "move the detail into a skill"));
        }
        self.replica.catch_up()?;
        let old = self.replica.state().agents.get(&name).cloned().unwrap_or_default();
        let agent = StoredAgent {
            skills: skills.unwrap_or(old.skills),
            instructions: instructions.unwrap_or(old.instructions),
        };
        self.replica.database().write(async |store| store.set_agent(&name, &agent).await)?;
        self.replica.catch_up()?;
        Ok(described((&name, &agent)))
    }

    /// Deletes an agent and its tokens.
    pub fn remove(&self, name: &str) -> Result<(), Error> {
        let name = self.get(name)?.name;
        // The tokens' searches that wait to be stored for learning are stored first, so that they are deleted too.
        self.replica.library.lessons().flush()?;
        self.replica.database().write(async |store| store.delete_agent(&name).await)?;
        self.replica.catch_up()
    }

    /// Returns the agents, sorted by name.
    pub fn list(&self) -> Vec<Agent> {
        self.replica.state().agents.iter().map(described).collect()
    }

    pub(crate) fn get(&self, name: &str) -> Result<Agent, Error> {
        let name = name::normalise(name)?;
        self.replica.state().agents.get_key_value(&name).map(described).ok_or_else(|| unknown_agent(&name))
    }

    /// Limits a session to an agent's skills. A session that is already limited to one agent cannot switch to another.
    pub(crate) fn restrict(&self, session: &mut ReadSession, name: &str) -> Result<(), Error> {
        let agent = self.get(name)?;
        if session.has_view() && session.identity.agent_id != agent.name {
            return Err(unknown_agent(&agent.name));
        }
        session.set_view(self.view_of(&agent));
        session.identity.agent_id = agent.name;
        Ok(())
    }

    fn view_of(&self, agent: &Agent) -> Arc<Snapshot> {
        let snapshot = self.replica.library.snapshot();
        let whole = Arc::downgrade(&snapshot);
        let mut views = self.views.lock().unwrap_or_else(PoisonError::into_inner);
        let is_valid = |cached: &&CachedView| cached.whole.ptr_eq(&whole) && cached.skills == agent.skills;
        if let Some(cached) = views.get(&agent.name).filter(is_valid) {
            return cached.view.clone();
        }
        let view = Arc::new(snapshot.only(&agent.skills));
        views.insert(agent.name.clone(), CachedView { view: view.clone(), whole, skills: agent.skills.clone() });
        view
    }
}

fn described((name, stored): (&String, &StoredAgent)) -> Agent {
    Agent { name: name.clone(), skills: stored.skills.clone(), instructions: stored.instructions.clone() }
}

fn unknown_agent(name: &str) -> Error {
    let hint = "an admin creates one with `jineng agent set`";
    Error::not_found(ErrorCode::UnknownAgent, format!("no agent is named `{name}`"), hint)
}
