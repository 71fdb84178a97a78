use std::io::IsTerminal;
use std::net::TcpListener;

use anyhow::Context;
use jineng_core::LibraryOptions;
use jineng_hosting::{OwnerSecret, Service};
use jineng_runtime::Runtime;
use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output::{self, GOOD};

/// Serve the dashboard, the HTTP API and MCP, and run schedules
#[derive(clap::Args)]
pub struct ServeCommand {
    /// The address to listen on. Beyond this machine, put a proxy with TLS in front
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7411")]
    listen: String,
}

impl ServeCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let listener = TcpListener::bind(&self.listen)
            .with_context(|| format!("choose another address with `--listen`; {} cannot be used", self.listen))?;
        let mut address = listener.local_addr()?;
        if address.ip().is_unspecified() {
            address.set_ip([127, 0, 0, 1].into());
        }
        let runtime = Runtime::open_with_uploads(LibraryOptions { watch: true, ..global.options() })?;
        let OwnerSecret { secret, is_new } = OwnerSecret::read_or_create(&runtime.library.paths().home)?;
        let service = Service::start(&runtime.hosting)?;
        // Output that is not a terminal is probably a log, so it gets the token only when the token has just been created.
        let is_shown = is_new || std::io::stdout().is_terminal() && std::env::var_os("JINENG_TOKEN").is_none();
        let link = format!("http://{address}/{}", if is_shown { format!("?token={secret}") } else { String::new() });
        let advice = if is_shown { "" } else { "  (sign in with $JINENG_TOKEN, or else $JINENG_HOME/admin-token)" };
        let ready = || {
            drop(if global.json {
                output::json(&json!({"url": link}))
            } else {
                output::styled(&format!("{GOOD}Dashboard{GOOD:#}: {link}{advice}\n"))
            })
        };
        jineng_server::http::serve(runtime.hosting, service, listener, &secret, &ready)?;
        exit_with(true)
    }
}
