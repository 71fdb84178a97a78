use std::fs;

use serde_json::{Value, json};

use crate::world::{World, column, finish};

fn parsed(world: &World, file: &str) -> Value {
    serde_json::from_str(&world.text(file)).unwrap()
}

#[test]
fn connecting_can_be_repeated_and_disconnecting_leaves_each_file_as_it_was() {
    let own_hook = "{\n  \"hooks\": {\n    \"UserPromptSubmit\": [\n      {\"hooks\": [{\"type\": \"command\", \"command\": \"mine hook\"}]}\n    ]\n  }\n}\n";
    for (client, files) in [
        ("codex", &[(".codex/config.toml", "\u{FEFF}# mine\r\nmodel = 'm'\r\n"), (".codex/hooks.json", own_hook)][..]),
        ("codex", &[(".codex/config.toml", "# nothing yet\n"), (".codex/hooks.json", "")]),
        ("claude-code", &[(".claude.json", ""), (".claude/settings.json", own_hook)]),
        (
            "cursor",
            &[
                (".cursor/mcp.json", "{\n  // mine\n  \"mcpServers\": {\n    \"a\": {}\n  }\n}\n"),
                (".cursor/hooks.json", ""),
            ],
        ),
        ("gemini", &[(".gemini/settings.json", "{\r\n  \"theme\": \"窑\"\r\n}\r\n")]),
        ("qwen", &[(".qwen/settings.json", own_hook)]),
        ("opencode", &[(".config/opencode/opencode.json", ""), (".config/opencode/plugins/jineng.js", "")]),
        ("kimi", &[(".kimi-code/mcp.json", "")]),
    ] {
        let world = World::new();
        files
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .for_each(|(path, text)| _ = world.file(&format!("home/{path}"), text));
        let texts = || Vec::from_iter(files.iter().map(|(path, _)| world.text(&format!("home/{path}"))));
        let before = texts();
        world.run(&["connect", client]).says(0, "Registered").says(0, "jineng learn --forget");
        let once = texts();
        assert!(once.iter().all(|text| text.contains("--client")), "{once:#?}");
        assert_eq!((&world.json(&["connect", client])["changed"], texts()), (&json!(false), once));
        world.run(&["disconnect", client]).says(0, "Removed");
        assert_eq!(texts(), before, "{client}");
        world.run(&["disconnect", client]).says(0, "nothing was changed");
    }
}

#[test]
fn a_fault_in_either_file_leaves_both_alone() {
    let world = World::new();
    for broken in ["{\"a\": ", "{\"hooks\": []}"] {
        world
            .file("home/.claude/settings.json", broken)
            .run(&["connect", "claude-code"])
            .says(1, "nothing was changed");
        assert!(!world.path("home/.claude.json").exists());
    }
    world
        .file("home/.config/opencode/plugins/jineng.js", "// mine")
        .run(&["connect", "opencode"])
        .says(1, "not written by jineng");
    world.run(&["connect", "cursor", "--database", "postgres://ann:pw@127.0.0.1:1/a"]).says(2, "config.toml");
}

#[test]
fn the_hook_is_optional_and_a_shared_file_gets_only_the_server() {
    let world = World::new();
    world.run(&["connect", "codex"]).says(0, "/hooks");
    assert!(!world.run(&["connect", "codex", "--no-hook"]).out.contains("/hooks"));
    assert!(!world.path("home/.codex/hooks.json").exists() && world.text("home/.codex/config.toml").contains("jineng"));
    world.run(&["connect", "claude-code", "--config", ".mcp.json"]).says(0, "without `--config`");
    assert_eq!(parsed(&world, "project/.mcp.json")["mcpServers"]["jineng"]["command"], "jineng");
    assert!(!world.path("home/.claude").exists());
}

