use std::process::ExitCode;

use jineng_runtime::{RunOptions, Task};
use serde_json::json;

use super::{Global, Outcome, answer};
use crate::cli::acting::{self, Terms};
use crate::cli::output;

/// Run one of a skill's Python, shell or Node scripts in the OS sandbox
///
/// It needs `exec`. It sees the skill, a scratch folder and its interpreter; `fs.read` or `fs.write` add the
/// workspace, and `network` the network. The exit code is the script's.
#[derive(clap::Args)]
pub struct Exec {
    /// The skill
    name: String,
    /// The script's path in the skill
    script: String,
    /// The script's own arguments. Put `--` before any that starts with a dash
    #[arg(value_name = "ARG")]
    arguments: Vec<String>,
    /// Give it no network, whatever was granted
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    terms: Terms,
}

impl Exec {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let task = Task::Exec(json!({"script": self.script, "args": self.arguments, "offline": self.offline}));
        let options = RunOptions { attached: !global.json, ..self.terms.options() };
        let outcome = acting::outcome(self.terms.session(global)?.act(&self.name, task, options))?;
        if global.json {
            output::json(&outcome)?;
        }
        match &outcome.error {
            Some(fault) if fault.error_code() == jineng_text::ErrorCode::ExitCode => {
                if !global.json && !fault.hint.is_empty() {
                    output::aside(&format!("{0}note{0:#}: {fault}", output::FAINT));
                }
                Ok(ExitCode::from(
                    outcome.output["exit_code"].as_u64().and_then(|code| u8::try_from(code).ok()).unwrap_or(1),
                ))
            }
            failure => {
                failure.iter().filter(|_| !global.json).for_each(output::fault);
                answer(outcome.ok)
            }
        }
    }
}
