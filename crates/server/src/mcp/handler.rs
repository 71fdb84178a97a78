//! Answers each kind of MCP request.

use std::sync::{Arc, PoisonError, RwLock};

use jineng_execution::RunSession;
use jineng_execution::model_tools::{self, TOOL_INSTRUCTIONS, ToolDefinition};
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio_util::sync::CancellationToken;

use super::calls::{McpCaller, WaitingCalls};
use super::{page, project, prompts, skills};
use crate::reload_log::log_reloads;

type Context = RequestContext<RoleServer>;
type Paging = Option<PaginatedRequestParams>;

#[derive(Clone)]
pub(crate) struct McpHandler {
    /// The one conversation on standard input. Over HTTP, each request brings its own session, and this one is used only
    /// to follow reloads.
    session: Arc<RwLock<RunSession>>,
    /// This is set if the server was not started in a project.
    reopen: Option<project::Reopen>,
    calls: WaitingCalls,
    is_http: bool,
    /// Ends the subscriptions, which would otherwise keep a stopping server waiting.
    stopping: CancellationToken,
}

impl McpHandler {
    pub(super) fn over_stdio(session: RunSession, reopen: Option<project::Reopen>) -> Self {
        Self { reopen, is_http: false, ..Self::over_http(session, CancellationToken::new()) }
    }

    pub fn over_http(session: RunSession, stopping: CancellationToken) -> Self {
        Self { session: Arc::new(session.into()), reopen: None, calls: Default::default(), is_http: true, stopping }
    }

    fn session(&self) -> RunSession {
        self.session.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn caller(&self, context: &Context) -> Result<McpCaller, ErrorData> {
        if !self.is_http {
            return Ok(McpCaller { session: self.session(), may_grant: true, heavy_slots: None });
        }
        let attached = context
            .extensions
            .get::<axum::http::request::Parts>()
            .and_then(|parts| parts.extensions.get::<McpCaller>());
        attached.cloned().ok_or_else(|| ErrorData::internal_error("the request has no token", None))
    }

    /// Does `work` on a blocking thread, because operations read files and rank skills.
    async fn work<T: Send + 'static>(
        &self,
        context: &Context,
        work: impl FnOnce(&RunSession) -> Result<T, ErrorData> + Send + 'static,
    ) -> Result<T, ErrorData> {
        let session = self.caller(context)?.session;
        let outcome = tokio::task::spawn_blocking(move || work(&session)).await;
        outcome.map_err(|error| ErrorData::internal_error(error.to_string(), None))?
    }
}

impl ServerHandler for McpHandler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .enable_skills_with_directory_read()
            .build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("jineng", env!("CARGO_PKG_VERSION")))
            .with_instructions(TOOL_INSTRUCTIONS)
    }

    async fn list_tools(&self, _: Paging, context: Context) -> Result<ListToolsResult, ErrorData> {
        let tool = |tool: ToolDefinition| {
            let annotations = ToolAnnotations::new().read_only(tool.read_only).open_world(!tool.read_only);
            let mut listed = Tool::new(tool.name, tool.description, tool.schema).with_annotations(annotations);
            // Without this, Claude Code shows its model only the tool's name.
            let always = JsonObject::from_iter([("anthropic/alwaysLoad".into(), true.into())]);
            listed.meta = tool.always_show.then(|| always.into());
            listed
        };
        let tools = self.work(&context, |session| Ok(model_tools::definitions(session))).await?;
        Ok(ListToolsResult::with_all_items(tools.into_iter().map(tool).collect()))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        self.calls.call(self.caller(&context)?, request, context).await
    }

    async fn list_prompts(&self, paging: Paging, context: Context) -> Result<ListPromptsResult, ErrorData> {
        self.work(&context, |session| Ok(prompts::list(session, page::cursor(paging)))).await
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        self.work(&context, move |session| prompts::get(session, &request).map(Into::into)).await
    }

    async fn list_skills(&self, paging: Paging, context: Context) -> Result<ListSkillsResult, ErrorData> {
        self.work(&context, |session| Ok(skills::list(&session.standard_library(), page::cursor(paging)))).await
    }

    async fn get_skill(&self, request: GetSkillRequestParams, context: Context) -> Result<GetSkillResult, ErrorData> {
        self.work(&context, move |session| skills::get(&session.standard_library(), &request.uri)).await
    }

    async fn list_resources(&self, paging: Paging, context: Context) -> Result<ListResourcesResult, ErrorData> {
        self.work(&context, |session| Ok(skills::list_resources(&session.standard_library(), page::cursor(paging))))
            .await
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        self.work(&context, move |session| skills::read(&session.standard_library(), &request.uri).map(Into::into))
            .await
    }

    async fn read_resource_directory(
        &self,
        request: ReadResourceDirectoryRequestParams,
        context: Context,
    ) -> Result<ReadResourceDirectoryResult, ErrorData> {
        self.work(&context, move |session| {
            skills::read_directory(&session.standard_library(), &request.uri, request.cursor)
        })
        .await
    }

    /// In revision 2025-11-25, changes are announced on the session.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if self.is_http {
            return;
        }
        let server = self.clone();
        let peer = context.peer;
        let mut changes = self.session().changes();
        tokio::spawn(async move {
            if let Some(reopen) = server.reopen
                && let Some(session) = project::session_in(&peer, reopen).await
            {
                changes = session.changes();
                changes.mark_changed();
                tokio::spawn(log_reloads(session.changes()));
                *server.session.write().unwrap_or_else(PoisonError::into_inner) = session;
            }
            while changes.changed().await.is_ok() && peer.notify_tool_list_changed().await.is_ok() {
                let _ = tokio::join!(peer.notify_prompt_list_changed(), peer.notify_resource_list_changed());
            }
        });
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    /// In revision 2026-07-28, changes are announced to each client that subscribes.
    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.session().changes();
        let sink = subscription.sink();
        loop {
            tokio::select! {
                () = subscription.cancelled() => return Ok(()),
                () = self.stopping.cancelled() => return Ok(()),
                _ = changes.changed() => {
                    // The sink refuses the kinds that the client did not ask for.
                    let _ = tokio::join!(
                        sink.notify_tool_list_changed(),
                        sink.notify_prompt_list_changed(),
                        sink.notify_resource_list_changed(),
                    );
                }
            }
        }
    }
}
