//! One login: discovery, registration, the user's approval in a browser, and the exchange of the code for tokens.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jineng_action::{Fault, Setting, redact};
use jineng_text::{ErrorCode, clip, one_line};
use rmcp::transport::auth::{AuthError, AuthorizationManager, AuthorizationMetadataResolution, OAuthClientConfig};
use url::Url;

use super::callback::{CallbackPort, LoginAnswer};
use super::provider::{self, explain, may_use};
use super::store::{LoginStore, StoredLogin};
use crate::mcp::config::McpServerConfig;

/// How a login talks to the person who makes it.
pub struct LoginDialog<'a> {
    /// Shows the URL at which the person approves the login.
    pub show_url: &'a dyn Fn(&str),
    /// Says why an answer was ignored. The login goes on waiting.
    pub warn: &'a dyn Fn(&str),
    /// The lines that the person types. They are read on a thread that is left behind if it blocks.
    pub typed: Box<dyn Iterator<Item = String> + Send>,
    /// How long to wait for the approval.
    pub time_limit: Duration,
}

/// Logs in to a server and stores the tokens. An earlier login is replaced only if this one succeeds.
pub fn log_in(store: &LoginStore, name: &str, server: &McpServerConfig, dialog: LoginDialog) -> Result<(), Fault> {
    perform(store, name, server, dialog).map_err(|fault| {
        let cause = one_line(&redact(&fault.message, &server.secrets())).to_string();
        Fault::new(fault.error_code(), format!("the login to `{name}` failed: {}", clip(&cause, 500)), fault.hint)
    })
}

fn perform(store: &LoginStore, name: &str, server: &McpServerConfig, dialog: LoginDialog) -> Result<(), Fault> {
    let url = login_url(server)?;
    let file = store.file(name);
    // A file that cannot be replaced is reported before the person is asked for anything.
    file.load(&url)?;
    drop(jineng_net::wait(file.lock())?);
    let port = server.oauth.callback_port()?;
    let callback = jineng_net::wait(CallbackPort::bind(port)).map_err(|error| {
        Fault::failed(format!("port {port} cannot be opened: {error}"), "free it, or change `oauth.callbackPort`")
    })?;

    let request = jineng_net::wait(PendingLogin::prepare(&url, server, &callback.redirect_uri))?;
    let state = request.parameter("state");
    let (code, issuer) = wait_for_approval(&request.page, &state, callback, dialog)?;
    let exchange = request.manager.exchange_code_for_token_with_issuer(&code, &state, issuer.as_deref());
    let tokens = jineng_net::wait(exchange).map_err(|error| {
        let secrets = Vec::from_iter(request.client.client_secret.iter().cloned().chain([code.clone()]));
        Fault::failed(redact(&explain(&error), &secrets), "try again, and check `oauth` in its entry if it has that")
    })?;

    let login = StoredLogin {
        url: url.into(),
        resource: request.parameter("resource"),
        created_at: Timestamp::now(),
        provider: request.discovery.metadata,
        client_id: request.client.client_id,
        client_secret: request.client.client_secret.filter(|_| server.oauth.client_id.is_none()),
        tokens: Some(tokens),
        received_at: Timestamp::now(),
    };
    file.save(&login, &jineng_net::wait(file.lock())?)
}

/// Returns the server's URL, if its entry is one that a login can be used with.
fn login_url(server: &McpServerConfig) -> Result<Url, Fault> {
    let url = server.remote_url().ok_or_else(|| {
        Fault::failed("it is not a remote server", "a server with a `command` takes its credentials from its `env`")
    })?;
    let url = url.url("")?;
    let (cause, hint) = if server.disabled {
        ("it is disabled", "remove `disabled` from its entry")
    } else if server.transport.as_deref() == Some("sse") {
        ("the old SSE transport is not supported", "use its streamable HTTP address")
    } else if server.has_authorization() {
        ("its entry has an `Authorization` header, which is sent instead", "remove that header to use a login")
    } else if server.oauth.client_secret.is_some() && server.oauth.client_id.is_none() {
        ("its entry has `oauth.clientSecret` alone", "add `oauth.clientId`")
    } else if !may_use(&url, &url) {
        ("tokens would cross the network unencrypted", "use its https:// address")
    } else {
        return Ok(url);
    };
    Err(Fault::failed(cause, hint))
}

/// A login that is ready for the person's approval.
struct PendingLogin {
    /// rmcp's client, which holds the PKCE verifier.
    manager: AuthorizationManager,
    discovery: AuthorizationMetadataResolution,
    client: OAuthClientConfig,
    /// The provider's page that asks for the approval.
    page: Url,
}

