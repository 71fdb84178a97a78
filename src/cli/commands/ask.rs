use crate::cli::agent_options::AgentFlags;
use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;

/// Have a model answer one request with the skills
#[derive(clap::Args)]
pub struct AskCommand {
    /// The request, or /SKILL and its arguments
    #[arg(required = true)]
    text: Vec<String>,
    #[command(flatten)]
    flags: AgentFlags,
}

impl AskCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let mut setup = self.flags.set_up(global, false)?;
        setup.turn(&mut setup.new_conversation()?, &self.text.join(" "), global.json)?;
        exit_with(true)
    }
}
