use jineng_runtime::{Caller, Identity, Options, Runtime};

use super::{Global, Outcome, answer};

/// Serve the skills to an agent over MCP, on standard input and output
///
/// Edits to skills take effect without a restart. `jineng connect CLIENT` registers it with a client.
#[derive(clap::Args)]
pub struct Mcp {
    /// Leave out of the catalog what this client loads by itself: claude-code, codex, cursor and others
    #[arg(long, value_name = "NAME")]
    client: Option<String>,
}

impl Mcp {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let runtime = Runtime::open(Options { watch: true, ..global.options() })?;
        let mut session = runtime.session(Caller::Model, Identity::default());
        if let Some(client) = &self.client {
            session = session.inside_client(client)?;
        }
        jineng_server::mcp::serve_stdio(session)?;
        answer(true)
    }
}
