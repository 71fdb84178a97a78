//! The `<skill_tools>` block of a loaded skill, which tells a model what it can call with `call_tool`.

use std::collections::BTreeSet;

use jineng_action::{Actor, Permission, Script, ToolSpec};
use jineng_core::WRAPPER_TAGS;
use jineng_text::{clip, escape, neutralise, one_line, tokens};

use crate::RunSession;

/// How many tokens the tools' descriptions and schemas may take. The tools that do not fit are only named.
const SCHEMA_BUDGET: usize = 5_000;

impl RunSession {
    /// Returns the block, if the skill lists tools or was granted some. Asking an MCP server for its schemas starts it, so
    /// that is done only if the user has granted the server to this skill and the session may act.
    pub(super) fn offered_tools(&self, actor: &Actor, instructions: &str) -> Option<String> {
        let granted = self.executor.grants().of(actor).unwrap_or_default();
        if actor.tools.is_none() && actor.servers().next().is_none() && granted.is_empty() {
            return None;
        }
        let registry = self.executor.tools();
        let is_offered =
            |name: &str| actor.lists(name) || actor.tools.is_none() && granted.contains(&Permission::Tool(name.into()));
        let toolkit = registry.toolkit();
        let own = toolkit.specs().into_iter().filter(|spec| is_offered(&spec.name));
        let (mut specs, named) = as_used(own, actor.script.as_deref(), instructions);
        let mut notes = Vec::from_iter((!named.is_empty()).then(|| also(&named)));
        let granted_servers = granted.iter().filter(|held| actor.may_hold(held)).filter_map(Permission::server);
        let servers = actor.servers().chain(granted_servers).filter(|_| !self.policy.is_read_only);
        for server in BTreeSet::from_iter(servers) {
            if granted.iter().all(|held| held.server() != Some(server)) {
                let command = actor.grant_command(&Permission::Mcp(server.into(), None));
                notes.push(format!(
                    "The tools of `{server}` need the user's permission: `{command}`. Until then a call asks, or is refused."
                ));
                continue;
            }
            match registry.server_specs(server) {
                Ok(all) => specs.extend(all.into_iter().filter(|spec| may_call(actor, &granted, spec))),
                Err(error) => notes.push(error.to_string()),
            }
        }
        (!specs.is_empty() || !notes.is_empty()).then(|| write_block(&specs, notes))
    }
}

/// Returns the tools with only the actions that the skill's script or instructions name. Also returns the names of the
/// tools whose schemas a model does not need: those that only the script calls, and those whose calls the instructions
/// spell out.
fn as_used<'a>(
    specs: impl Iterator<Item = &'a ToolSpec>,
    script: Option<&Script>,
    instructions: &str,
) -> (Vec<ToolSpec>, Vec<&'a str>) {
    let has_word = |text: &str, word: &str| {
        text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(|found| found == word)
    };
    let source = script.map(Script::source).unwrap_or_default();
    let called = script.map(Script::tools_named).unwrap_or_default();
    let mut shown = Vec::new();
    let mut named = Vec::new();
    for spec in specs {
        let is_for_script = script.is_some()
            && (called.contains(&spec.name) || spec.name == "storage")
            && !has_word(instructions, &spec.name);
        match spec.narrowed(|action| source.contains(&format!("\"{action}\"")) || has_word(instructions, action)) {
            Some(narrowed) => shown.push(narrowed),
            None if is_for_script || instructions.contains(&format!("`{} {{", spec.name)) => {
                named.push(spec.name.as_str())
            }
            None => shown.push(spec.clone()),
        }
    }
    (shown, named)
}

fn also(names: &[&str]) -> String {
    format!("Also {}. A call with wrong arguments answers with the schema.", clip(&names.join(", "), 3_000))
}

/// Returns whether a call of this MCP tool is within what the skill declares, and within its read-only limit if it has one.
fn may_call(actor: &Actor, granted: &[Permission], spec: &ToolSpec) -> bool {
    let is_read_only = actor.read_only || granted.contains(&Permission::ReadOnly);
    spec.permissions.iter().all(|need| actor.may_hold(need))
        && (actor.tools.is_none() || actor.lists(&spec.name))
        && (spec.read_only || !is_read_only)
}

fn write_block(specs: &[ToolSpec], mut notes: Vec<String>) -> String {
    let line = |spec: &ToolSpec| {
        format!("- {}: {} {}\n", one_line(&spec.name), one_line(&spec.description_with_actions()), spec.schema.json())
    };
    let list: String = specs.iter().map(line).collect();
    let mut shown = tokens::head(&list, SCHEMA_BUDGET).to_owned();
    shown.truncate(shown.rfind('\n').map_or(0, |end| end + 1));
    if let rest @ [_, ..] = &specs[shown.lines().count()..] {
        notes.push(also(&Vec::from_iter(rest.iter().map(|spec| spec.name.as_str()))));
    }
    let mut block = format!("<skill_tools>\nCall these with call_tool.\n{}", neutralise(&shown, &WRAPPER_TAGS));
    block.extend(notes.iter().map(|note| format!("{}\n", escape(note))));
    block + "</skill_tools>\n"
}
