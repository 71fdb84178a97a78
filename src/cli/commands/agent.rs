use jineng_hosting::Agent;
use jineng_text::one_line;
use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output::{self, NAME, WARNING};

/// Name sets of skills, for a token or a chat over HTTP
#[derive(clap::Subcommand)]
pub enum AgentCommand {
    /// Create or replace an agent
    Set {
        /// Its name
        name: String,
        /// Its skills
        #[arg(id = "members", value_name = "SKILL")]
        skills: Vec<String>,
        /// What the model is told in a chat with it. Given with no skills, it changes only this
        #[arg(long, value_name = "TEXT")]
        instructions: Option<String>,
    },
    /// Show the agents
    List,
    /// Delete an agent and its tokens
    Remove {
        /// Its name
        name: String,
    },
}

impl AgentCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let runtime = global.runtime_with_uploads()?;
        let agents = &runtime.hosting.agents;
        let (value, text) = match self {
            Self::Set { name, skills, instructions } => {
                for skill in skills.iter().filter(|skill| runtime.library.snapshot().get(skill).is_none()) {
                    output::aside(&format!("{WARNING}warning{WARNING:#}: no skill is named `{}` yet", one_line(skill)));
                }
                let skills = Some(skills).filter(|skills| !skills.is_empty() || instructions.is_none());
                let agent = agents.set(&name, skills, instructions)?;
                (json!(agent), line(&agent))
            }
            Self::List => (json!({"agents": agents.list()}), agents.list().iter().map(line).collect()),
            Self::Remove { name } => {
                agents.remove(&name)?;
                (json!({"removed": name}), format!("Removed {name}\n"))
            }
        };
        output::either(global.json, &value, &text)?;
        exit_with(true)
    }
}

fn line(agent: &Agent) -> String {
    let told = if agent.instructions.is_empty() {
        String::new()
    } else {
        format!("    {}\n", output::fit(&one_line(&agent.instructions), 4))
    };
    format!("{NAME}{}{NAME:#}  {}\n{told}", agent.name, one_line(&agent.skills.join(", ")))
}
