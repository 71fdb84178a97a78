use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output;

#[derive(clap::Args)]
pub struct EnableCommand {
    /// The skills
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
}

impl EnableCommand {
    pub(super) fn run(self, global: &Global, enabled: bool) -> CommandResult {
        let names = jineng_authoring::set_enabled(&global.runtime_with_uploads()?.library, &self.names, enabled)?;
        let done = if enabled { "enabled" } else { "disabled" };
        match global.json {
            true => output::json(&json!({done: names}))?,
            false => output::raw(names.iter().map(|name| format!("`{name}` is {done}\n")).collect::<String>())?,
        }
        exit_with(true)
    }
}