#[test]
fn the_server_gets_the_flags_the_project_and_the_names_of_variables_but_no_secret() {
    let world = World::new();
    world.file("state/config.toml", "[notify.telegram]\ntoken = '${TG_TOKEN}'\nchat_id = 1\n# key = '${OLD}'");
    let connect = |arguments: &[&str]| {
        let mut command = world.command(&[&["connect"], arguments].concat());
        command
            .env("JINENG_HOME", world.path("state"))
            .env("TG_TOKEN", "hush-hush")
            .env("GEMINI_CLI_HOME", world.path("g"));
        command
            .env("XDG_CONFIG_HOME", world.path("xdg"))
            .env("KIMI_CODE_HOME", world.path("k"))
            .env("COPILOT_HOME", world.path("c"));
        finish(command, "").says(0, "Registered")
    };
    connect(&["gemini"]);
    let gemini = parsed(&world, "g/.gemini/settings.json");
    let passed = &gemini["mcpServers"]["jineng"]["env"];
    assert_eq!(
        [&passed["TG_TOKEN"], &passed["JINENG_HOME"], &passed["OLD"]],
        [&json!("${TG_TOKEN}"), &json!(world.path("state")), &Value::Null]
    );
    assert!(gemini["hooks"]["BeforeAgent"][0]["hooks"][0]["command"].as_str().unwrap().contains(" --home "));
    connect(&["codex"]);
    let codex = world.text("home/.codex/config.toml");
    assert!(codex.contains("\"TG_TOKEN\"") && codex.contains("\"HTTPS_PROXY\"") && !codex.contains("hush"), "{codex}");
    connect(&["claude-desktop"]).says(0, "To use TG_TOKEN there");
    connect(&["cursor", "--workspace", ".", "--database", "own.db"]);
    let flags = json!([
        "--project",
        "${workspaceFolder}",
        "--workspace",
        world.path("project"),
        "--database",
        world.path("project").join("own.db")
    ]);
    assert_eq!(
        parsed(&world, "home/.cursor/mcp.json")["mcpServers"]["jineng"]["args"].as_array().unwrap()[3..],
        flags.as_array().unwrap()[..]
    );
    let of_linux =
        [("vscode", "xdg/Code/User/mcp.json", "servers"), ("zed", "xdg/zed/settings.json", "context_servers")];
    let everywhere = [
        ("kimi", "k/mcp.json", "mcpServers"),
        ("copilot", "c/mcp-config.json", "mcpServers"),
        ("opencode", "xdg/opencode/opencode.json", "mcp"),
    ];
    for (client, file, key) in everywhere.into_iter().chain(of_linux.into_iter().filter(|_| cfg!(target_os = "linux")))
    {
        connect(&[client]);
        assert!(parsed(&world, file)[key]["jineng"].is_object(), "{client}");
    }
}

#[test]
fn doctor_starts_each_clients_server_and_hook_and_records_nothing() {
    let world = World::new();
    let findings = || {
        let mut findings = world.json(&["doctor"])["findings"].as_array().unwrap().clone();
        findings.retain(|finding| finding["part"] == "client");
        Value::from(findings)
    };
    assert_eq!(column(&findings(), "status"), ["off"]);
    world.run(&["connect", "cursor"]).says(0, "");
    world.run(&["connect", "codex"]).says(0, "");
    world.config("coingecko_key = '${LATER_KEY:-x}'");
    let found = findings();
    assert_eq!(column(&found, "status"), ["ok", "warning", "ok", "warning", "ok", "ok"], "{found:#}");
    assert!(column(&found, "message")[1].contains("LATER_KEY") && column(&found, "message")[3].contains("/hooks"));
    assert!(!world.path("home/.jineng/jineng.db").exists());

    world.run(&["disconnect", "codex"]).says(0, "");
    let moved = |file: &str| world.text(file).replace(env!("CARGO_BIN_EXE_jineng"), "/moved/jineng");
    world
        .file("home/.cursor/mcp.json", moved("home/.cursor/mcp.json"))
        .file("home/.cursor/hooks.json", moved("home/.cursor/hooks.json"));
    assert_eq!(column(&findings(), "status"), ["error", "error"]);
    world.run(&["connect", "cursor"]).says(0, "");
    assert_eq!(column(&findings(), "status"), ["ok", "ok"]);
}

#[test]
fn a_program_in_a_runners_cache_is_copied_so_that_it_outlives_the_cache() {
    for (folder, marks, is_cache) in [
        ("home/.npm/_npx/1f/node_modules/jineng-linux-x64", &[][..], true),
        (
            "uv/archive-v0/x/bin",
            &["uv/CACHEDIR.TAG", "uv/archive-v0/x/CACHEDIR.TAG", "uv/archive-v0/x/pyvenv.cfg"],
            true,
        ),
        ("tools/jineng/bin", &["tools/jineng/CACHEDIR.TAG", "tools/jineng/pyvenv.cfg"], false),
    ] {
        let world = World::new();
        marks.iter().for_each(|mark| _ = world.file(mark, ""));
        let name = format!("jineng{}", std::env::consts::EXE_SUFFIX);
        let program = world.path(&format!("{folder}/{name}"));
        fs::create_dir_all(world.path(folder)).unwrap();
        let original = env!("CARGO_BIN_EXE_jineng");
        fs::hard_link(original, &program).or_else(|_| fs::copy(original, &program).map(drop)).unwrap();
        finish(world.command_of(&program, &["connect", "claude-code"]), "").says(0, "Registered");
        let expected = if is_cache { world.path(&format!("home/.jineng/bin/{name}")) } else { program.clone() };
        assert_eq!(parsed(&world, "home/.claude.json")["mcpServers"]["jineng"]["command"], json!(expected));
        if is_cache {
            fs::remove_file(program).unwrap();
        }
        world.run(&["doctor"]).says(0, "claude-code");
    }
}