impl PendingLogin {
    async fn prepare(url: &Url, server: &McpServerConfig, redirect_uri: &str) -> Result<Self, Fault> {
        let failed = |error: AuthError| Fault::failed(explain(&error), "check its entry under `mcpServers`");
        let mut manager = provider::manager(url, server.header_map()?).await.map_err(failed)?;
        let discovery = manager.resolve_metadata().await.map_err(failed)?;
        let metadata = &discovery.metadata;
        for endpoint in [&metadata.authorization_endpoint, &metadata.token_endpoint] {
            if !Url::parse(endpoint).is_ok_and(|endpoint| may_use(url, &endpoint)) {
                let cause = format!("its provider names `{endpoint}`, which is not a public HTTPS address");
                return Err(Fault::failed(cause, "tell whoever runs the server"));
            }
        }
        manager.set_metadata(metadata.clone());

        let mut scopes = server.oauth.scopes()?;
        let offers_refresh = metadata.scopes_supported.iter().flatten().any(|scope| scope == OFFLINE_ACCESS);
        if scopes.is_empty() {
            scopes = manager.select_initial_scopes(&[]).await;
        } else if offers_refresh && !scopes.iter().any(|scope| scope == OFFLINE_ACCESS) {
            scopes.push(OFFLINE_ACCESS.into());
        }
        let scopes = Vec::from_iter(scopes.iter().map(String::as_str));

        let client = match &server.oauth.client_id {
            Some(id) => {
                let mut client = OAuthClientConfig::new(id.get()?, redirect_uri);
                client.client_secret = server.oauth.client_secret.as_ref().map(Setting::get).transpose()?;
                manager.configure_client(client.clone()).map_err(failed)?;
                client
            }
            None => manager.register_client("jineng", redirect_uri, &scopes).await.map_err(|error| match error {
                AuthError::RegistrationFailed(cause) => registration_fault(&cause, &discovery),
                other => failed(other),
            })?,
        };
        let page = manager.get_authorization_url(&scopes).await.and_then(|page| Ok(page.parse()?)).map_err(failed)?;
        Ok(Self { manager, discovery, client, page })
    }

    /// Returns a parameter that rmcp has added to the page's URL.
    fn parameter(&self, name: &str) -> String {
        self.page.query_pairs().filter(|(key, _)| key == name).last().map(|(_, value)| value.into()).unwrap_or_default()
    }
}

/// The scope without which some providers give no refresh token.
const OFFLINE_ACCESS: &str = "offline_access";

fn registration_fault(cause: &str, discovery: &AuthorizationMetadataResolution) -> Fault {
    if !discovery.source.is_discovered() {
        let hint = "it may need no login, or a token as `Authorization` under its `headers`";
        return Fault::failed("the server does not offer OAuth", hint);
    }
    let hint = "register an app with its provider, and set `oauth.clientId` and `oauth.callbackPort` in its entry; \
        the app's redirect URL is http://127.0.0.1:PORT/callback";
    Fault::failed(format!("jineng cannot register itself: {cause}"), hint)
}

/// Shows the page, and returns the code and the issuer that the provider answers with.
fn wait_for_approval(
    page: &Url,
    state: &str,
    callback: CallbackPort,
    dialog: LoginDialog,
) -> Result<(String, Option<String>), Fault> {
    let LoginDialog { show_url, warn, typed, time_limit } = dialog;
    let (sender, answers) = mpsc::channel();
    let _server = callback.serve(state.into(), sender.clone());
    show_url(page.as_str());
    let state = state.to_owned();
    std::thread::spawn(move || {
        typed.filter(|line| !line.trim().is_empty()).try_for_each(|line| sender.send(LoginAnswer::parse(&line, &state)))
    });
    let started = Instant::now();
    loop {
        // A stray answer does not end the login, because any web page can make the browser send one.
        match answers.recv_timeout(time_limit.saturating_sub(started.elapsed())) {
            Ok(LoginAnswer::Approved { code, issuer }) => return Ok((code, issuer)),
            Ok(LoginAnswer::Denied(cause)) => {
                let hint = "try again, and approve the request in the browser";
                return Err(Fault::new(ErrorCode::Unauthorized, format!("the provider answered {cause}"), hint));
            }
            Ok(LoginAnswer::WrongState) => warn("Ignored an answer whose `state` does not belong to this login."),
            Ok(LoginAnswer::Incomplete) => {
                warn("Ignored a URL without a `code`. Paste the one that the browser ends up at.")
            }
            Err(_) => {
                let cause = format!("it was not approved within {time_limit:?}");
                return Err(Fault::new(ErrorCode::Timeout, cause, "try again; `--timeout` allows more time"));
            }
        }
    }
}
