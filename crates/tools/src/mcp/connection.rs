//! One running server.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jineng_action::{Fault, Spec};
use jineng_text::clip;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{CallToolRequestParams, CallToolResult, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService,
};
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use rmcp::{ClientHandler, RoleClient, ServiceError};
use serde_json::{Map, Value};

use super::Server;
use super::stdio::{MAX_MESSAGE, Process};
use crate::Setting;

const TICK: Duration = Duration::from_millis(50);

pub(super) struct Connection {
    specs: Mutex<Vec<Spec>>,
    name: String,
    server: Server,
    service: RunningService<RoleClient, Listener>,
    process: Option<Process>,
    /// Set once it has failed. The next call gets a new connection.
    is_stale: AtomicBool,
    /// Set when it says that it has other tools than it listed.
    has_changed: Arc<AtomicBool>,
}

struct Listener(Arc<AtomicBool>);

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(Default::default(), Implementation::new("jineng", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Waits for `work` for as long as `go_on` agrees.
pub(super) fn patiently<T>(
    work: impl Future<Output = Result<T, Fault>>,
    go_on: &dyn Fn() -> Result<(), Fault>,
) -> Result<T, Fault> {
    jineng_net::wait(async {
        let mut work = std::pin::pin!(work);
        loop {
            match tokio::time::timeout(TICK, &mut work).await {
                Ok(result) => return result,
                Err(_) => go_on()?,
            }
        }
    })
}

impl Connection {
    pub async fn open(name: &str, server: &Server) -> Result<Self, Fault> {
        let (has_changed, mut process) = (Arc::<AtomicBool>::default(), None);
        let start = async {
            // Most servers still expect `initialize`, and some exit on a method that they do not know.
            let service = match serve(server, ClientLifecycleMode::Initialize, &has_changed, &mut process).await {
                Err(Refusal::Answered(cause)) => {
                    let mode =
                        ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
                    serve(server, mode, &has_changed, &mut process).await.map_err(|_| cause)
                }
                Err(Refusal::Silent(cause)) => Err(cause),
                Ok(service) => Ok(service),
            }?;
            let tools = service.list_all_tools().await.map_err(|error| root_cause(&error))?;
            Ok((service, tools))
        };
        let time = server.timeout();
        match tokio::time::timeout(time, start)
            .await
            .unwrap_or_else(|_| Err(format!("it did not answer within {time:?}")))
        {
            Ok((service, tools)) => {
                let specs = Mutex::new(tools.into_iter().map(|tool| super::spec(name, server, tool)).collect());
                Ok(Self {
                    specs,
                    name: name.into(),
                    server: server.clone(),
                    service,
                    process,
                    is_stale: false.into(),
                    has_changed,
                })
            }
            Err(cause) => {
                let cause = explain(process.as_ref(), cause).await;
                let hint = if cause == UNAUTHORIZED { NO_OAUTH } else { "check its entry under `mcpServers`" };
                Err(Fault::failed(format!("the MCP server `{name}` did not start: {cause}"), hint))
            }
        }
    }

    /// A changed list is asked for again. Starting the server again would lose its state, such as a browser's page.
    pub async fn specs(&self) -> Vec<Spec> {
        let specs = || self.specs.lock().unwrap_or_else(PoisonError::into_inner);
        if self.has_changed.swap(false, Ordering::Relaxed) {
            match tokio::time::timeout(self.server.timeout(), self.service.list_all_tools()).await {
                Ok(Ok(tools)) => {
                    *specs() = tools.into_iter().map(|tool| super::spec(&self.name, &self.server, tool)).collect()
                }
                _ => self.is_stale.store(true, Ordering::Relaxed),
            }
        }
        specs().clone()
    }

    pub fn is_good_for(&self, server: &Server) -> bool {
        self.server == *server && !self.is_stale.load(Ordering::Relaxed) && !self.service.is_transport_closed()
    }

    /// A call is never repeated, since it may have had its effect.
    pub async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Result<CallToolResult, Fault> {
        /// Also covers a call that is abandoned, behind which the server may be stuck.
        struct Unanswered<'a>(Option<&'a AtomicBool>);
        impl Drop for Unanswered<'_> {
            fn drop(&mut self) {
                self.0.inspect(|is_stale| is_stale.store(true, Ordering::Relaxed));
            }
        }
        let (mut unanswered, time) = (Unanswered(Some(&self.is_stale)), self.server.timeout());
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let answer = match tokio::time::timeout(time, self.service.call_tool(request)).await {
            Ok(Ok(result)) => Ok(Ok(result)),
            Ok(Err(ServiceError::McpError(error))) => Ok(Err(Fault::failed(clip(&error.message, 3_000), ""))),
            Ok(Err(ServiceError::TransportSend(error))) => Err(transport_cause(error)),
            Ok(Err(error)) => Err(root_cause(&error)),
            Err(_) => Err(format!("it did not answer within {time:?}")),
        };
        match answer {
            Ok(answer) => {
                unanswered.0 = None;
                answer
            }
            Err(cause) => {
                let cause = explain(self.process.as_ref(), cause).await;
                let hint = if cause == UNAUTHORIZED { NO_OAUTH } else { "the next call starts it again" };
                Err(Fault::failed(format!("the MCP server `{}` failed: {cause}", self.name), hint))
            }
        }
    }
}

