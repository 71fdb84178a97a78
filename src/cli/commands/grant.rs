use std::fmt::Write;

use jineng_runtime::Standing;
use jineng_text::one_line;
use serde_json::json;

use super::{Global, Outcome, answer};
use crate::cli::Role;
use crate::cli::output::{self, FAINT, NAME, WARNING};

const PERMISSIONS: &str = "\
Permissions:
  network, network:HOST        the web and data tools; a private address only by its name
  notify                       messages to the recipients in your config
  storage                      the skill's own key-value store and output folder
  fs.read, fs.write            the workspace
  exec                         scripts and commands, in the sandbox
  exec.unconfined              the same with no sandbox
  secret:NAME                  one environment variable
  mcp:SERVER, mcp:SERVER/TOOL  tools of an MCP server in your config
  tool:NAME                    lets a model call a tool that the skill does not list
  read-only                    a boundary: only tools that change nothing";

/// Give a skill lasting permissions, or show what it asks for and has
#[derive(clap::Args)]
#[command(after_help = PERMISSIONS)]
pub struct Grant {
    /// The skill. Without it, every grant is listed
    name: Option<String>,
    /// What to grant. Without any, nothing is granted
    #[arg(value_name = "PERMISSION")]
    permissions: Vec<String>,
}

/// Take back a skill's lasting permissions
#[derive(clap::Args)]
pub struct Revoke {
    /// The skill
    name: String,
    /// What to take back. Without any, all
    #[arg(value_name = "PERMISSION")]
    permissions: Vec<String>,
}

impl Grant {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let session = global.session_with_uploads(Role::User)?;
        let Some(name) = &self.name else {
            let grants = session.runtime().grants()?;
            let line = |of_one: &[jineng_runtime::Grant]| {
                let permissions = Vec::from_iter(of_one.iter().map(|grant| grant.permission.as_str())).join(", ");
                format!(
                    "{NAME}{}{NAME:#}  {permissions}  {FAINT}{}{FAINT:#}\n",
                    one_line(&of_one[0].skill),
                    one_line(&of_one[0].origin)
                )
            };
            match global.json {
                true => output::json(&json!({"grants": grants}))?,
                false if grants.is_empty() => {
                    output::aside("Nothing is granted. `jineng grant NAME` shows what a skill asks for.")
                }
                false => output::styled(
                    &grants
                        .chunk_by(|a, b| (&a.skill, &a.origin) == (&b.skill, &b.origin))
                        .map(line)
                        .collect::<String>(),
                )?,
            }
            return answer(true);
        };
        let standing = session.grant(name, &self.permissions)?;
        match global.json {
            true => output::json(&standing)?,
            false => output::styled(&describe(&standing))?,
        }
        answer(true)
    }
}

impl Revoke {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let session = global.session_with_uploads(Role::User)?;
        let taken = session.revoke(&self.name, &self.permissions)?;
        match global.json {
            true => output::json(&taken)?,
            false => output::raw(format!(
                "Revoked: {}\nStill granted: {}\n",
                list(&taken.revoked, "nothing"),
                list(&taken.granted, "nothing")
            ))?,
        }
        answer(true)
    }
}

fn describe(standing: &Standing) -> String {
    let mut text =
        format!("{NAME}{}{NAME:#}  {FAINT}{}{FAINT:#}\n", one_line(&standing.skill), one_line(&standing.origin));
    for (label, value) in [
        (
            "declares",
            standing.declares.as_ref().map_or("no permissions, so only your grants limit it".into(), |all| {
                list(all, "that it needs nothing")
            }),
        ),
        ("lists the tools", list(standing.tools.as_deref().unwrap_or_default(), "")),
        ("its script names", list(&standing.script_tools, "")),
        ("asks clients for", list(&standing.allowed_tools, "")),
        ("granted", list(&standing.granted, "nothing")),
    ] {
        if !value.is_empty() {
            let _ = writeln!(text, "  {label:17} {value}");
        }
    }
    if !standing.ineffective.is_empty() {
        let _ = writeln!(
            text,
            "{WARNING}No effect{WARNING:#}, because the skill does not declare it: {}",
            list(&standing.ineffective, "")
        );
    }
    text.extend(standing.command.iter().map(|command| format!("To grant what it lacks: {}\n", one_line(command))));
    text
}

fn list(items: &[impl ToString], if_none: &str) -> String {
    if items.is_empty() {
        if_none.into()
    } else {
        one_line(&Vec::from_iter(items.iter().map(ToString::to_string)).join(", "))
    }
}
