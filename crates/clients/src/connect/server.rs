//! The entry for `jineng mcp` in a client's list of MCP servers. Keys that the user has added to it are kept.

use serde_json::{Value, json};
use toml_edit::{Array, InlineTable, Item, Table, value};

use super::environment::{ServerEnvironment, VariablePassing};
use super::file::{ConfigFile, remove_if_empty, set};
use jineng_core::Error;

const NAME: &str = "jineng";
const TOML_KEY: &str = "mcp_servers";

/// Returns the key under which the client lists its servers, and the key of a server's environment variables.
fn keys(client: &str) -> (&'static str, &'static str) {
    match client {
        "opencode" => ("mcp", "environment"),
        "vscode" => ("servers", "env"),
        "zed" => ("context_servers", "env"),
        _ => ("mcpServers", "env"),
    }
}

/// Adds or updates the entry. `command` is the program and its arguments.
pub(super) fn add(
    file: &mut ConfigFile,
    client: &str,
    command: &[String],
    environment: &ServerEnvironment,
) -> Result<(), Error> {
    if file.is_toml() {
        return add_to_toml(file, command, environment);
    }
    let program = &command[0];
    let arguments = &command[1..];
    let fields = match client {
        "opencode" => json!({"type": "local", "command": command}),
        "copilot" => json!({"type": "local", "command": program, "args": arguments, "tools": ["*"]}),
        "vscode" => json!({"type": "stdio", "command": program, "args": arguments}),
        _ => json!({"command": program, "args": arguments}),
    };
    let (servers, variables) = keys(client);
    file.edit_json(servers, |top| {
        let ours = top.object_value_or_create(servers)?.object_value_or_create(NAME)?;
        fields.as_object()?.iter().for_each(|(key, value)| set(&ours, key, value));
        for (name, value) in &environment.values {
            set(&ours.object_value_or_create(variables)?, name, &json!(value));
        }
        if let VariablePassing::ByReference(open) = VariablePassing::of(client) {
            for name in environment.needed() {
                let passed = ours.object_value_or_create(variables)?;
                if passed.get(name).is_none() {
                    set(&passed, name, &json!(format!("{open}{name}}}")));
                }
            }
        }
        Some(())
    })
}

fn add_to_toml(file: &mut ConfigFile, command: &[String], environment: &ServerEnvironment) -> Result<(), Error> {
    let mut document = file.toml()?;
    let wrong_shape = || file.invalid(&format!("`{TOML_KEY}` does not have the shape that the client expects"));
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers =
        document.entry(TOML_KEY).or_insert(Item::Table(implicit)).as_table_like_mut().ok_or_else(wrong_shape)?;
    let ours = servers.entry(NAME).or_insert(toml_edit::table()).as_table_like_mut().ok_or_else(wrong_shape)?;
    ours.insert("command", value(&command[0]));
    ours.insert("args", value(Array::from_iter(&command[1..])));
    let passed = ours.entry("env_vars").or_insert(value(Array::new())).as_array_mut().ok_or_else(wrong_shape)?;
    for name in environment.all() {
        if passed.iter().all(|listed| listed.as_str() != Some(name)) {
            passed.push(name);
        }
    }
    for (name, text) in &environment.values {
        let values =
            ours.entry("env").or_insert(value(InlineTable::new())).as_table_like_mut().ok_or_else(wrong_shape)?;
        values.insert(name, value(text));
    }
    file.text = document.to_string();
    Ok(())
}

pub(super) fn remove(file: &mut ConfigFile, client: &str) -> Result<(), Error> {
    if file.is_toml() {
        let mut document = file.toml()?;
        let servers = document.get_mut(TOML_KEY).and_then(Item::as_table_like_mut);
        if let Some(removed) = servers.and_then(|servers| servers.remove(NAME)) {
            // The comments above a table are removed with it, but they are the user's, so they are put back.
            let comments = removed.as_table().and_then(|table| table.decor().prefix()?.as_str());
            file.text = document.to_string() + comments.filter(|text| text.contains('#')).unwrap_or_default();
        }
        return Ok(());
    }
    let (servers, _) = keys(client);
    file.edit_json(servers, |top| {
        if let Some(ours) = top.object_value(servers).and_then(|servers| servers.get(NAME)) {
            ours.remove();
            remove_if_empty(top, servers);
        }
        Some(())
    })
}

/// Returns the entry as `{command, args, env}`, with `env_vars` for Codex, if there is one.
pub(super) fn find(file: &ConfigFile, client: &str) -> Result<Option<Value>, Error> {
    let (servers, variables) = keys(client);
    let content = file.value()?;
    let ours = &content[if file.is_toml() { TOML_KEY } else { servers }][NAME];
    let (program, arguments) = match ours["command"].as_array().and_then(|words| words.split_first()) {
        Some((program, arguments)) => (program, json!(arguments)),
        None => (&ours["command"], ours.get("args").cloned().unwrap_or(json!([]))),
    };
    let values = ours.get(variables).cloned().unwrap_or(json!({}));
    Ok(program
        .is_string()
        .then(|| json!({"command": program, "args": arguments, "env": values, "env_vars": ours["env_vars"]})))
}
