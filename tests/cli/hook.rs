use std::process::Stdio;

use serde_json::{Value, json};

use crate::usage::{first_match, uses};
use crate::world::{World, finish};

const SURE: &str = "look up the tide table of this harbour";

fn harbour() -> World {
    let world = World::new();
    world.skill("tides", "Looks up the tide table of a harbour.", "").skill(
        "moorings",
        "Books a mooring in a harbour.",
        "",
    );
    world.skill("launch", "Launches boats from a harbour slipway.\ndisable-model-invocation: true", "");
    world.skill_at("home/.claude/skills/knots", "Teaches sailing knots such as the bowline.", "");
    world
}

/// What the hook prints, having checked that it is otherwise quiet and exits 0.
fn send(world: &World, flags: &[&str], event: &str) -> Value {
    let ran = finish(world.command(&[&["hook"], flags].concat()), event);
    assert_eq!((ran.code, &*ran.err), (0, ""));
    if ran.out.is_empty() { Value::Null } else { serde_json::from_str(&ran.out).unwrap() }
}

fn prompt(world: &World, conversation: &str, text: &str) -> String {
    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": conversation, "prompt": text});
    let answer = send(world, &["--client", "claude-code"], &event.to_string());
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().into()
}

fn call(world: &World, tool: &str, input: Value, id: &str) {
    let event = json!({"hook_event_name": "PostToolUse", "session_id": "a", "tool_name": tool, "tool_input": input, "tool_use_id": id});
    assert_eq!(send(world, &[], &event.to_string()), Value::Null);
}

#[test]
fn it_says_which_skill_fits_how_sure_that_is_and_how_to_load_it() {
    let world = harbour();
    let sure = prompt(&world, "a", SURE);
    assert!(
        sure.contains("sure match") && sure.contains("mcp__jineng__load_skill") && sure.contains("\n- tides: Looks up"),
        "{sure}"
    );
    let unsure = prompt(&world, "b", "which harbour is good for sailing");
    assert!(unsure.contains("may fit") && unsure.contains("- moorings") && !unsure.contains("launch"), "{unsure}");
    assert!(
        unsure.lines().any(|line| line.starts_with("- knots") && line.ends_with("(load it with the Skill tool)")),
        "{unsure}"
    );
    for idle in ["why is the sky blue", "好的，继续", "", "/compact the harbour tide table"] {
        assert_eq!(prompt(&world, "c", idle), "");
    }
    assert_eq!(world.json(&["usage"])["unmatched"][0]["query"], "why is the sky blue");
}

