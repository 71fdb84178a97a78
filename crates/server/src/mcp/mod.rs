//! The MCP server, for revisions 2025-11-25 and 2026-07-28: tools, prompts, and the skills extension.

mod calls;
mod handler;
mod page;
mod project;
mod prompts;
mod skills;

use std::io;
use std::time::Duration;

pub(crate) use calls::McpCaller;
pub(crate) use handler::McpHandler;
use jineng_execution::RunSession;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

pub use self::project::Reopen;
use crate::reload_log::log_reloads;

/// Serves one client on standard input and output, until its input ends. If the session has no project and the client
/// names a folder, `in_project` opens a session there, which replaces the first.
pub fn serve_stdio(session: RunSession, in_project: Reopen) -> io::Result<()> {
    // An idle thread keeps the memory that it has freed, so it is ended soon.
    let keep_alive = Duration::from_millis(500);
    let tokio = tokio::runtime::Builder::new_multi_thread().thread_keep_alive(keep_alive).enable_all().build()?;
    let snapshot = session.snapshot();
    tokio.spawn_blocking(move || snapshot.warm(None));
    tokio.spawn(log_reloads(session.changes()));
    let reopen = (!session.has_project()).then_some(in_project);
    let result = tokio.block_on(async {
        match McpHandler::over_stdio(session, reopen).serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    });
    // A blocked read of standard input would otherwise keep the process alive.
    tokio.shutdown_background();
    result
}
