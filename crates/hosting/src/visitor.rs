//! What one request with a token can do without being an admin's.

use std::sync::Arc;

use jineng_core::{ConversationState, Error};
use jineng_execution::RunSession;
use jineng_library::{Caller, SkillEntry, Status};
use jineng_package::hub;
use jineng_store::Upload;
use jineng_text::ErrorCode;
use serde_json::Value;

use crate::inspect::{SkillDetail, inspect};
use crate::{Agent, Chat, ChatAnswer, ChatListener, Hosting, Principal, Schedule, TokenScope};

/// The name under which a chat has every skill that its token may see.
const WHOLE_LIBRARY: &str = "jineng";

/// The holder of a token, for the length of one request.
#[derive(Debug)]
pub struct Visitor {
    /// A session that is limited to what the token may see and do.
    pub session: RunSession,
    hosting: Hosting,
}

impl Visitor {
    /// Starts a request. Fails if the token is limited to an agent that no longer exists.
    pub fn new(hosting: &Hosting, principal: &Principal, caller: Caller) -> Result<Self, Error> {
        let token = &principal.token;
        let mut session = RunSession::new(&hosting.executor, caller);
        session.identity.user_id.clone_from(&token.name);
        session.policy.is_read_only = !token.scope.includes(TokenScope::Run);
        session.join(principal.conversation.clone());
        if let Some(agent) = &token.agent {
            hosting.agents.restrict(&mut session, agent)?;
        }
        Ok(Self { session, hosting: hosting.clone() })
    }

    /// Returns the session, further limited to the skills of `agent` if one is named.
    pub fn session_for(&self, agent: Option<&str>) -> Result<RunSession, Error> {
        let mut session = self.session.clone();
        if let Some(agent) = agent {
            self.hosting.agents.restrict(&mut session, agent)?;
        }
        Ok(session)
    }

    /// Returns the names under which the token may chat: its own agent's, or else the whole library's and every agent's.
    pub fn chat_models(&self) -> Vec<String> {
        if self.session.has_view() {
            return vec![self.session.identity.agent_id.clone()];
        }
        let agents = self.hosting.agents.list().into_iter().map(|agent| agent.name);
        [WHOLE_LIBRARY.to_owned()].into_iter().chain(agents.filter(|name| name != WHOLE_LIBRARY)).collect()
    }

    /// Returns the agent that the token is limited to, if any.
    pub fn own_agent(&self) -> Result<Option<Agent>, Error> {
        self.session.has_view().then(|| self.hosting.agents.get(&self.session.identity.agent_id)).transpose()
    }

    /// Has the model answer a chat as the agent that `model` names.
    pub fn chat(&self, model: &str, mut chat: Chat, show: ChatListener<'_>) -> Result<ChatAnswer, Error> {
        let agent = match self.own_agent()? {
            own if model == WHOLE_LIBRARY => own.or_else(|| self.hosting.agents.get(model).ok()),
            _ => Some(self.hosting.agents.get(model)?),
        };
        let mut session = self.session_for(agent.as_ref().map(|agent| agent.name.as_str()))?;
        // Many people may talk through one token, so what one of them has loaded or invoked must not count for another.
        let conversation = ConversationState::new(session.requester().into());
        session.join(conversation.into());
        chat.instructions.splice(..0, agent.map(|agent| agent.instructions));
        self.hosting.runner.chat(self.hosting.library(), session, chat, show)
    }

    /// Returns everything about one skill.
    pub fn inspect(&self, name: &str) -> Result<SkillDetail, Error> {
        inspect(&self.hosting, &self.session, name)
    }

    /// Returns the schedules of the skills that the token may see.
    pub fn schedules(&self) -> Result<Vec<Schedule>, Error> {
        self.hosting.schedules.list(&self.session)
    }

    /// Returns the well-known index of the uploaded skills that the token may see.
    pub fn hub_index(&self) -> Value {
        let state = self.hosting.replica.state();
        let offer = |upload: &Upload| Some(state.hub_entry(&self.visible_upload(&upload.skill)?.skill, &upload.digest));
        hub::index(&Vec::from_iter(state.uploads.iter().filter_map(offer)))
    }

    /// Returns an archive that the index names now, or named for an earlier revision.
    pub fn hub_archive(&self, file: &str) -> Result<Vec<u8>, Error> {
        let digest = format!("sha256:{}", file.trim_end_matches(".zip").replace('\0', ""));
        match self.hosting.library().database().read(async |store| store.archive(&digest).await)? {
            Some((skill, bytes)) if self.visible_upload(&skill).is_some() => Ok(bytes),
            _ => Err(Error::not_found(ErrorCode::NoSuchFile, "there is no such archive", "read the index again")),
        }
    }

    fn visible_upload(&self, skill: &str) -> Option<Arc<SkillEntry>> {
        let (entry, status) = self.session.snapshot().get(skill)?.clone();
        (status == Status::Active && self.hosting.library().is_uploaded(&entry)).then_some(entry)
    }
}