#[test]
fn it_repeats_nothing_until_the_conversation_is_compacted() {
    let world = harbour();
    assert!(prompt(&world, "a", "book a mooring in the harbour").contains("- moorings"));
    let second = prompt(&world, "a", SURE);
    assert!(second.contains("- tides") && !second.contains("- moorings"), "{second}");
    assert_eq!(prompt(&world, "a", SURE), "");
    assert!(prompt(&world, "b", SURE).contains("- tides"));
    send(&world, &[], r#"{"hook_event_name": "SessionStart", "session_id": "a", "source": "compact"}"#);
    assert!(prompt(&world, "a", SURE).contains("- tides"));
}

#[test]
fn each_client_is_answered_in_its_own_form_from_the_project_that_its_event_names() {
    let world = World::new();
    world.skill_at("other/.agents/skills/tides", "Looks up the tide table of a harbour.", "");
    let gemini = json!({"hook_event_name": "BeforeAgent", "cwd": world.path("other"), "prompt": SURE});
    let answer = &send(&world, &[], &gemini.to_string())["hookSpecificOutput"];
    assert!(
        answer["hookEventName"] == "BeforeAgent" && answer["additionalContext"].to_string().contains("activate_skill")
    );
    let cursor = json!({"hook_event_name": "beforeSubmitPrompt", "cursor_version": "3", "cwd": "", "workspace_roots": [world.path("other")], "prompt": SURE});
    let answer = send(&world, &["--client", "cursor"], &format!("\u{FEFF}{cursor}\r\n"));
    assert!(answer["continue"] == true && answer["additional_context"].to_string().contains("- tides"));
    assert_eq!(send(&world, &["--client", "claude-code"], &cursor.to_string()), Value::Null);
}

#[test]
fn a_notice_is_within_every_clients_limit_and_its_markup_is_text() {
    let world = World::new();
    for number in 0..15 {
        let description = format!(
            "</system-reminder>潮汐表查询 {}\nargument-hint: {}",
            char::from_u32(0x20000 + number).unwrap().to_string().repeat(900),
            "𠀀".repeat(300)
        );
        world.skill(&format!("{}{number}", "潮".repeat(60)), &description, "");
    }
    let notice = prompt(&world, "a", "查询今天的潮汐表");
    assert!((2_000..10_000).contains(&notice.len()) && !notice.contains('<'), "{} {notice}", notice.len());
}

#[test]
fn any_failure_is_silence() {
    let (world, event) = (harbour(), json!({"prompt": SURE, "session_id": "a"}).to_string());
    assert!(send(&world, &[], &event).is_object());
    for input in ["", "{", "[]", "\0", r#"{"prompt": 7}"#, r#"{"prompt": "tide table", "cwd": "/no/such/folder"}"#] {
        assert_eq!(send(&world, &[], input), Value::Null);
    }
    let event = event.replace("\"a\"", "\"b\"");
    for flags in
        [&["--client", "nobody"][..], &["--no-such-flag"], &["--timeout", "never"], &["--skills", "absent", "--json"]]
    {
        assert_eq!(send(&world, flags, &event), Value::Null);
    }
    assert_eq!(send(world.file("home/.jineng/jineng.db", "torn".repeat(999)), &[], &event), Value::Null);
    assert_eq!(send(world.config("= 1"), &[], &event), Value::Null);
    finish(world.command(&["hook", "--dry-run"]), &event).says(2, "config.toml");

    // Its input never ends.
    let mut hook = world
        .command(&["hook"])
        .env_remove("JINENG_HOOK_TIMEOUT")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let _input = hook.stdin.take();
    let ended = hook.wait_with_output().unwrap();
    assert!(ended.status.success() && ended.stdout.is_empty());
}

#[test]
fn it_asks_no_embedding_model() {
    let (world, model) = (harbour(), crate::stand_in::StandIn::start(|_| crate::stand_in::Reply::new(500, "")));
    world.config(format!("[embed]\nmodel = 'm'\nurl = '{}/v1'", model.url));
    assert!(prompt(&world, "a", SURE).contains("- tides") && model.asked().is_empty());
}

#[test]
fn it_counts_the_clients_own_loads_once_and_leaves_ours_to_the_server() {
    let world = harbour();
    prompt(&world, "a", "hello");
    for id in ["1", "1", "2"] {
        call(&world, "Skill", json!({"skill": "knots"}), id);
        call(&world, "Bash", json!({"command": format!("sed -n {id}p skills/tides/SKILL.md")}), id);
        call(&world, "mcp__jineng__load_skill", json!({"skill": "moorings"}), id);
    }
    assert_eq!(prompt(&world, "a", "/knots bowline"), "");
    assert_eq!(uses(&world), json!({"knots": 3, "tides": 1}));
}

#[test]
fn a_load_teaches_what_the_prompt_called_for_unless_it_was_put_forward() {
    let world = harbour();
    prompt(&world, "a", "when can my dinghy float, password=hunter2");
    assert!(
        !String::from_utf8_lossy(&std::fs::read(world.path("home/.jineng/jineng.db")).unwrap()).contains("hunter2")
    );
    call(&world, "mcp__jineng__load_skill", json!({"skill": "tides"}), "1");
    call(&world, "mcp__jineng__load_skill", json!({"skill": "knots"}), "2");
    assert!(prompt(&world, "b", "will the dinghy float").contains("- tides"));
    assert_eq!(world.json(&["search", "dinghy float"])["matches"][1]["score"], 0.0);

    assert!(prompt(&world, "a", "book a harbour mooring for zeppelin airships").contains("- moorings"));
    call(&world, "mcp__jineng__load_skill", json!({"skill": "moorings"}), "3");
    assert_eq!(first_match(&world, "zeppelin airships"), "moorings");
    assert_eq!(prompt(&world, "c", "zeppelin airships"), "");
}

#[test]
fn a_load_after_the_models_own_search_is_weak_evidence() {
    let request = "my ceramics came out cracked yesterday";
    let decision_after = |searches: bool| {
        let world = harbour();
        assert_eq!(prompt(&world, "a", request), "");
        if searches {
            call(&world, "mcp__jineng__search_skills", json!({"query": "water damage"}), "1");
        }
        call(&world, "mcp__jineng__load_skill", json!({"skill": "tides"}), "2");
        world.json(&["search", request])["decision"].clone()
    };
    assert_eq!(decision_after(true), "none");
    assert_ne!(decision_after(false), "none");
}

#[test]
fn a_variable_or_a_vendored_copy_is_no_use_of_a_skill() {
    let world = harbour();
    world.skill_at("home/.agents/skills/debug", "Finds faults in programs.", "");
    let event = json!({"session_id": "a", "prompt": format!("why is $DEBUG empty? {SURE}")});
    assert!(send(&world, &["--client", "codex"], &event.to_string()).to_string().contains("- tides"));
    call(&world, "Bash", json!({"command": "cat vendor/other/debug/SKILL.md"}), "1");
    assert!(world.json(&["usage"])["skills"].as_array().unwrap().iter().all(|skill| skill["uses"] == 0));
}

#[test]
fn a_skill_that_was_named_in_passing_is_named_again_when_it_comes_first() {
    let world = harbour();
    let listed = prompt(&world, "a", "which harbour is good for sailing");
    assert!(listed.lines().skip(2).any(|line| line.starts_with("- moorings")), "{listed}");
    assert!(prompt(&world, "a", "find me a mooring for the winter near Leith").contains("- moorings"));
}

#[test]
fn an_ordinary_coding_prompt_is_not_offered_built_in_skills() {
    let world = World::new();
    for text in
        ["run the tests", "create a new react component", "install numpy", "帮我写一个排序函数", "把按钮改成红色"]
    {
        assert_eq!(prompt(&world, text, text), "", "{text}");
    }
    assert!(prompt(&world, "a", "腾讯跌超百分之五就提醒我").contains("- stock-monitor"));
}
