use std::path::PathBuf;

use jineng_clients::{Connection, Launch};

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output;

/// Give your skills to Claude Code, Codex or another client
///
/// This adds jineng's MCP server to the client's config, and a hook that names the skills that fit each prompt.
/// The rest of the client's config stays as it is. It can be repeated, and `disconnect` undoes it.
#[derive(clap::Args)]
pub struct ConnectCommand {
    /// claude-code, codex, gemini, qwen, opencode, cursor, vscode, claude-desktop and others
    client: String,
    /// Add only the server, to this file instead of the client's own, such as a project's .mcp.json
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Add only the server, and remove the hook if it is there
    #[arg(long)]
    no_hook: bool,
}

/// Remove jineng's server and hook from a client's config
#[derive(clap::Args)]
pub struct DisconnectCommand {
    /// The client, as it was given to `connect`
    client: String,
    /// Remove the server from this file instead of the client's own
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConnectCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        // A client that is started from a desktop has no useful PATH, so it needs the program's full path. But a project's
        // file is shared between machines, so it gets the bare name.
        let program = if self.config.as_ref().is_some_and(|file| file.is_relative()) {
            "jineng".into()
        } else {
            std::env::current_exe()?
        };
        let launch = Launch { program: &program, options: &global.options(), with_hook: !self.no_hook };
        let done = jineng_clients::connect(&global.runtime()?.executor, &self.client, self.config.as_deref(), launch)?;
        output::either(global.json, &done, &present(&done, "Registered jineng in", "Added its hook to"))?;
        exit_with(true)
    }
}

impl DisconnectCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let done = jineng_clients::disconnect(
            &global.runtime_without_skills()?.library,
            &self.client,
            self.config.as_deref(),
        )?;
        let text = match done.changed {
            true => present(&done, "Removed jineng from", "Removed its hook from"),
            false => format!("jineng is not in {}, so nothing was changed.\n", output::relative(&done.path)),
        };
        output::either(global.json, &done, &text)?;
        exit_with(true)
    }
}

fn present(done: &Connection, of_server: &str, of_hook: &str) -> String {
    let mut text = format!("{of_server} {}.\n", output::relative(&done.path));
    text.extend(done.hook.as_ref().map(|file| format!("{of_hook} {}.\n", output::relative(file.as_ref()))));
    text.extend(done.notes.iter().map(|note| format!("\n{note}\n")));
    text
}
