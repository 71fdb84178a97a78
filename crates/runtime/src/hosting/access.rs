//! Who may do what over HTTP: tokens, and the agents that a token can be held to.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use jineng_package::sha256;
use jineng_store::{StoredToken, asker_of_token};
use jineng_text::ErrorCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::session::Invoked;
use crate::usage::{LOCAL_USER, Trail};
use crate::{Caller, Error, ErrorKind, Identity, Runtime, Session};

const SHORTEST_SECRET: usize = 16;
/// HTTP has no conversations, so what a user invokes is remembered for the token, for this long.
const INVOKED_FOR: Duration = Duration::from_secs(3_600);

/// What a token may do. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// Find, load and read skills, and see runs.
    Read,
    /// Make them act, within their grants.
    Run,
    /// Upload, grant, schedule, and manage tokens and agents.
    Admin,
}

/// A token, without its secret.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Token {
    /// Unique.
    pub name: String,
    /// What it may do.
    pub scope: Access,
    /// Whose skills it is held to.
    pub agent: Option<String>,
    /// When it was made.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub created_at: Timestamp,
}

/// A named set of skills.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Agent {
    /// Its name.
    pub name: String,
    /// The names of its skills.
    pub skills: Vec<String>,
}

/// Whoever holds one token.
#[derive(Debug)]
pub struct Principal {
    /// That token.
    pub token: Token,
    invoked: Arc<Invoked>,
    asker: Arc<str>,
    trail: Arc<Mutex<Trail>>,
}

impl Principal {
    /// The holder of a token.
    pub fn new(token: Token) -> Self {
        Self {
            asker: asker_of_token(&token.name).into(),
            token,
            invoked: Invoked::lasting(INVOKED_FOR).into(),
            trail: Mutex::new(Trail::shared()).into(),
        }
    }

    /// The holder of the owner's secret, who is the user of this machine.
    pub fn owner() -> Self {
        let token = Token { name: "owner".into(), scope: Access::Admin, agent: None, created_at: Timestamp::default() };
        Self { asker: LOCAL_USER.into(), ..Self::new(token) }
    }
}

impl From<StoredToken> for Token {
    fn from(StoredToken { name, scope, agent, created_at, .. }: StoredToken) -> Self {
        Self { name, scope: serde_json::from_value(scope.into()).unwrap_or(Access::Read), agent, created_at }
    }
}

impl Runtime {
    /// The owner's secret, and whether it was made just now: `$JINENG_TOKEN`, else one kept in `$JINENG_HOME`.
    pub fn owner_secret(&self) -> Result<(String, bool), Error> {
        let path = self.places().home.join("admin-token");
        let unusable = |cause: String| {
            Error::new(ErrorKind::Setup, ErrorCode::TokenInvalid, cause, "set JINENG_TOKEN to a long random text")
        };
        let write = || {
            std::fs::create_dir_all(&self.places().home)?;
            let mut private = tempfile::NamedTempFile::new_in(&self.places().home)?;
            private.write_all(new_secret().as_bytes())?;
            private.persist_noclobber(&path).map_err(|failed| failed.error)
        };
        let kept = || {
            // Of two servers that start together, one writes it and both read it.
            let is_new = match path.symlink_metadata().is_err().then(write).transpose() {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => false,
                written => written?.is_some(),
            };
            io::Result::Ok((std::fs::read_to_string(&path)?, is_new))
        };
        let (secret, is_new) = match std::env::var("JINENG_TOKEN").ok().filter(|secret| !secret.is_empty()) {
            Some(secret) => (secret, false),
            None => kept().map_err(|error| unusable(format!("{} cannot be used: {error}", path.display())))?,
        };
        match secret.trim() {
            secret if secret.chars().count() >= SHORTEST_SECRET => Ok((secret.into(), is_new)),
            _ => Err(unusable(format!("the admin token has fewer than {SHORTEST_SECRET} characters"))),
        }
    }

    /// Makes a token. Its secret is given this once, and only its hash is kept.
    pub fn add_token(&self, name: &str, scope: Access, agent: Option<&str>) -> Result<(Token, String), Error> {
        let agent = agent.map(|agent| self.agent(agent)).transpose()?.map(|agent| agent.name);
        if agent.is_some() && scope == Access::Admin {
            return Err(Error::invalid("an admin cannot be held to an agent", "give the token the read or run scope"));
        }
        let (secret, scope) = (new_secret(), format!("{scope:?}").to_lowercase());
        let token = StoredToken {
            hash: sha256([secret.as_bytes()]),
            name: label(name)?,
            scope,
            agent,
            created_at: Timestamp::now(),
        };
        if !self.equipment().database.write(async |store| store.add_token(&token).await)? {
            return Err(Error::new(
                ErrorKind::Refused,
                ErrorCode::Conflict,
                format!("a token is named `{name}` already"),
                "choose another name, or revoke it",
            ));
        }
        self.catch_up().map(|()| (token.into(), secret))
    }

