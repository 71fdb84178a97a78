//! The MCP server, for revisions 2025-11-25 and 2026-07-28: tools, prompts, and the skills extension.

mod calls;
mod page;
mod project;
mod prompts;
mod skills;

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use jineng_runtime::toolbox;
use jineng_runtime::{Diagnostic, Error, Runtime, Session};
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio_util::sync::CancellationToken;

type Context = RequestContext<RoleServer>;
type Paging = Option<PaginatedRequestParams>;

/// Serves one client on standard input and output, until its input ends. If the session has no project and the client
/// names a folder, `in_project` opens the session that takes its place.
pub fn serve_stdio(
    session: Session,
    in_project: impl Fn(PathBuf) -> Result<Session, Error> + Send + Sync + 'static,
) -> io::Result<()> {
    let executor = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let snapshot = session.runtime().snapshot();
    executor.spawn_blocking(move || snapshot.warm(None));
    executor.spawn(log_reloads(session.runtime().clone()));
    let reopen = (!session.runtime().has_project()).then(|| Arc::new(in_project) as project::Reopen);
    let outcome = executor.block_on(async {
        let server = Server {
            session: Arc::new(session.into()),
            reopen,
            calls: Default::default(),
            is_http: false,
            stopping: Default::default(),
        };
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    });
    // A blocked read of standard input would otherwise keep the process alive.
    executor.shutdown_background();
    outcome
}

/// Reports each skipped skill at the start, and each new diagnostic after that.
pub(crate) async fn log_reloads(runtime: Runtime) {
    let (mut changes, mut known) = (runtime.changes(), None::<HashSet<String>>);
    // The log ends with the runtime, and must not keep it alive.
    drop(runtime);
    loop {
        let snapshot = changes.borrow_and_update().clone();
        let is_news =
            |found: &&Diagnostic| known.as_ref().map_or(found.is_error(), |known| !known.contains(&found.to_string()));
        snapshot.diagnostics().iter().filter(is_news).for_each(|found| tracing::warn!("{found}"));
        tracing::info!("skills served: {}; `jineng list` shows them and any warnings", snapshot.active().len());
        known = Some(snapshot.diagnostics().iter().map(ToString::to_string).collect());
        if changes.changed().await.is_err() {
            return;
        }
    }
}

#[derive(Clone)]
pub(crate) struct Server {
    /// On standard input there is one conversation. Over HTTP each request brings its own.
    session: Arc<RwLock<Session>>,
    /// It is there if the server was not started in a project.
    reopen: Option<project::Reopen>,
    calls: calls::Calls,
    is_http: bool,
    /// Ends the subscriptions, which would keep a stopping server waiting.
    stopping: CancellationToken,
}

/// What the HTTP guard attaches to a request.
#[derive(Clone)]
pub(crate) struct Visitor {
    pub session: Session,
    pub may_grant: bool,
    /// The places for runs and shell commands, which the API shares.
    pub heavy: Option<Arc<tokio::sync::Semaphore>>,
}

impl Server {
    pub fn over_http(runtime: &Runtime, stopping: CancellationToken) -> Self {
        Self {
            session: Arc::new(runtime.session(jineng_runtime::Caller::Model, Default::default()).into()),
            reopen: None,
            calls: Default::default(),
            is_http: true,
            stopping,
        }
    }

    fn session(&self) -> Session {
        self.session.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn visitor(&self, context: &Context) -> Result<Visitor, ErrorData> {
        if !self.is_http {
            return Ok(Visitor { session: self.session(), may_grant: true, heavy: None });
        }
        let attached =
            context.extensions.get::<axum::http::request::Parts>().and_then(|parts| parts.extensions.get::<Visitor>());
        attached.cloned().ok_or_else(|| ErrorData::internal_error("the request has no token", None))
    }

    /// Operations read files and rank, so they run off the threads that serve the protocol.
    async fn work<T: Send + 'static>(
        &self,
        context: &Context,
        work: impl FnOnce(&Session) -> Result<T, ErrorData> + Send + 'static,
    ) -> Result<T, ErrorData> {
        let session = self.visitor(context)?.session;
        let outcome = tokio::task::spawn_blocking(move || work(&session)).await;
        outcome.map_err(|error| ErrorData::internal_error(error.to_string(), None))?
    }
}

impl ServerHandler for Server {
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
            .with_instructions(toolbox::INSTRUCTIONS)
    }

    async fn list_tools(&self, _: Paging, context: Context) -> Result<ListToolsResult, ErrorData> {
        let tool = |tool: toolbox::Definition| {
            let annotations = ToolAnnotations::new().read_only(tool.read_only).open_world(!tool.read_only);
            let mut listed = Tool::new(tool.name, tool.description, tool.schema).with_annotations(annotations);
            // Without this, Claude Code shows its model only the tool's name.
            let always = JsonObject::from_iter([("anthropic/alwaysLoad".into(), true.into())]);
            listed.meta = tool.comes_first.then(|| always.into());
            listed
        };
        let tools = self.work(&context, |session| Ok(toolbox::definitions(session))).await?;
        Ok(ListToolsResult::with_all_items(tools.into_iter().map(tool).collect()))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        self.calls.call(self.visitor(&context)?, request, context).await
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
        self.work(&context, |session| Ok(skills::list(&session.shelf(), page::cursor(paging)))).await
    }

    async fn get_skill(&self, request: GetSkillRequestParams, context: Context) -> Result<GetSkillResult, ErrorData> {
        self.work(&context, move |session| skills::get(&session.shelf(), &request.uri)).await
    }

    async fn list_resources(&self, paging: Paging, context: Context) -> Result<ListResourcesResult, ErrorData> {
        self.work(&context, |session| Ok(skills::list_resources(&session.shelf(), page::cursor(paging)))).await
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        self.work(&context, move |session| skills::read(&session.shelf(), &request.uri).map(Into::into)).await
    }

    async fn read_resource_directory(
        &self,
        request: ReadResourceDirectoryRequestParams,
        context: Context,
    ) -> Result<ReadResourceDirectoryResult, ErrorData> {
        self.work(&context, move |session| skills::read_directory(&session.shelf(), &request.uri, request.cursor)).await
    }

    /// Revision 2025-11-25: changes are announced on the session.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if self.is_http {
            return;
        }
        let (server, peer, mut changes) = (self.clone(), context.peer, self.session().runtime().changes());
        tokio::spawn(async move {
            if let Some(reopen) = server.reopen
                && let Some(session) = project::session_in(&peer, reopen).await
            {
                changes = session.runtime().changes();
                changes.mark_changed();
                tokio::spawn(log_reloads(session.runtime().clone()));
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

    /// Revision 2026-07-28: changes are announced to whoever listens.
    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let (mut changes, sink) = (self.session().runtime().changes(), subscription.sink());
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
