use std::process::ExitCode;
use std::sync::Arc;

use jineng_execution::{ActOptions, describe_script_result};

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output;
use crate::cli::run_options::{self, RunFlags};

/// Run a skill's Python, shell or Node script in the sandbox
///
/// This needs the `exec` permission. The script sees the skill, a scratch folder and its interpreter. With `fs.read` or
/// `fs.write` it also sees the workspace, and with `network` or `network:HOST` it can use the network. Files that it writes
/// outside the workspace are kept, and named when it ends. The exit code is the script's.
#[derive(clap::Args)]
pub struct ExecCommand {
    /// The skill
    name: String,
    /// The script's path in the skill, or a Python module such as scripts.pack
    script: String,
    /// The script's own arguments. Put `--` before any that starts with a dash
    #[arg(value_name = "ARG")]
    arguments: Vec<String>,
    /// Give it no network, whatever was granted
    #[arg(long)]
    offline: bool,
    /// Run it in an empty folder, even if it appears to need the workspace
    #[arg(long)]
    no_workspace: bool,
    #[command(flatten)]
    flags: RunFlags,
}

impl ExecCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let mut session = global.session(self.flags.role)?;
        session.control = self.flags.control()?;
        // This shows an installation that the user agrees to. The script itself reports nothing, since its output is shown.
        if !global.json {
            session.control.progress = Some(Arc::new(|text| output::aside(&format!("{0}{text}{0:#}", output::FAINT))));
        }
        let options = ActOptions {
            attached: !global.json,
            offline: self.offline,
            without_workspace: self.no_workspace,
            ..self.flags.options()
        };
        let outcome = run_options::outcome(session.exec(&self.name, &self.script, &self.arguments, options))?;
        if global.json {
            output::json(&outcome)?;
        } else {
            describe_script_result(&outcome.output, "").iter().for_each(|remark| output::aside(remark));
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
                exit_with(outcome.ok)
            }
        }
    }
}
