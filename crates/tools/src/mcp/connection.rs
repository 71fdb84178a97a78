//! The connection to one running MCP server: the handshake, the list of tools, and calls.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jineng_action::{Fault, Permission, Schema, Setting, ToolSpec, redact};
use jineng_text::clip;
use rmcp::model::{CallToolRequestParams, CallToolResult, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService,
};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientHandler, RoleClient, ServiceError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::config::McpServerConfig;
use super::failure::{FailedServer, ServerFailure, root_cause};
use super::oauth::client::BearerClient;
use super::oauth::tokens::TokenSource;
use super::stdio::{MAX_MESSAGE_SIZE, ServerProcess};

pub(super) struct McpConnection {
    specs: Mutex<Vec<ToolSpec>>,
    name: String,
    server: McpServerConfig,
    service: RunningService<RoleClient, ToolListListener>,
    process: Option<ServerProcess>,
    tokens: Option<Arc<TokenSource>>,
    /// Whether the connection has failed. If so, the next call gets a new one.
    is_stale: AtomicBool,
    /// Whether the server has announced a change to its tools since they were last listed.
    has_changed: Arc<AtomicBool>,
}

struct ToolListListener(Arc<AtomicBool>);

impl ClientHandler for ToolListListener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(Default::default(), Implementation::new("jineng", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl McpConnection {
    pub async fn open(name: &str, server: &McpServerConfig, tokens: Option<Arc<TokenSource>>) -> Result<Self, Fault> {
        let has_changed = Arc::<AtomicBool>::default();
        let mut process = None;
        let start = async {
            // Most servers still expect `initialize`, and some exit on a method that they do not know.
            let service =
                match handshake(server, &tokens, ClientLifecycleMode::Initialize, &has_changed, &mut process).await {
                    Err(HandshakeError::Answered(cause @ ServerFailure::Other(_))) => {
                        let mode =
                            ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
                        handshake(server, &tokens, mode, &has_changed, &mut process).await.map_err(|_| cause)
                    }
                    Err(HandshakeError::Answered(about_login)) => Err(about_login),
                    Err(HandshakeError::Unreachable(cause)) => Err(ServerFailure::Other(cause)),
                    Ok(service) => Ok(service),
                }?;
            let tools = service.list_all_tools().await?;
            Ok((service, without_tokens(tools, tokens.as_deref())?))
        };
        let time = server.timeout();
        match tokio::time::timeout(time, start).await.unwrap_or_else(|_| Err(no_answer(time))) {
            Ok((service, tools)) => {
                let specs = Mutex::new(tools.into_iter().map(|tool| tool_spec(name, server, tool)).collect());
                Ok(Self {
                    specs,
                    name: name.into(),
                    server: server.clone(),
                    service,
                    process,
                    tokens,
                    is_stale: false.into(),
                    has_changed,
                })
            }
            Err(cause) => {
                let server = FailedServer { name, process: process.as_ref(), tokens: tokens.as_deref() };
                Err(cause.into_fault(server, "did not start", "check its entry under `mcpServers`").await)
            }
        }
    }

    /// Returns the server's tools. If they have changed, it lists them again on the same connection, because a restart
    /// would lose the server's state, such as a browser's open page.
    pub async fn specs(&self) -> Vec<ToolSpec> {
        let specs = || self.specs.lock().unwrap_or_else(PoisonError::into_inner);
        if self.has_changed.swap(false, Ordering::Relaxed) {
            let list = async { without_tokens(self.service.list_all_tools().await?, self.tokens.as_deref()) };
            match tokio::time::timeout(self.server.timeout(), list).await {
                Ok(Ok(tools)) => {
                    *specs() = tools.into_iter().map(|tool| tool_spec(&self.name, &self.server, tool)).collect()
                }
                _ => self.is_stale.store(true, Ordering::Relaxed),
            }
        }
        specs().clone()
    }

    /// Returns whether the connection still works and was opened with this config and the current login.
    pub fn is_usable_for(&self, server: &McpServerConfig) -> bool {
        self.server == *server
            && !self.is_stale.load(Ordering::Relaxed)
            && !self.service.is_transport_closed()
            && self.tokens.as_deref().is_none_or(TokenSource::is_current)
    }

    /// Calls a tool. A failed call is never retried, because it may already have had its effect.
    pub async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Result<CallToolResult, Fault> {
        /// Marks the connection as stale unless the server answers. This also covers a call that is cancelled, on which
        /// the server may be stuck.
        struct StaleOnDrop<'a>(Option<&'a AtomicBool>);
        impl Drop for StaleOnDrop<'_> {
            fn drop(&mut self) {
                self.0.inspect(|is_stale| is_stale.store(true, Ordering::Relaxed));
            }
        }
        let mut guard = StaleOnDrop(Some(&self.is_stale));
        let time = self.server.timeout();
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let tokens = self.tokens.as_deref();
        let answer = match tokio::time::timeout(time, self.service.call_tool(request)).await {
            Ok(Ok(result)) => without_tokens(result, tokens).map(Ok),
            Ok(Err(ServiceError::McpError(error))) => {
                without_tokens(error.message, tokens).map(|message| Err(Fault::failed(clip(&message, 3_000), "")))
            }
            Ok(Err(error)) => Err(error.into()),
            Err(_) => Err(no_answer(time)),
        };
        match answer {
            Ok(answer) => {
                guard.0 = None;
                answer
            }
            Err(cause) => {
                let server = FailedServer { name: &self.name, process: self.process.as_ref(), tokens };
                Err(cause.into_fault(server, "failed", "the next call starts it again").await)
            }
        }
    }
}

