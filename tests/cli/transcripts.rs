//! `learn --from`. The transcripts that real clients write are read in `tests/peers`.

use serde_json::{Value, json};

use crate::usage::{first_match, uses};
use crate::world::World;

fn studio(path: &str, lines: &[Value]) -> World {
    let world = World::new();
    world.skill("kiln", "Logs firings.", "").skill("rota", "Plans shifts.", "");
    world.file(path, lines.iter().map(|line| format!("{line}\r\n")).collect::<String>() + "{\"type\": \"us");
    world
}

#[test]
fn a_call_on_several_lines_or_in_a_copied_conversation_counts_once() {
    let at = (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(48)).to_string();
    let user = |text: &str| json!({"type": "user", "timestamp": at, "message": {"content": text}});
    let load = |id: &str, skill: &str| json!({"type": "assistant", "timestamp": at, "message": {"content": [{"type": "tool_use", "id": id, "name": "Skill", "input": {"skill": skill}}]}});
    let notice = json!({"type": "attachment", "attachment": {"content": ["[jineng] These may fit.\n- rota (arguments: day): Plans shifts."]}});
    let lines = [
        user("stoneware bisque schedule"),
        user("<system-reminder>okapi zebra</system-reminder>"),
        load("1", "kiln"),
        load("1", "kiln"),
        user("<command-name>/model</command-name><command-args>okapi zebra</command-args>"),
        load("2", "kiln"),
        user("zeppelin airships"),
        notice,
        load("3", "rota"),
    ];
    let world = studio("home/.claude/projects/p/one.jsonl", &lines);
    world.file("home/.claude/projects/p/two.jsonl", world.text("home/.claude/projects/p/one.jsonl"));
    for counted in [3, 0] {
        assert_eq!(
            world.json(&["learn", "--from", "claude-code"]),
            json!({"conversations": 2, "uses": counted, "learned": 2, "skipped": []})
        );
    }
    assert_eq!(
        (uses(&world), &world.json(&["usage", "--since", "1d"])["skills"][0]["uses"]),
        (json!({"kiln": 2, "rota": 1}), &json!(0))
    );
    assert_eq!(["stoneware", "okapi"].map(|request| first_match(&world, request)), ["kiln", ""]);
    let decision = |request: &str| world.json_of_library(&["search", request])["decision"].clone();
    assert_eq!([decision("stoneware bisque schedule"), decision("zeppelin airships")], ["shortlist", "none"]);
}

#[test]
fn cursors_lines_have_no_times_or_ids() {
    let read = json!({"type": "tool_use", "name": "Read", "input": {"path": "/a/.agents/skills/kiln/SKILL.md"}});
    let lines = [
        json!({"role": "user", "message": {"content": [{"type": "text", "text": "<user_query>\nstoneware bisque\n</user_query>"}]}}),
        json!({"role": "assistant", "message": {"content": [read]}}),
        json!({"role": "assistant", "message": {"content": [read]}}),
    ];
    let world = studio("home/.cursor/projects/p/agent-transcripts/a/a.jsonl", &lines);
    world.run(&["learn", "--from", "cursor"]).says(0, "counted 1 new use and learned from 1 request");
    assert_eq!(first_match(&world, "bisque"), "kiln");
    world.run(&["learn", "--from", "codex"]).says(1, "no transcripts");
    world.run(&["learn", "--from", "zed"]).says(2, "use one of claude-code");
}
