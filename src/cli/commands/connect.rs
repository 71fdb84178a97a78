use std::path::PathBuf;

use serde_json::json;

use super::{Global, Outcome, answer};
use crate::cli::output;

/// Register `jineng mcp` with a client, keeping the rest of its config
#[derive(clap::Args)]
pub struct Connect {
    /// claude-code, codex, cursor, gemini and others
    client: String,
    /// Write this file instead of the client's own, such as a project's .mcp.json
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Connect {
    pub(super) fn run(self, global: &Global) -> Outcome {
        // A client started from a desktop has no useful PATH; a project's file is shared between machines.
        let program = if self.config.as_ref().is_some_and(|file| file.is_relative()) {
            "jineng".into()
        } else {
            std::env::current_exe()?
        };
        let path = global.runtime_without_skills()?.connect(
            &self.client,
            self.config.as_deref(),
            &program,
            &global.options(),
        )?;
        match global.json {
            true => output::json(&json!({"path": path.to_string_lossy()}))?,
            false => output::raw(format!(
                "Registered jineng in {}. Restart {} to use it.\n",
                output::relative(&path),
                self.client
            ))?,
        }
        answer(true)
    }
}
