use serde_json::{Value, json};

use crate::mcp::{Client, LIBRARY};
use crate::world::{World, column, failed, finish, output};

const REMEMBER: &str = r#"call_tool("storage", #{action: "set", key: "k", value: 1}).status"#;
const COUNT: &str = r#"let n = (call_tool("storage", #{action: "get", key: "n"}).value ?? 0) + 1;
    call_tool("storage", #{action: "set", key: "n", value: n}); n"#;

#[test]
fn a_denial_gives_the_command_that_allows_it_and_revoking_undoes_that() {
    let world = World::new();
    world.script("记事", "", REMEMBER);
    let denied = world.run(&["run", "记事"]);
    assert!(
        denied.code == 1 && denied.err.contains("SKILL.rhai:1:1") && denied.err.contains("`jineng grant 记事 storage`"),
        "{}",
        denied.err
    );
    assert_eq!(world.json(&["grant", "记事"])["missing"], json!(["storage"]));
    world.run(&["grant", "记事", "storage"]);
    world.script("记事", "version: edited", REMEMBER);
    assert_eq!(world.run(&["run", "记事"]).out, "stored\n");
    assert_eq!(world.json(&["revoke", "记事"])["revoked"], json!(["storage"]));
    failed(&world.json(&["run", "记事"]), "permission_denied", "storage");
}

#[test]
fn neither_a_grant_nor_storage_passes_to_a_namesake() {
    let world = World::new();
    world.script("count", "", COUNT).run(&["grant", "count", "storage"]);
    assert_eq!([1, 2].map(|_| output(world.json(&["run", "count"]))), [1, 2]);
    world.skill_at("project/.agents/skills/count", "x", "").file("project/.agents/skills/count/SKILL.rhai", COUNT);
    failed(&world.json(&["run", "count"]), "permission_denied", "storage");
    assert_eq!(output(world.json(&["run", "count", "--allow", "storage"])), 1);
}

#[test]
fn what_a_skill_declares_is_a_ceiling() {
    let world = World::new();
    for (header, words) in [
        ("permissions: []", "does not declare"),
        ("tools: [web_fetch]", "not among its `tools`"),
        ("read_only: true", "read-only"),
    ] {
        failed(
            &world.script("a", header, REMEMBER).json(&["run", "a", "--allow", "storage"]),
            "permission_denied",
            words,
        );
    }
    assert_eq!(
        world.script("a", "permissions: [notify]", "").json(&["grant", "a", "storage"])["ineffective"],
        json!(["storage"])
    );
}

#[test]
fn a_script_cannot_catch_a_denial() {
    let world = World::new();
    failed(&world.eval(&format!("try {{ {REMEMBER} }} catch {{ }} 1"), ""), "permission_denied", "storage");
    failed(
        &world.eval(&format!("let a = [1, 2]; a.sort(|x, y| {{ {REMEMBER}; 0 }}); 1"), ""),
        "permission_denied",
        "storage",
    );
}

#[test]
fn a_called_skill_has_no_more_rights_than_its_caller() {
    let world = World::new();
    world
        .script("inner", "", REMEMBER)
        .script("outer", "", r#"call_skill("inner")"#)
        .run(&["grant", "inner", "storage"]);
    failed(&world.json(&["run", "outer"]), "permission_denied", "jineng grant outer storage");
    world.run(&["grant", "outer", "storage"]);
    assert_eq!(world.json(&["run", "outer"])["calls"][0]["skill"], "inner");
    failed(&world.eval(r#"call_skill("probe")"#, ""), "limit_exceeded", "8 deep");
}

#[test]
fn a_secret_reaches_the_script_and_nothing_else() {
    let world = World::new();
    world.script(
        "s",
        "",
        r#"let key = secret("KILN_KEY"); log(key); call_tool("storage", #{action: "get", key: key}); [key, key.len()]"#,
    );
    let mut command = world.command(&["--json", "run", "s", "--allow", "secret:KILN_KEY,storage"]);
    command.env("KILN_KEY", "cone-six-1222");
    let shown = finish(command, "").out + world.run(&["runs", "--json"]).out.as_str();
    assert!(shown.contains(r#"["[redacted]",13]"#) && !shown.contains("cone-six"), "{shown}");
    failed(&world.json(&["run", "s"]), "permission_denied", "secret:KILN_KEY");
}

#[test]
fn a_mistake_in_the_config_is_located_without_quoting_a_token() {
    let world = World::new();
    for text in ["\n[notify.telegram]\ntoken = 12:hush-hush", "\n[notify]\ntelegram = \"12:hush-hush\""] {
        let ran = world.config(text).run(&["list"]);
        assert!(ran.code == 2 && ran.err.contains("line 3") && !ran.err.contains("hush"), "{}", ran.err);
    }
}

#[test]
fn processes_share_the_record_and_it_keeps_only_the_newest() {
    let world = World::new();
    world.script("a", "", REMEMBER).config("[run]\nkeep_runs = 10");
    std::thread::scope(|scope| {
        for _ in 0..12 {
            scope.spawn(|| assert_eq!(world.run(&["run", "a", "--allow", "storage"]).err, ""));
        }
    });
    let runs = world.json(&["runs", "A"])["runs"].clone();
    assert_eq!(runs.as_array().unwrap().len(), 10);
    assert_eq!(runs[0]["calls"][0]["decisions"], json!([{"permission": "storage", "by": "allow"}]));
    assert_eq!(world.json(&["runs", "--database", "sqlite:other.db"])["runs"], json!([]));
}

#[test]
fn a_model_reaches_only_the_tools_that_a_skill_lists_or_a_grant_names() {
    let world = World::new();
    world.skill("plain", "x", "").skill("lister", "x\ntools: [storage]", "").script(
        "ship",
        "disable-model-invocation: true",
        "1",
    );
    ["plain", "lister"].iter().for_each(|name| drop(world.run(&["grant", name, "storage"])));
    let mut client = Client::start(&world, LIBRARY);
    let mut list = |skill: &str| {
        client.call("call_tool", json!({"skill": skill, "tool": "storage", "arguments": {"action": "list"}}))
    };
    assert_eq!(list("lister").unwrap(), r#"{"keys":[]}"#);
    assert!(list("plain").unwrap_err().contains("ask them to run `jineng grant plain tool:storage`"));
    world.run(&["grant", "plain", "tool:storage"]);
    assert!(list("plain").is_ok());
    assert!(client.call("load_skill", json!({"skill": "plain"})).unwrap().contains("- storage: "));
    assert!(client.call("run_skill", json!({"skill": "ship"})).unwrap_err().contains("only by the user"));
}

#[test]
fn elicitation_allows_once_or_always_and_anything_else_is_no() {
    let world = World::new();
    world.script("count", "permissions: [storage]", COUNT);
    let mut client = Client::with_capabilities(&world, LIBRARY, json!({"elicitation": {}}));
    let mut run = |reply: Value| {
        client.send(
            json!({"id": 1, "method": "tools/call", "params": {"name": "run_skill", "arguments": {"skill": "count"}}}),
        );
        let question = client.wait_for(|message| message["method"] == "elicitation/create");
        assert!(
            question["params"]["message"].as_str().unwrap().contains("declares: storage\n  its script names: storage")
        );
        client.send(json!({"id": question["id"], "result": reply}));
        column(&client.wait_for(|message| message.get("result").is_some())["result"]["content"], "text").concat()
    };
    assert!(run(json!({"action": "decline", "content": {"allow": "always"}})).contains("did not agree"));
    assert_eq!(run(json!({"action": "accept", "content": {"allow": "once"}})), "1");
    assert_eq!(run(json!({"action": "accept", "content": {"allow": "always"}})), "2");
    assert_eq!(client.call("run_skill", json!({"skill": "count"})).unwrap(), "3");
}

#[test]
fn a_long_result_is_cut_for_a_model_and_printing_does_not_break_the_protocol() {
    let world = World::new();
    world.script("long", "", r#"print("x"); let s = "a\n"; s.pad(50000, '窑'); s"#).config("[budget]\nrun = 200");
    let text = Client::start(&world, LIBRARY).call("run_skill", json!({"skill": "long", "args": "{}"})).unwrap();
    assert!(text.starts_with("a\n窑") && text.chars().count() < 600 && text.contains("more characters"), "{text}");
}
