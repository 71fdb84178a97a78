use serde_json::json;

use super::{Global, Outcome, answer};
use crate::cli::{Role, output};

#[derive(clap::Args)]
pub struct Names {
    /// The skills
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
}

impl Names {
    pub(super) fn run(self, global: &Global, enabled: bool) -> Outcome {
        let names = global.session_with_uploads(Role::User)?.set_enabled(&self.names, enabled)?;
        let done = if enabled { "enabled" } else { "disabled" };
        match global.json {
            true => output::json(&json!({done: names}))?,
            false => output::raw(names.iter().map(|name| format!("`{name}` is {done}\n")).collect::<String>())?,
        }
        answer(true)
    }
}