    /// Ends a token.
    pub fn revoke_token(&self, name: &str) -> Result<(), Error> {
        let name = label(name)?;
        self.memory().store_deferred(self)?;
        match self.equipment().database.write(async |store| store.delete_token(&name).await)? {
            true => self.catch_up(),
            false => {
                Err(Error::missing(ErrorCode::UnknownToken, format!("no token is named `{name}`"), "list the tokens"))
            }
        }
    }

    /// Oldest first.
    pub fn tokens(&self) -> Result<Vec<Token>, Error> {
        Ok(self.equipment().database.read(async |store| store.tokens().await)?.into_iter().map(Into::into).collect())
    }

    /// Who holds this secret, as of the last [`Self::catch_up`].
    pub fn principal(&self, secret: &str) -> Option<Arc<Principal>> {
        self.hosted().state().tokens.get(&sha256([secret.as_bytes()])).cloned()
    }

    /// Creates or replaces an agent. Its skills need not be installed yet.
    pub fn set_agent(&self, name: &str, skills: Vec<String>) -> Result<Agent, Error> {
        let name = label(name)?;
        self.equipment().database.write(async |store| store.set_agent(&name, &skills).await)?;
        self.catch_up().map(|()| Agent { name, skills })
    }

    /// Deletes an agent, and its tokens.
    pub fn remove_agent(&self, name: &str) -> Result<(), Error> {
        let name = self.agent(name)?.name;
        self.memory().store_deferred(self)?;
        self.equipment().database.write(async |store| store.delete_agent(&name).await)?;
        self.catch_up()
    }

    /// By name, as of the last [`Self::catch_up`].
    pub fn agents(&self) -> Vec<Agent> {
        self.hosted()
            .state()
            .agents
            .iter()
            .map(|(name, skills)| Agent { name: name.clone(), skills: skills.clone() })
            .collect()
    }

    fn agent(&self, name: &str) -> Result<Agent, Error> {
        let (name, state) = (label(name)?, self.hosted().state());
        let skills = state.agents.get(&name).cloned().ok_or_else(|| unknown_agent(&name))?;
        Ok(Agent { name, skills })
    }

    /// A session for one request of a token's holder.
    pub fn session_of(&self, principal: &Principal, caller: Caller) -> Result<Session, Error> {
        let token = &principal.token;
        let identity = Identity { user_id: Some(token.name.clone()), ..Identity::default() };
        let session = Session {
            may_act: token.scope >= Access::Run,
            invoked: principal.invoked.clone(),
            asker: principal.asker.clone(),
            trail: principal.trail.clone(),
            ..self.session(caller, identity)
        };
        token.agent.iter().try_fold(session, |session, agent| session.of_agent(agent))
    }
}

impl Session {
    /// The same session, with only an agent's skills. One that is held to an agent cannot become another.
    pub fn of_agent(mut self, name: &str) -> Result<Self, Error> {
        let (Agent { name, skills }, library) = (self.runtime.agent(name)?, self.runtime.snapshot());
        if self.view.is_some() && self.identity.agent_id.as_ref() != Some(&name) {
            return Err(unknown_agent(&name));
        }
        let mut views = self.runtime.hosted().views.lock().unwrap_or_else(PoisonError::into_inner);
        if !views.get(&name).is_some_and(|(of, names, _)| of.ptr_eq(&Arc::downgrade(&library)) && *names == skills) {
            views.insert(name.clone(), (Arc::downgrade(&library), skills.clone(), library.only(&skills).into()));
        }
        self.view = views.get(&name).map(|(.., view)| view.clone());
        drop(views);
        self.identity.agent_id = Some(name);
        Ok(self)
    }
}

fn unknown_agent(name: &str) -> Error {
    Error::missing(
        ErrorCode::UnknownAgent,
        format!("no agent is named `{name}`"),
        "an admin creates one with `jineng agent set`",
    )
}

fn new_secret() -> String {
    format!("jn_{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple())
}

fn label(written: &str) -> Result<String, Error> {
    let key = jineng_skill::name::key(written);
    let is_plain =
        (1..=64).contains(&key.chars().count()) && key.chars().all(|c| c.is_alphanumeric() || "-.@".contains(c));
    if is_plain {
        Ok(key)
    } else {
        Err(Error::invalid("that cannot be a name", "use 1 to 64 letters, digits and hyphens"))
    }
}
