use std::fmt::Write;

use jineng_core::is_pattern;
use jineng_execution::PermissionStatus;
use jineng_store::Grant;
use jineng_text::one_line;
use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::{Global, user_session};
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
  read-only                    limits the skill to tools that change nothing";

/// Give a skill permissions, or show what it asks for and has
#[derive(clap::Args)]
#[command(after_help = PERMISSIONS)]
pub struct GrantCommand {
    /// The skill, or a pattern such as 'gws-*'. Without it, every grant is listed
    name: Option<String>,
    /// What to grant. Without any, nothing is granted
    #[arg(value_name = "PERMISSION")]
    permissions: Vec<String>,
}

/// Take back a skill's permissions
#[derive(clap::Args)]
pub struct RevokeCommand {
    /// The skill, or a pattern such as 'gws-*'
    name: String,
    /// What to take back. Without any, everything is revoked
    #[arg(value_name = "PERMISSION")]
    permissions: Vec<String>,
}

impl GrantCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let runtime = global.runtime_with_uploads()?;
        let Some(name) = &self.name else {
            let grants = runtime.executor.grants().all()?;
            let line = |of_one: &[Grant]| {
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
            return exit_with(true);
        };
        let session = user_session(&runtime);
        let names = runtime.library.expand_names(std::slice::from_ref(name))?;
        // Every name is looked up first, so that one which cannot be granted anything stops them all.
        names.iter().try_for_each(|name| runtime.executor.permission_status(&session, name).map(drop))?;
        let grant = |name: &String| runtime.executor.grant(&session, name, &self.permissions);
        let statuses: Vec<PermissionStatus> = names.iter().map(grant).collect::<Result<_, _>>()?;
        let value = if is_pattern(name) { json!({"skills": statuses}) } else { json!(statuses.first()) };
        output::either(global.json, &value, &statuses.iter().map(describe).collect::<String>())?;
        exit_with(true)
    }
}

impl RevokeCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let runtime = global.runtime_with_uploads()?;
        let session = user_session(&runtime);
        let mut revocations = Vec::new();
        let mut text = String::new();
        for name in runtime.library.expand_names(std::slice::from_ref(&self.name))? {
            let revocation = runtime.executor.revoke(&session, &name, &self.permissions)?;
            let mut value = json!(revocation);
            if is_pattern(&self.name) {
                writeln!(text, "{NAME}{}{NAME:#}", one_line(&name))?;
                value["skill"] = name.into();
            }
            writeln!(
                text,
                "Revoked: {}\nStill granted: {}",
                list(&revocation.revoked, "nothing"),
                list(&revocation.granted, "nothing")
            )?;
            revocations.push(value);
        }
        let value = if is_pattern(&self.name) { json!({"skills": revocations}) } else { json!(revocations.first()) };
        output::either(global.json, &value, &text)?;
        exit_with(true)
    }
}

fn describe(status: &PermissionStatus) -> String {
    let mut text = format!("{NAME}{}{NAME:#}  {FAINT}{}{FAINT:#}\n", one_line(&status.skill), one_line(&status.origin));
    for (label, value) in [
        (
            "declares",
            status.declares.as_ref().map_or("no permissions, so only your grants limit it".into(), |all| {
                list(all, "that it needs nothing")
            }),
        ),
        ("lists the tools", list(status.tools.as_deref().unwrap_or_default(), "")),
        ("its script names", list(&status.script_tools, "")),
        ("asks clients for", list(&status.allowed_tools, "")),
        ("built-in access", list(&status.built_in_access, "")),
        ("granted", list(&status.granted, "nothing")),
    ] {
        if !value.is_empty() {
            let _ = writeln!(text, "  {label:17} {value}");
        }
    }
    if !status.ineffective.is_empty() {
        let _ = writeln!(
            text,
            "{WARNING}No effect{WARNING:#}, because the skill does not declare it: {}",
            list(&status.ineffective, "")
        );
    }
    text.extend(status.command.iter().map(|command| format!("To grant what it lacks: {}\n", one_line(command))));
    text
}

fn list(items: &[impl ToString], if_none: &str) -> String {
    if items.is_empty() {
        if_none.into()
    } else {
        one_line(&Vec::from_iter(items.iter().map(ToString::to_string)).join(", "))
    }
}
