use std::io::{self, BufRead, BufReader};
use std::time::Duration;

use jineng_execution::LoginDialog;
use jineng_text::counted;
use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output;

/// Log in to a remote MCP server that uses OAuth
#[derive(clap::Args)]
pub struct LoginCommand {
    /// Its name under `mcpServers`
    server: String,
    /// Only print the URL, and do not open a browser
    #[arg(long)]
    no_browser: bool,
    /// How long to wait for your approval
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

impl LoginCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let dialog = LoginDialog {
            show_url: &|url| self.show_url(url),
            warn: &output::aside,
            typed: Box::new(BufReader::new(io::stdin()).lines().map_while(Result::ok)),
            time_limit: Duration::from_secs(self.timeout.into()),
        };
        let tools = global.runtime_without_skills()?.executor.log_in(&self.server, dialog)?;
        let names = Vec::from_iter(tools.iter().map(|tool| &tool.name));
        let text = format!("Logged in to {}, which has {}\n", self.server, counted(tools.len(), "tool"));
        output::either(global.json, &json!({"server": self.server, "tools": names}), &text)?;
        exit_with(true)
    }

    fn show_url(&self, url: &str) {
        output::aside(&format!("To log in to {}, approve the request at:\n\n  {url}\n", self.server));
        if !self.no_browser && open::that_detached(url).is_err() {
            output::aside("No browser could be started, so open the URL yourself.");
        }
        output::aside(&format!(
            "If the browser is on another machine, its last page will fail to load. Paste that page's URL here.\n\
             Waiting up to {}.",
            counted(self.timeout as usize, "second")
        ));
    }
}

/// Delete the tokens that `login` stored for an MCP server
#[derive(clap::Args)]
pub struct LogoutCommand {
    /// Its name under `mcpServers`
    server: String,
}

impl LogoutCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let Self { server } = self;
        let changed = global.runtime_without_skills()?.executor.log_out(&server)?;
        let text = if changed { format!("Logged out of {server}\n") } else { format!("Not logged in to {server}\n") };
        output::either(global.json, &json!({"server": server, "changed": changed}), &text)?;
        exit_with(true)
    }
}
