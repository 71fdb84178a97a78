use jineng_runtime::{Caller, Error, Identity, Options, Runtime, Session};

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
        let options = Options { watch: true, ..global.options() };
        let session = self.open(options.clone())?;
        let in_project = move |folder| self.open(Options { project: Some(folder), ..options.clone() });
        jineng_server::mcp::serve_stdio(session, in_project)?;
        answer(true)
    }

    fn open(&self, options: Options) -> Result<Session, Error> {
        let session = Runtime::open(options)?.session(Caller::Model, Identity::default());
        self.client.iter().try_fold(session, |session, client| session.inside_client(client))
    }
}
