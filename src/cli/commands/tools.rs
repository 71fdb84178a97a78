use jineng_runtime::Spec;
use jineng_text::one_line;
use serde_json::json;

use super::{Global, Outcome, answer};
use crate::cli::output::{self, FAINT, NAME};

/// List the tools that skills can call
#[derive(clap::Args)]
pub struct Tools {
    /// A tool, to see its arguments; or an MCP server, which is started to list its tools
    name: Option<String>,
}

impl Tools {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let runtime = global.runtime_without_skills()?;
        let (tools, servers) = (runtime.tools(self.name.as_deref())?, runtime.servers());
        let width = tools.iter().map(|tool| tool.name.len()).max().unwrap_or(0);
        let line = |tool: &Spec| {
            let (name, needs) = (output::pad(&one_line(&tool.name), width), needs(tool));
            format!("{NAME}{name}{NAME:#}  {FAINT}{needs:9}{FAINT:#}  {}\n", output::fit(&tool.description, width + 14))
        };
        match &tools[..] {
            _ if global.json => output::json(&json!({"tools": tools, "servers": servers}))?,
            [tool] => output::styled(&format!("{}{}", line(tool), output::value(tool.schema.json())))?,
            _ => output::styled(&tools.iter().map(line).collect::<String>())?,
        }
        if !global.json && self.name.is_none() && !servers.is_empty() {
            output::aside(&format!("\nMCP servers: {}. `jineng tools SERVER` lists their tools.", servers.join(", ")));
        }
        answer(true)
    }
}

/// The permission of an MCP tool is its name, so what matters is whether it passes a read-only boundary.
fn needs(tool: &Spec) -> String {
    match tool.name.contains('/') {
        true => if tool.read_only { "reads" } else { "may write" }.into(),
        false => Vec::from_iter(tool.permissions.iter().map(ToString::to_string)).join(", "),
    }
}
