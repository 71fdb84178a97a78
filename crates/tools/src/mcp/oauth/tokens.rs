//! Gives one connection its access token, refreshes it, and remembers which secrets the server could repeat.
//!
//! The file is read for every request, so a refresh by another process takes effect at once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use jineng_action::{Fault, Setting};
use rmcp::transport::auth::{
    AuthError, CredentialStore, InMemoryCredentialStore, OAuthClientConfig, OAuthTokenResponse, StoredCredentials,
};
use url::Url;

use super::provider;
use super::store::{LoginFile, LoginStore, StoredLogin};
use crate::mcp::config::McpServerConfig;

/// How long before it expires a token is refreshed.
const REFRESH_MARGIN: Duration = Duration::from_secs(30);
/// How many secrets are remembered for redaction. The oldest were replaced many refreshes ago.
const MAX_SECRETS: usize = 200;

/// The tokens of one login to one server.
pub struct TokenSource {
    file: LoginFile,
    url: Url,
    server: McpServerConfig,
    /// The time of the login that was stored when the connection opened, if there was one.
    created_at: Option<Timestamp>,
    secrets: Mutex<VecDeque<String>>,
}

impl TokenSource {
    /// Returns `None` for a server that does not use logins, because it is a program or has its own credentials.
    pub fn open(store: &LoginStore, name: &str, server: &McpServerConfig) -> Option<Self> {
        let url = server.remote_url().filter(|_| !server.has_authorization())?.url("").ok()?;
        let file = store.file(name);
        // If the file cannot be read, the first request reports that.
        let created_at = file.load(&url).ok().flatten().map(|login| login.created_at);
        Some(Self { file, url, server: server.clone(), created_at, secrets: Mutex::default() })
    }

    /// Returns whether the user had logged in when the connection opened.
    pub fn has_login(&self) -> bool {
        self.created_at.is_some()
    }

    /// Returns false if the user has logged in or out since. The server's session belongs to the earlier account.
    pub fn is_current(&self) -> bool {
        self.load().is_ok_and(|login| login.map(|login| login.created_at) == self.created_at)
    }

    /// Returns the values that must be removed from whatever the server sends.
    pub fn secrets(&self) -> Vec<String> {
        // Another process may have refreshed the tokens during the call. If this fails, the known ones are still removed.
        let _ = self.load();
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// Returns the stored access token, even if it has expired.
    pub fn stored_token(&self) -> Option<String> {
        self.load().ok()??.access_token().cloned()
    }

    /// Returns the token to send, after refreshing it if it is about to expire.
    pub async fn token(self: &Arc<Self>) -> Result<Option<String>, AuthError> {
        let Some(login) = self.load()? else { return Ok(None) };
        let Some(token) = login.access_token() else { return Ok(None) };
        if !login.expires_within(REFRESH_MARGIN) || login.refresh_token().is_none() {
            return Ok(Some(token.clone()));
        }
        match self.replace(token).await {
            Err(_) if !login.expires_within(Duration::ZERO) => Ok(Some(token.clone())),
            replaced => replaced,
        }
    }

    /// Returns a token to use instead of `old`, or `None` if only a new login can give one.
    pub async fn replace(self: &Arc<Self>, old: &str) -> Result<Option<String>, AuthError> {
        let source = self.clone();
        let old = old.to_owned();
        // The refresh is a task of its own, so that a cancelled call cannot lose a refresh token that has just rotated.
        let task = tokio::spawn(async move { source.refresh_once(&old).await });
        task.await.map_err(|error| AuthError::InternalError(error.to_string()))?
    }

    /// Refreshes the tokens, unless another process did so while this one waited for the lock. rmcp's `AuthClient` would
    /// refresh again, which makes some providers revoke the token that the other process is about to send.
    async fn refresh_once(&self, old: &str) -> Result<Option<String>, AuthError> {
        let lock = self.file.lock().await.map_err(store_error)?;
        let Some(mut login) = self.load()? else { return Ok(None) };
        if login.access_token().is_none_or(|token| token != old && !login.expires_within(Duration::ZERO)) {
            return Ok(login.access_token().cloned());
        }
        login.tokens = match self.exchange(&login).await {
            Ok(tokens) => Some(tokens),
            Err(AuthError::TokenRefreshRejected(_)) => None,
            Err(AuthError::AuthorizationRequired) => return Ok(None),
            Err(error) => return Err(AuthError::TokenRefreshFailed(refresh_cause(error))),
        };
        login.received_at = Timestamp::now();
        self.remember(&login);
        self.file.save(&login, &lock).map_err(store_error)?;
        Ok(login.access_token().cloned())
    }

    /// Asks the provider for new tokens.
    async fn exchange(&self, login: &StoredLogin) -> Result<OAuthTokenResponse, AuthError> {
        let misconfigured = |fault: Fault| AuthError::TokenRefreshFailed(fault.message);
        let mut manager = provider::manager(&self.url, self.server.header_map().map_err(misconfigured)?).await?;
        if login.resource != self.url.as_str() {
            // Discovery is the only way to make rmcp name a resource other than the server's URL.
            manager.resolve_metadata().await?;
        }
        manager.set_metadata(login.provider.clone());

        let mut client = OAuthClientConfig::new(&login.client_id, self.url.as_str());
        let configured = || self.server.oauth.client_secret.as_ref().map(Setting::get);
        client.client_secret =
            login.client_secret.clone().map(Ok).or_else(configured).transpose().map_err(misconfigured)?;
        manager.configure_client(client)?;

        let issuer = login.provider.issuer.as_ref().unwrap_or(&login.provider.token_endpoint);
        let credentials = StoredCredentials::new(login.client_id.clone(), login.tokens.clone(), Vec::new(), None);
        let memory = InMemoryCredentialStore::new();
        memory.save(credentials.with_issuer(Some(issuer.clone()))).await?;
        manager.set_credential_store(memory);
        manager.refresh_token().await
    }

    fn load(&self) -> Result<Option<StoredLogin>, AuthError> {
        Ok(self.file.load(&self.url).map_err(store_error)?.inspect(|login| self.remember(login)))
    }

    fn remember(&self, login: &StoredLogin) {
        let mut known = self.secrets.lock().unwrap_or_else(PoisonError::into_inner);
        for secret in [login.access_token(), login.refresh_token(), login.client_secret.as_ref()].into_iter().flatten()
        {
            // Some JSON encoders escape a slash.
            for form in [secret.clone(), secret.replace('/', r"\/")] {
                known.retain(|earlier| *earlier != form);
                known.push_front(form);
            }
        }
        known.truncate(MAX_SECRETS);
    }
}

fn store_error(fault: Fault) -> AuthError {
    AuthError::CredentialStoreError(fault.to_string())
}

fn refresh_cause(error: AuthError) -> String {
    match error {
        // This is all that rmcp passes on when the request could not be sent.
        AuthError::TokenRefreshFailed(cause) if cause == "Request failed" => "its provider cannot be reached".into(),
        AuthError::TokenRefreshFailed(cause) => cause,
        other => provider::explain(&other),
    }
}
