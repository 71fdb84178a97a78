use jineng_runtime::join_arguments;

use super::{Global, Outcome, answer};
use crate::cli::{Role, output};

/// Print a skill's instructions with its placeholders filled, and the list of its files
#[derive(clap::Args)]
pub struct Load {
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
    /// Whose view to take
    #[arg(long = "as", value_name = "WHO", default_value = "user")]
    role: Role,
}

impl Load {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let mut session = global.session(self.role)?;
        let identity = &mut session.identity;
        identity.session_id = self.session_id.or(identity.session_id.take());
        identity.agent_id = self.agent_id.or(identity.agent_id.take());
        identity.user_id = self.user_id.or(identity.user_id.take());
        let loaded = session.load_and_count(&self.name, &join_arguments(&self.arguments), self.budget)?;
        if global.json { output::json(&loaded) } else { output::raw(loaded.content + "\n") }?;
        answer(true)
    }
}
