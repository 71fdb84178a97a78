//! The entries for `jineng hook` among a client's hooks, next to the user's own.

use jsonc_parser::cst::{CstArray, CstObject};
use serde_json::{Value, json};

use super::file::{ConfigFile, input, remove_if_empty, set};
use crate::dialect::{HookDialect, HookLayout};
use jineng_core::Error;

const PLUGIN: &str = include_str!("opencode.js");
/// The line of the plugin that holds the command.
const PLUGIN_COMMAND: &str = "const COMMAND = ";

/// Adds the hooks. Existing ones are updated in place, because Codex trusts a hook by its position in the file.
pub(super) fn add(file: &mut ConfigFile, dialect: &HookDialect, command: &[String]) -> Result<(), Error> {
    if dialect.layout == HookLayout::Plugin {
        if !file.text.is_empty() && find(file, dialect)?.is_none() {
            return Err(file.invalid("it was not written by jineng"));
        }
        let fill = |line: &str| match line.starts_with(PLUGIN_COMMAND) {
            true => format!("{PLUGIN_COMMAND}{};\n", json!(command)),
            false => format!("{line}\n"),
        };
        file.text = PLUGIN.lines().map(fill).collect();
        return Ok(());
    }
    let line = json!(command_line(command, dialect));
    file.edit_json("hooks", |top| {
        if dialect.layout == HookLayout::Cursor && top.get("version").is_none() {
            set(top, "version", &json!(1));
        }
        for &(event, matcher) in dialect.events {
            let list = top.object_value_or_create("hooks")?.array_value_or_create(event)?;
            if let Some(known) = ours(&list).first() {
                set(known, "command", &line);
                continue;
            }
            let mut entry = match dialect.layout {
                HookLayout::Cursor => json!({"command": line, "timeout": dialect.timeout}),
                _ => json!({"hooks": [{"type": "command", "command": line, "timeout": dialect.timeout}]}),
            };
            entry.as_object_mut()?.extend(matcher.map(|matcher| ("matcher".into(), matcher.into())));
            list.append(input(&entry));
        }
        Some(())
    })
}

pub(super) fn remove(file: &mut ConfigFile, dialect: &HookDialect) -> Result<(), Error> {
    if find(file, dialect)?.is_none() {
        return Ok(());
    }
    if dialect.layout == HookLayout::Plugin {
        file.text.clear();
        return Ok(());
    }
    file.edit_json("hooks", |top| {
        let hooks = top.object_value("hooks")?;
        for (event, list) in dialect.events.iter().filter_map(|(event, _)| Some((event, hooks.array_value(event)?))) {
            let found = ours(&list);
            if found.is_empty() {
                continue;
            }
            let is_empty =
                |group: &CstObject| group.array_value("hooks").is_some_and(|hooks| hooks.elements().is_empty());
            let filled = Vec::from_iter(objects(&list).filter(|group| !is_empty(group)));
            found.into_iter().for_each(CstObject::remove);
            filled.into_iter().filter(is_empty).for_each(CstObject::remove);
            remove_if_empty(&hooks, event);
        }
        remove_if_empty(top, "hooks");
        if dialect.layout == HookLayout::Cursor && top.to_serde_value() == Some(json!({"version": 1})) {
            top.get("version")?.remove();
        }
        Some(())
    })
}

/// Returns the program and the arguments of jineng's hook in the file, if it has one.
pub(super) fn find(file: &ConfigFile, dialect: &HookDialect) -> Result<Option<Vec<String>>, Error> {
    if dialect.layout == HookLayout::Plugin {
        let listed = file.text.lines().find_map(|line| line.strip_prefix(PLUGIN_COMMAND)?.strip_suffix(';'));
        return Ok(listed.and_then(|listed| serde_json::from_str(listed).ok()));
    }
    let content = file.value()?;
    let entries = dialect.events.iter().filter_map(|(event, _)| content["hooks"][event].as_array()).flatten();
    let mut hooks =
        entries.flat_map(|entry| entry["hooks"].as_array().map_or(std::slice::from_ref(entry), Vec::as_slice));
    Ok(hooks.find_map(our_command))
}

fn objects(list: &CstArray) -> impl Iterator<Item = CstObject> + use<> {
    list.elements().into_iter().filter_map(|element| element.as_object())
}

/// Returns jineng's hooks in the list of one event, whether that holds commands or groups of them.
fn ours(list: &CstArray) -> Vec<CstObject> {
    let hooks = objects(list)
        .flat_map(|entry| entry.array_value("hooks").map_or(vec![entry], |group| objects(&group).collect()));
    hooks.filter(|hook| hook.to_serde_value().as_ref().and_then(our_command).is_some()).collect()
}

fn our_command(hook: &Value) -> Option<Vec<String>> {
    let words = shlex::split(hook["command"].as_str()?.trim_start_matches("& "))?;
    let program = std::path::Path::new(words.first()?).file_name()?.to_str()?;
    // The program may have been given another name.
    let is_ours = program.contains("jineng") || std::env::current_exe().is_ok_and(|own| own.ends_with(program));
    (is_ours && words.get(1)? == "hook").then_some(words)
}

/// Quotes the command for the client's shell.
fn command_line(command: &[String], dialect: &HookDialect) -> String {
    let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "/:._-".contains(c));
    let quote = |word: &String| match cfg!(windows) {
        // Forward slashes and double quotes mean the same to cmd, PowerShell and Git Bash.
        true => Some(word.replace('\\', "/")).map(|word| if is_plain(&word) { word } else { format!("\"{word}\"") }),
        false => shlex::try_quote(word).ok().map(Into::into),
    };
    let line = Vec::from_iter(command.iter().filter_map(quote)).join(" ");
    if cfg!(windows) && dialect.uses_powershell && line.starts_with('"') { format!("& {line}") } else { line }
}
