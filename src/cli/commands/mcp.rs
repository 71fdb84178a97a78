use std::sync::Arc;
use std::thread;
use std::time::Duration;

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
        keep_returning_free_memory();
        let in_project = move |folder| self.open(LibraryOptions { project: Some(folder), ..options.clone() });
        jineng_server::mcp::serve_stdio(session, Arc::new(in_project))?;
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

/// The allocator returns free memory to the system only while it is being called, and a client's server is mostly idle.
/// Each thread has to release its own pages.
fn keep_returning_free_memory() {
    mimalloc::collect(true);
    // If the thread cannot be started, the server only holds more memory.
    let _ = thread::Builder::new().spawn(|| {
        for seconds in [1, 2].into_iter().chain(std::iter::repeat(10)) {
            thread::sleep(Duration::from_secs(seconds));
            rayon::broadcast(|_| mimalloc::collect(true));
        }
    });
}
