//! What a release promises to programs. `UPDATE_EXPECT=1 cargo test` rewrites the snapshots; a line that disappears
//! is a break.

use std::collections::BTreeSet;
use std::fmt::Write;

use expect_test::expect_file;
use serde_json::{Value, json};

use crate::mcp::Client;
use crate::model::{Model, calls, says};
use crate::serve::Server;
use crate::world::{World, column, finish};

fn help(world: &World, words: &[&str], page: &mut String) {
    let mut command = world.command(&[words, &["-h"]].concat());
    command.env("COLUMNS", "110");
    let text = finish(command, "").says(0, "Usage").out;
    let own = if words.is_empty() { &text } else { text.split("\nGlobal options:").next().unwrap() };
    write!(page, "\n## {}\n\n```text\n{own}```\n", [&["jineng"], words].concat().join(" ")).unwrap();
    // The top page lists its commands under several headings, which end where the options begin.
    let lists = own.split("\n\n").skip(2).take_while(|part| !part.starts_with("Options:"));
    let commands =
        lists.filter(|part| words.is_empty() || part.starts_with("Commands:")).flat_map(|part| part.lines().skip(1));
    for name in commands.filter_map(|line| line[2..].split(' ').next()).filter(|name| !["", "help"].contains(name)) {
        help(world, &[words, &[name]].concat(), page);
    }
}

#[test]
fn the_commands_and_flags() {
    let mut page = "# Commands\n\nGenerated from `jineng -h`. The global options work with every command.\n".to_owned();
    help(&World::new(), &[], &mut page);
    expect_file!["../../docs/reference/cli.md"].assert_eq(&page);
}

#[test]
fn the_tools_that_skills_call() {
    let mut page = "# Tool arguments\n\nGenerated from `jineng tools --json`.\n".to_owned();
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let list = |value: &Value| value.as_array().map(|items| Vec::from_iter(items.iter().map(text)).join(", "));
    for tool in World::new().json(&["tools"])["tools"].as_array().unwrap() {
        let (name, needs, schema) = (text(&tool["name"]), list(&tool["permissions"]).unwrap(), &tool["schema"]);
        write!(
            page,
            "\n## {name}\n\nNeeds `{needs}`. {}\n\n| Argument | Takes | |\n|---|---|---|\n",
            text(&tool["description"])
        )
        .unwrap();
        for (key, about) in schema["properties"].as_object().unwrap() {
            let is_required = schema["required"].as_array().is_some_and(|all| all.contains(&json!(key)));
            let takes = list(&about["enum"])
                .or(list(&about["type"]))
                .unwrap_or_else(|| about["type"].as_str().unwrap_or("any").into());
            let note = about["description"].as_str().unwrap_or_default();
            writeln!(page, "| `{key}`{} | {takes} | {note} |", if is_required { " (required)" } else { "" }).unwrap();
        }
    }
    expect_file!["../../docs/reference/tools.md"].assert_eq(&page);
}

#[test]
fn the_mcp_tools() {
    let world = World::new();
    let tools = &Client::start(&world, &["--skills", "."]).request("tools/list", json!({}))["tools"];
    assert_eq!(column(tools, "name").len(), 7);
    expect_file!["../snapshots/mcp-tools.json"].assert_eq(&format!("{tools:#}\n"));
}

#[test]
fn the_http_api() {
    let world = World::new();
    let mut schema = Server::start(&world).admin("GET /openapi.json", Value::Null);
    schema["info"]["version"].take();
    expect_file!["../snapshots/openapi.json"].assert_eq(&format!("{schema:#}\n"));
}

fn shape(value: &Value, path: &str, lines: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(fields) if !fields.is_empty() => {
            return fields.iter().for_each(|(key, value)| shape(value, &format!("{path}.{key}"), lines));
        }
        Value::Array(items) if !items.is_empty() => {
            return items.iter().for_each(|item| shape(item, &format!("{path}[]"), lines));
        }
        Value::Object(_) => "object",
        Value::Array(_) => "array",
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    };
    lines.insert(format!("  {path}: {kind}\n"));
}

#[test]
fn the_json_of_each_command() {
    let (world, mut page) = (World::new(), String::new());
    world
        .script("kiln", "permissions: [storage]", r#"log("x"); call_tool("storage", #{action: "list"}); 1"#)
        .skill("odd", "a: b", "");
    let _model = Model::start(&world, vec![calls("search_skills", json!({"query": "kiln"})), says("a"), says("b")]);
    let commands = "list --all; search kiln; catalog; load kiln; read kiln SKILL.md; sh kiln -c ls; load nothing; run kiln; grant kiln storage; \
        run kiln; runs; revoke kiln; grant; schedule add kiln --cron @daily --tz UTC; schedule list; schedule remove 1; disable odd; \
        enable odd; agent set a kiln; agent list; token add t --agent a; token list; token revoke t; agent remove a; ask hello; doctor; \
        new pot; test pot; check ../home/.jineng/skills; convert ../home/.jineng/skills/kiln --target spec -o out; \
        pack out/kiln -o kiln.zip; hub build out -o site; add ./kiln.zip; verify; sync; update; remove kiln; connect cursor; \
        disconnect cursor; search zebra stripes; usage; learn --forget; setup kiln --prune";
    for command in commands.split("; ") {
        let mut lines = BTreeSet::new();
        shape(&world.json_of_library(&Vec::from_iter(command.split(' '))), "", &mut lines);
        writeln!(page, "jineng {command} --json\n{}", String::from_iter(lines)).unwrap();
    }
    expect_file!["../snapshots/json-shapes.txt"].assert_eq(&page);
}
