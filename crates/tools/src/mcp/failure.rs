//! Why a connection failed, and what the user can do about it.

use jineng_action::{Fault, redact};
use jineng_text::clip;
use rmcp::ServiceError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::auth::AuthError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

use super::oauth::client::{HttpFailure, is_unauthorized};
use super::oauth::tokens::TokenSource;
use super::stdio::ServerProcess;

/// The texts are as the server sent them, so they may be long and may repeat a token.
pub(super) enum ServerFailure {
    /// The server answered 401.
    Unauthorized,
    /// The server wants a token with this scope.
    MissingScope(String),
    RefreshFailed(String),
    /// The login's file cannot be used. The text includes the remedy.
    LoginUnusable(String),
    Other(String),
}

/// What is known about the server that has failed.
pub(super) struct FailedServer<'a> {
    pub name: &'a str,
    pub process: Option<&'a ServerProcess>,
    pub tokens: Option<&'a TokenSource>,
}

impl ServerFailure {
    /// Describes the failure. `event` and `remedy` are used if it is not about the login.
    pub async fn into_fault(self, server: FailedServer<'_>, event: &str, remedy: &str) -> Fault {
        let FailedServer { name, process, tokens } = server;
        let secrets = tokens.map(TokenSource::secrets).unwrap_or_default();
        // Redact before truncating, because truncating could leave half of a token.
        let shown = |text: &str| clip(&redact(text, &secrets), 300).into_owned();
        let command = format!("jineng login {}", shlex::try_quote(name).unwrap_or(name.into()));
        let log_in = format!("run `{command}` in a terminal (if you are a model, ask your user to)");
        let (problem, hint) = match (self, tokens) {
            (Self::Unauthorized, None) => (
                format!("{event}: it answered 401 Unauthorized"),
                format!("check the `Authorization` header in its entry, or remove it and {log_in}"),
            ),
            (Self::Unauthorized, Some(tokens)) if tokens.has_login() => {
                ("needs a new login: the last one has expired or was revoked".into(), log_in)
            }
            (Self::Unauthorized, Some(_)) => (
                "needs a login: it answered 401 Unauthorized".into(),
                format!("{log_in}, or give a token as `Authorization` under its `headers`"),
            ),
            (Self::MissingScope(scope), _) => (
                format!("answered 403 Forbidden, because it needs the scope `{}`", shown(&scope)),
                match tokens {
                    Some(_) => format!("list every scope that you need as `oauth.scopes` in its entry, and {log_in}"),
                    None => "put a token with that scope in its `Authorization` header".into(),
                },
            ),
            (Self::RefreshFailed(cause), _) => (
                format!("has a login that could not be refreshed: {}", shown(&cause)),
                format!("try again, or {log_in}"),
            ),
            (Self::LoginUnusable(cause), _) => (format!("has a login that cannot be used: {cause}"), String::new()),
            (Self::Other(cause), _) => match process {
                Some(process) => (format!("{event}: {}", process.explain(shown(&cause)).await), remedy.into()),
                None => (format!("{event}: {}", shown(&cause)), remedy.into()),
            },
        };
        Fault::failed(format!("the MCP server `{name}` {problem}"), hint)
    }
}

impl From<ServiceError> for ServerFailure {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::TransportSend(error) => error.into(),
            other => Self::Other(root_cause(&other)),
        }
    }
}

/// rmcp's own message is not used, because it contains Rust type names and the whole URL.
impl From<DynamicTransportError> for ServerFailure {
    fn from(error: DynamicTransportError) -> Self {
        match error.error.downcast::<HttpFailure>().map(|error| *error) {
            Ok(error) if is_unauthorized(&error) => Self::Unauthorized,
            Ok(StreamableHttpError::InsufficientScope(refusal)) => match refusal.required_scope {
                Some(scope) => Self::MissingScope(scope),
                None => Self::Other(format!("it answered 403 Forbidden: {}", refusal.www_authenticate_header)),
            },
            Ok(StreamableHttpError::Auth(AuthError::TokenRefreshFailed(cause))) => Self::RefreshFailed(cause),
            Ok(StreamableHttpError::Auth(AuthError::CredentialStoreError(cause))) => Self::LoginUnusable(cause),
            Ok(StreamableHttpError::Client(error)) => Self::Other(jineng_net::describe(error)),
            Ok(other) => Self::Other(root_cause(&other)),
            Err(other) => Self::Other(root_cause(&*other)),
        }
    }
}

pub(super) fn root_cause(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
