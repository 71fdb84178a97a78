//! Every route. The ordinary ones are declared in the modules below and in `chat`, and the special ones here.

mod activity;
mod admin;
mod for_dashboard;
mod skills;
mod tools;

use std::sync::Arc;

use axum::extract::{Request, State, WebSocketUpgrade};
use axum::http::{Method, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{any, get};
use axum::{Extension, Router};
use jineng_execution::RunSession;
use jineng_hosting::{TokenScope, Visitor};
use jineng_library::Caller;
use jineng_text::ErrorCode;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;

use super::api::{Api, Route};
use super::app::App;
use super::guard::Authenticated;
use super::payload::MAX_JSON;
use super::problem::Problem;
use super::{chat, dashboard, events, middleware};
use crate::mcp::{McpCaller, McpHandler};

pub(super) fn router(app: &Arc<App>) -> Router {
    let mut api = Api::new();
    skills::add(&mut api);
    activity::add(&mut api);
    admin::add(&mut api);
    tools::add(&mut api);
    chat::add(&mut api);
    for_dashboard::add(&mut api);
    let read = |path, summary| Route::new(Method::GET, path, TokenScope::Read, summary);
    api.mount(&read("/healthz", "Whether the server is up"), get(async || "ok\n"))["security"] = json!([]);
    api.mount(&read("/metrics", "Prometheus metrics; not for an agent's token"), get(scrape));
    api.mount(&read("/v1/events", "A WebSocket of JSON events, whose `type` is `reload` or `run`"), get(listen));
    api.mount(
        &Route::new(Method::POST, "/mcp", TokenScope::Read, "MCP over streamable HTTP, with no sessions"),
        mcp(app),
    );
    let openapi = api.openapi().to_string();
    let unknown = async || {
        Problem::new(StatusCode::NOT_FOUND, ErrorCode::UnknownRoute, "there is no such route", "see /openapi.json")
    };
    let wrong_method = async || {
        Problem::new(
            StatusCode::METHOD_NOT_ALLOWED,
            ErrorCode::WrongMethod,
            "the route has no such method",
            "the Allow header names those that it has; see /openapi.json",
        )
    };
    (api.router.merge(dashboard::routes()))
        .route("/openapi.json", get(async move || ([(header::CONTENT_TYPE, "application/json")], openapi)))
        .fallback(unknown)
        .method_not_allowed_fallback(wrong_method)
        .layer(axum::middleware::from_fn_with_state(app.clone(), middleware::wrap))
        .with_state(app.clone())
}

async fn scrape(State(app): State<Arc<App>>, Extension(caller): Extension<Authenticated>) -> impl IntoResponse {
    match caller.principal.token.agent {
        Some(_) => Err(Problem::new(
            StatusCode::FORBIDDEN,
            ErrorCode::ScopeTooLow,
            "metrics are about the whole server",
            "use a token with no agent",
        )),
        None => Ok((
            [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
            app.metrics.text(&app.hosting.library().snapshot()),
        )),
    }
}

async fn listen(
    State(app): State<Arc<App>>,
    Extension(caller): Extension<Authenticated>,
    upgrade: WebSocketUpgrade,
) -> impl IntoResponse {
    upgrade
        .max_message_size(4_096)
        .read_buffer_size(4_096)
        .on_upgrade(|socket| events::stream(socket, app, caller.secret))
}

/// Returns the route of MCP. It keeps no MCP sessions, so any replica can answer any request.
fn mcp(app: &Arc<App>) -> axum::routing::MethodRouter<Arc<App>> {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_JSON);
    // The guard has already checked the Host and Origin headers.
    let config =
        config.disable_allowed_hosts().disable_allowed_origins().with_cancellation_token(app.cancel.child_token());
    let server = McpHandler::over_http(RunSession::new(&app.hosting.executor, Caller::Model), app.stopping.clone());
    let service =
        StreamableHttpService::new(move || Ok(server.clone()), Arc::new(NeverSessionManager::default()), config);
    any(
        async move |State(app): State<Arc<App>>,
                    Extension(Authenticated { principal, .. }): Extension<Authenticated>,
                    mut request: Request| {
            let session = Visitor::new(&app.hosting, &principal, Caller::Model)?.session;
            let may_grant = principal.token.scope == TokenScope::Admin;
            request.extensions_mut().insert(McpCaller {
                session,
                may_grant,
                heavy_slots: Some(app.heavy_slots.clone()),
            });
            Ok::<_, Problem>(service.handle(request).await)
        },
    )
}
