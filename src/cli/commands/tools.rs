use jineng_action::ToolSpec;
use jineng_text::one_line;
use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output::{self, FAINT, NAME};

/// List the tools that skills can call
#[derive(clap::Args)]
pub struct ToolsCommand {
    /// A tool, to see its arguments; or an MCP server, which is started to list its tools
    name: Option<String>,
}

impl ToolsCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let runtime = global.runtime_without_skills()?;
        let tools = runtime.executor.tools().describe(self.name.as_deref())?;
        let servers: Vec<String> = runtime.library.config().servers.keys().cloned().collect();
        let width = tools.iter().map(|tool| tool.name.len()).max().unwrap_or(0);
        let line = |tool: &ToolSpec| {
            let name = output::pad(&one_line(&tool.name), width);
            let needs = needs(tool);
            format!(
                "{NAME}{name}{NAME:#}  {FAINT}{needs:12}{FAINT:#}  {}\n",
                output::fit(&tool.description, width + 17)
            )
        };
        match &tools[..] {
            _ if global.json => output::json(&json!({"tools": tools, "servers": servers}))?,
            [tool] => {
                let actions: String =
                    tool.actions.iter().map(|(name, arguments)| format!("  {name:18} {arguments}\n")).collect();
                output::styled(&format!("{}{actions}{}", line(tool), output::value(tool.schema.json())))?
            }
            _ => output::styled(&tools.iter().map(line).collect::<String>())?,
        }
        if !global.json && self.name.is_none() && !servers.is_empty() {
            output::aside(&format!("\nMCP servers: {}. `jineng tools SERVER` lists their tools.", servers.join(", ")));
        }
        exit_with(true)
    }
}

/// Returns the permissions that a tool needs. That of an MCP tool is just its name, so this says instead whether a
/// read-only skill may call it.
fn needs(tool: &ToolSpec) -> String {
    match tool.name.contains('/') {
        true => if tool.read_only { "reads" } else { "may write" }.into(),
        false => Vec::from_iter(tool.permissions.iter().map(ToString::to_string)).join(", "),
    }
}
