//! Who a request is from: a token, and what is remembered between that token's requests.

use std::sync::Arc;

use jiff::Timestamp;
use jineng_core::ConversationState;
use jineng_core::learning::LOCAL_USER;
use jineng_store::{StoredToken, asker_of_token};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a token may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Access")]
pub enum TokenScope {
    /// Find, load and read skills, and see runs.
    Read,
    /// Run skills, within their grants.
    Run,
    /// Upload, grant, schedule, and manage tokens and agents.
    Admin,
    /// Read, and upload skills.
    Publish,
}

/// A token, without its secret.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Token {
    /// Its name, which no other token has.
    pub name: String,
    /// What it may do.
    pub scope: TokenScope,
    /// The agent to whose skills it is limited.
    pub agent: Option<String>,
    /// When it was issued.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub created_at: Timestamp,
}

/// Whoever holds one token.
#[derive(Debug)]
pub struct Principal {
    /// The token that they hold.
    pub token: Token,
    pub(crate) conversation: Arc<ConversationState>,
}

impl TokenScope {
    /// Returns the scope's name, as it is stored and shown.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Run => "run",
            Self::Admin => "admin",
            Self::Publish => "publish",
        }
    }

    /// Returns whether a token with this scope may do what needs the `other`.
    pub fn includes(self, other: Self) -> bool {
        self == other || self == Self::Admin || other == Self::Read
    }
}

impl Principal {
    pub(crate) fn new(token: Token) -> Self {
        Self { conversation: ConversationState::shared(asker_of_token(&token.name)).into(), token }
    }

    /// Returns the holder of the owner's secret, who is the user of this machine.
    pub fn owner() -> Self {
        let token =
            Token { name: "owner".into(), scope: TokenScope::Admin, agent: None, created_at: Timestamp::default() };
        Self { token, conversation: ConversationState::shared(LOCAL_USER.into()).into() }
    }

    /// Returns the principal of a request without a token, which may read a public hub.
    pub fn anonymous() -> Self {
        Self::new(Token {
            name: "(anyone)".into(),
            scope: TokenScope::Read,
            agent: None,
            created_at: Timestamp::default(),
        })
    }
}

impl From<StoredToken> for Token {
    fn from(StoredToken { name, scope, agent, created_at, .. }: StoredToken) -> Self {
        Self { name, scope: serde_json::from_value(scope.into()).unwrap_or(TokenScope::Read), agent, created_at }
    }
}
