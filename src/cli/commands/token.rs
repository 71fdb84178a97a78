use jineng_hosting::{Token, TokenScope};
use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output::{self, FAINT, NAME};

/// Issue and revoke tokens for `jineng serve`
#[derive(clap::Subcommand)]
pub enum TokenCommand {
    /// Issue a token, and print its secret, which is never shown again
    Add {
        /// A name to know it by
        name: String,
        /// What it may do
        #[arg(long, default_value = "read")]
        scope: ScopeFlag,
        /// Limit it to this agent's skills
        #[arg(long)]
        agent: Option<String>,
    },
    /// Show the tokens
    List,
    /// Revoke a token
    Revoke {
        /// Its name
        name: String,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ScopeFlag {
    /// Find, load and read skills
    Read,
    /// Also run them, within their grants
    Run,
    /// Read and upload skills
    Publish,
    /// Everything: also grant, schedule and issue tokens
    Admin,
}

impl TokenCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let tokens = global.runtime_with_uploads()?.hosting.tokens;
        let (value, text) = match self {
            Self::Add { name, scope, agent } => {
                let (token, secret) = tokens.add(&name, scope.into(), agent.as_deref())?;
                let mut value = json!(token);
                value["token"] = secret.as_str().into();
                (value, format!("{secret}\n"))
            }
            Self::List => {
                let all = tokens.list()?;
                (json!({"tokens": all}), all.iter().map(line).collect())
            }
            Self::Revoke { name } => {
                tokens.revoke(&name)?;
                (json!({"revoked": name}), format!("Revoked {name}\n"))
            }
        };
        output::either(global.json, &value, &text)?;
        exit_with(true)
    }
}

impl From<ScopeFlag> for TokenScope {
    fn from(scope: ScopeFlag) -> Self {
        match scope {
            ScopeFlag::Read => Self::Read,
            ScopeFlag::Run => Self::Run,
            ScopeFlag::Publish => Self::Publish,
            ScopeFlag::Admin => Self::Admin,
        }
    }
}

fn line(Token { name, scope, agent, created_at }: &Token) -> String {
    let agent = agent.as_deref().unwrap_or("all skills");
    format!("{NAME}{name}{NAME:#}  {}  {agent}  {FAINT}{created_at:.0}{FAINT:#}\n", scope.as_str())
}
