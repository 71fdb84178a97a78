//! Issuing, revoking and recognising tokens. Only the hash of a token's secret is stored.

use std::sync::Arc;

use jiff::Timestamp;
use jineng_core::Error;
use jineng_package::sha256;
use jineng_store::StoredToken;
use jineng_text::ErrorCode;

use crate::owner::new_secret;
use crate::replica::Replica;
use crate::{Agents, Principal, Token, TokenScope, name};

/// The tokens in the database.
#[derive(Debug, Clone)]
pub struct Tokens {
    pub(crate) replica: Arc<Replica>,
    pub(crate) agents: Agents,
}

impl Tokens {
    /// Issues a token, and returns it with its secret. The secret cannot be read again later.
    pub fn add(&self, name: &str, scope: TokenScope, agent: Option<&str>) -> Result<(Token, String), Error> {
        let agent = agent.map(|agent| self.agents.get(agent)).transpose()?.map(|agent| agent.name);
        if agent.is_some() && scope.includes(TokenScope::Publish) {
            let hint = "give the token the read or run scope";
            return Err(Error::invalid("a publish or admin token cannot be limited to an agent", hint));
        }
        let secret = new_secret();
        let token = StoredToken {
            hash: sha256([secret.as_bytes()]),
            name: name::normalise(name)?,
            scope: scope.as_str().into(),
            agent,
            created_at: Timestamp::now(),
        };
        if !self.replica.database().write(async |store| store.add_token(&token).await)? {
            let message = format!("a token is named `{name}` already");
            return Err(Error::refused(ErrorCode::Conflict, message, "choose another name, or revoke it"));
        }
        self.replica.catch_up()?;
        Ok((token.into(), secret))
    }

    /// Revokes a token.
    pub fn revoke(&self, name: &str) -> Result<(), Error> {
        let name = name::normalise(name)?;
        // The token's searches that wait to be stored for learning are stored first, so that they are deleted with it.
        self.replica.library.lessons().flush()?;
        if !self.replica.database().write(async |store| store.delete_token(&name).await)? {
            let message = format!("no token is named `{name}`");
            return Err(Error::not_found(ErrorCode::UnknownToken, message, "list the tokens"));
        }
        self.replica.catch_up()
    }

    /// Returns the tokens, oldest first.
    pub fn list(&self) -> Result<Vec<Token>, Error> {
        Ok(self.replica.database().read(async |store| store.tokens().await)?.into_iter().map(Into::into).collect())
    }

    /// Returns who holds this secret, without asking the database.
    pub fn holder(&self, secret: &str) -> Option<Arc<Principal>> {
        self.replica.state().tokens.get(&sha256([secret.as_bytes()])).cloned()
    }
}
