use std::io::IsTerminal;
use std::net::TcpListener;

use anyhow::Context;
use jineng_runtime::{Options, Runtime};
use serde_json::json;

use super::{Global, Outcome, answer};
use crate::cli::output::{self, GOOD};

/// Serve the dashboard, the HTTP API and MCP, and carry out schedules
#[derive(clap::Args)]
pub struct Serve {
    /// The address to listen on. Beyond this machine, put a proxy with TLS in front
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7411")]
    listen: String,
}

impl Serve {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let listener = TcpListener::bind(&self.listen)
            .with_context(|| format!("choose another address with `--listen`; {} cannot be used", self.listen))?;
        let mut address = listener.local_addr()?;
        if address.ip().is_unspecified() {
            address.set_ip([127, 0, 0, 1].into());
        }
        let runtime = Runtime::open(Options { watch: true, uploads: true, ..global.options() })?;
        let ((secret, is_new), service) = (runtime.owner_secret()?, runtime.start_service()?);
        // Output that is not a terminal is some log, which gets the token only when it is first made.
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
        jineng_server::http::serve(runtime, service, listener, &secret, ready)?;
        answer(true)
    }
}
