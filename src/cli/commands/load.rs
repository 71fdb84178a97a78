use jineng_skill::join_arguments;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::{Global, Role};
use crate::cli::output;

/// Print a skill's instructions, as a model receives them
///
/// The placeholders are filled in, and the skill's files are listed. Nothing is run.
#[derive(clap::Args)]
pub struct LoadCommand {
    /// The skill. Case is ignored, and `_`, `-` and space are alike
    name: String,
    /// What fills $ARGUMENTS. Put `--` before any that starts with a hyphen
    #[arg(value_name = "ARG", allow_negative_numbers = true)]
    arguments: Vec<String>,
    /// The most tokens of instructions [default: 20000]
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
    /// What fills ${SESSION_ID} [default: a new UUID]
    #[arg(long, value_name = "ID")]
    session_id: Option<String>,
    /// What fills ${AGENT_ID} [default: jineng]
    #[arg(long, value_name = "ID")]
    agent_id: Option<String>,
    /// What fills ${USER_ID} [default: the login name]
    #[arg(long, value_name = "ID")]
    user_id: Option<String>,
    /// See the skills as a user or as a model does
    #[arg(long = "as", value_name = "WHO", default_value = "user")]
    role: Role,
}

impl LoadCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let mut session = global.session(self.role)?;
        session.identity.update(self.session_id, self.agent_id, self.user_id);
        let loaded = session.load_and_count(&self.name, &join_arguments(&self.arguments), self.budget)?;
        if global.json { output::json(&loaded) } else { output::raw(loaded.content + "\n") }?;
        exit_with(true)
    }
}