const UNAUTHORIZED: &str = "it answered 401 Unauthorized";
const NO_OAUTH: &str = "jineng cannot sign in with OAuth; give a token as `Authorization` under the server's `headers`, \
    or start it through a bridge that can, such as `npx mcp-remote URL`";

enum Refusal {
    /// It speaks MCP, perhaps only in another revision.
    Answered(String),
    Silent(String),
}

async fn serve(
    server: &Server,
    mode: ClientLifecycleMode,
    has_changed: &Arc<AtomicBool>,
    process: &mut Option<Process>,
) -> Result<RunningService<RoleClient, Listener>, Refusal> {
    let (listener, unusable) = (Listener(has_changed.clone()), |fault: Fault| Refusal::Silent(fault.to_string()));
    let served = match (&server.command, &server.url) {
        _ if server.disabled => return Err(Refusal::Silent("it is disabled".into())),
        _ if server.transport.as_deref() == Some("sse") => {
            return Err(Refusal::Silent(
                "the old SSE transport is not supported; use its streamable HTTP address".into(),
            ));
        }
        (Some(command), _) => {
            let (started, streams) = Process::start(command, server).map_err(unusable)?;
            *process = Some(started);
            listener.serve_with_lifecycle(streams, mode).await
        }
        (None, Some(url)) => listener.serve_with_lifecycle(over_http(url, server).map_err(unusable)?, mode).await,
        (None, None) => return Err(Refusal::Silent("it has neither `command` nor `url`".into())),
    };
    served.map_err(|error| match error {
        ClientInitializeError::JsonRpcError(_) => Refusal::Answered(root_cause(&error)),
        _ if server.command.is_some() => Refusal::Silent(root_cause(&error)),
        ClientInitializeError::TransportError { error, .. } => Refusal::Answered(transport_cause(error)),
        _ => Refusal::Answered(root_cause(&error)),
    })
}

/// rmcp's own account names its types and the whole URL.
fn transport_cause(error: DynamicTransportError) -> String {
    match error.error.downcast::<StreamableHttpError<reqwest::Error>>().map(|error| *error) {
        Ok(StreamableHttpError::AuthRequired(_)) => UNAUTHORIZED.into(),
        Ok(StreamableHttpError::UnexpectedServerResponse(text)) if text.starts_with("HTTP 401") => UNAUTHORIZED.into(),
        Ok(StreamableHttpError::Client(error)) => jineng_net::describe(error),
        Ok(other) => root_cause(&other),
        Err(other) => root_cause(&*other),
    }
}

fn over_http(url: &Setting, server: &Server) -> Result<StreamableHttpClientTransport<reqwest::Client>, Fault> {
    let url = url.url("")?;
    let header = |(name, value): (&String, &Setting)| {
        let pair = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.get()?).ok());
        pair.ok_or_else(|| Fault::failed(format!("its header `{name}` is not valid"), ""))
    };
    let builder =
        jineng_net::client_for(&url).default_headers(server.headers.iter().map(header).collect::<Result<_, _>>()?);

    let client = builder.build().map_err(|error| Fault::failed(jineng_net::describe(error), ""))?;
    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    Ok(StreamableHttpClientTransport::with_client(
        client,
        config.max_sse_event_size(MAX_MESSAGE).max_json_response_size(MAX_MESSAGE),
    ))
}

fn root_cause(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    clip(&causes.last().map(ToString::to_string).unwrap_or_default(), 300).into_owned()
}

async fn explain(process: Option<&Process>, cause: String) -> String {
    match process {
        Some(process) => process.explain(cause).await,
        None => cause,
    }
}
