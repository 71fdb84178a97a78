use jineng_core::{Error, LibraryOptions};
use jineng_execution::RunSession;
use jineng_library::Caller;
use jineng_runtime::Runtime;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;

/// Serve the skills over MCP, on standard input and output
///
/// Edits to skills take effect without a restart. `jineng connect CLIENT` registers it with a client.
#[derive(clap::Args)]
pub struct McpCommand {
    /// Leave out of the catalog what this client loads by itself: claude-code, codex, cursor and others
    #[arg(long, value_name = "NAME")]
    client: Option<String>,
}

impl McpCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let options = LibraryOptions { watch: true, ..global.options() };
        let session = self.open(options.clone())?;
        let in_project = move |folder| self.open(LibraryOptions { project: Some(folder), ..options.clone() });
        jineng_server::mcp::serve_stdio(session, in_project)?;
        exit_with(true)
    }

    fn open(&self, options: LibraryOptions) -> Result<RunSession, Error> {
        let mut session = RunSession::new(&Runtime::open(options)?.executor, Caller::Model);
        if let Some(client) = &self.client {
            session.set_client(client)?;
        }
        Ok(session)
    }
}
