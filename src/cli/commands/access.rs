use jineng_runtime::Access;
use jineng_text::one_line;
use serde_json::json;

use super::{Global, Outcome, answer};
use crate::cli::Role;
use crate::cli::output::{self, FAINT, NAME, WARNING};

#[derive(clap::Subcommand)]
pub enum Token {
    /// Issue a token, and print it this once
    Add {
        /// A name to know it by
        name: String,
        /// What it may do
        #[arg(long, default_value = "read")]
        scope: Scope,
        /// Hold it to this agent's skills
        #[arg(long)]
        agent: Option<String>,
    },
    /// Show the tokens
    List,
    /// End a token
    Revoke {
        /// Its name
        name: String,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Scope {
    /// Find, load and read skills
    Read,
    /// Also run them, within their grants
    Run,
    /// Also upload, grant, schedule and issue tokens
    Admin,
}

#[derive(clap::Subcommand)]
pub enum Agent {
    /// Create or replace an agent
    Set {
        /// Its name
        name: String,
        /// Its skills
        #[arg(id = "members", value_name = "SKILL")]
        skills: Vec<String>,
    },
    /// Show the agents
    List,
    /// Delete an agent and its tokens
    Remove {
        /// Its name
        name: String,
    },
}

impl Token {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let runtime = global.session_with_uploads(Role::User)?.runtime().clone();
        let (value, text) = match self {
            Self::Add { name, scope, agent } => {
                let (token, secret) = runtime.add_token(
                    &name,
                    [Access::Read, Access::Run, Access::Admin][scope as usize],
                    agent.as_deref(),
                )?;
                let mut value = json!(token);
                value["token"] = secret.as_str().into();
                (value, format!("{secret}\n"))
            }
            Self::List => {
                let tokens = runtime.tokens()?;
                let line = |token: &jineng_runtime::Token| {
                    let scope = format!("{:?}", token.scope).to_lowercase();
                    format!(
                        "{NAME}{}{NAME:#}  {scope}  {}  {FAINT}{:.0}{FAINT:#}\n",
                        token.name,
                        token.agent.as_deref().unwrap_or("all skills"),
                        token.created_at
                    )
                };
                (json!({"tokens": tokens}), tokens.iter().map(line).collect())
            }
            Self::Revoke { name } => {
                runtime.revoke_token(&name).map(|()| (json!({"revoked": name}), format!("Revoked {name}\n")))?
            }
        };
        output::either(global.json, &value, &text)?;
        answer(true)
    }
}

impl Agent {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let runtime = global.session_with_uploads(Role::User)?.runtime().clone();
        let line = |agent: &jineng_runtime::Agent| {
            format!("{NAME}{}{NAME:#}  {}\n", agent.name, one_line(&agent.skills.join(", ")))
        };
        let (value, text) = match self {
            Self::Set { name, skills } => {
                for skill in skills.iter().filter(|skill| runtime.snapshot().get(skill).is_none()) {
                    output::aside(&format!("{WARNING}warning{WARNING:#}: no skill is named `{}` yet", one_line(skill)));
                }
                runtime.set_agent(&name, skills).map(|agent| (json!(agent), line(&agent)))?
            }
            Self::List => (json!({"agents": runtime.agents()}), runtime.agents().iter().map(line).collect()),
            Self::Remove { name } => {
                runtime.remove_agent(&name).map(|()| (json!({"removed": name}), format!("Removed {name}\n")))?
            }
        };
        output::either(global.json, &value, &text)?;
        answer(true)
    }
}