fn no_answer(time: Duration) -> ServerFailure {
    ServerFailure::Other(format!("it did not answer within {time:?}"))
}

/// Removes the login's tokens from what the server sent, so that not even a skill's script sees them.
fn without_tokens<T: Serialize + DeserializeOwned>(sent: T, tokens: Option<&TokenSource>) -> Result<T, ServerFailure> {
    let secrets = tokens.map(TokenSource::secrets).unwrap_or_default();
    if secrets.is_empty() {
        return Ok(sent);
    }
    let cleaned = serde_json::to_string(&sent).and_then(|text| serde_json::from_str(&redact(&text, &secrets)));
    cleaned.map_err(|_| ServerFailure::Other("its answer repeats a token that cannot be removed".into()))
}

/// Describes a tool that a server listed.
fn tool_spec(server_name: &str, server: &McpServerConfig, tool: rmcp::model::Tool) -> ToolSpec {
    let is_marked = tool.annotations.and_then(|hints| hints.read_only_hint) == Some(true);
    ToolSpec {
        name: format!("{server_name}/{}", tool.name),
        description: clip(tool.description.as_deref().unwrap_or_default().trim(), 1_000).into_owned(),
        schema: Schema::new((*tool.input_schema).clone().into()),
        read_only: is_marked || server.read_only_tools.iter().any(|name| *name == tool.name),
        permissions: vec![Permission::Mcp(server_name.into(), Some(tool.name.into()))],
        is_data: false,
        actions: &[],
    }
}

enum HandshakeError {
    /// Unless this is about the login, the server may speak another revision of MCP, so another kind of handshake is worth
    /// trying.
    Answered(ServerFailure),
    /// The server cannot be started or did not answer, so there is no point in trying again.
    Unreachable(String),
}

/// Connects to the server and performs one kind of handshake. If that starts a process, it is stored in `process`.
async fn handshake(
    server: &McpServerConfig,
    tokens: &Option<Arc<TokenSource>>,
    mode: ClientLifecycleMode,
    has_changed: &Arc<AtomicBool>,
    process: &mut Option<ServerProcess>,
) -> Result<RunningService<RoleClient, ToolListListener>, HandshakeError> {
    let listener = ToolListListener(has_changed.clone());
    let unusable = |fault: Fault| HandshakeError::Unreachable(fault.to_string());
    let served = match (&server.command, &server.url) {
        _ if server.disabled => return Err(HandshakeError::Unreachable("it is disabled".into())),
        _ if server.transport.as_deref() == Some("sse") => {
            return Err(HandshakeError::Unreachable(
                "the old SSE transport is not supported; use its streamable HTTP address".into(),
            ));
        }
        (Some(command), _) => {
            let (started, streams) = ServerProcess::start(command, server).map_err(unusable)?;
            *process = Some(started);
            listener.serve_with_lifecycle(streams, mode).await
        }
        (None, Some(url)) => {
            listener.serve_with_lifecycle(http_transport(url, server, tokens.clone()).map_err(unusable)?, mode).await
        }
        (None, None) => return Err(HandshakeError::Unreachable("it has neither `command` nor `url`".into())),
    };
    served.map_err(|error| match error {
        ClientInitializeError::JsonRpcError(_) => HandshakeError::Answered(ServerFailure::Other(root_cause(&error))),
        _ if server.command.is_some() => HandshakeError::Unreachable(root_cause(&error)),
        ClientInitializeError::TransportError { error, .. } => HandshakeError::Answered(error.into()),
        _ => HandshakeError::Answered(ServerFailure::Other(root_cause(&error))),
    })
}

fn http_transport(
    url: &Setting,
    server: &McpServerConfig,
    tokens: Option<Arc<TokenSource>>,
) -> Result<StreamableHttpClientTransport<BearerClient>, Fault> {
    let url = url.url("")?;
    let builder = jineng_net::client_for(&url).default_headers(server.header_map()?);
    let http = builder.build().map_err(|error| Fault::failed(jineng_net::describe(error), ""))?;
    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    Ok(StreamableHttpClientTransport::with_client(
        BearerClient { http, tokens },
        config.max_sse_event_size(MAX_MESSAGE_SIZE).max_json_response_size(MAX_MESSAGE_SIZE),
    ))
}
