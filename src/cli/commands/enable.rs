use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output;

#[derive(clap::Args)]
pub struct EnableCommand {
    /// The skills, or patterns such as 'gws-*'
    #[arg(required_unless_present = "groups", value_name = "NAME")]
    names: Vec<String>,
    /// A group of built-in skills: finance, markets, crypto, devices, or built-in for all. Repeatable
    #[arg(long = "group", value_name = "GROUP")]
    groups: Vec<String>,
}

impl EnableCommand {
    pub(super) fn run(self, global: &Global, enabled: bool) -> CommandResult {
        let library = &global.runtime_with_uploads()?.library;
        let mut names = library.expand_names(&self.names)?;
        for group in &self.groups {
            names.extend(jineng_authoring::built_in_group(library, group)?);
        }
        let names = jineng_authoring::set_enabled(library, &names, enabled)?;
        let done = if enabled { "enabled" } else { "disabled" };
        match global.json {
            true => output::json(&json!({done: names}))?,
            false => output::raw(names.iter().map(|name| format!("`{name}` is {done}\n")).collect::<String>())?,
        }
        exit_with(true)
    }
}
