//! Changing schedules and finding runs, at the command line and over HTTP.

use serde_json::{Value, json};

use crate::serve::{OWNER, Server, eventually};
use crate::world::{World, column};

fn ticking(every: &str) -> World {
    let world = World::new();
    world.script("tick", "", r#"if ctx.fail == "yes" { throw "asked to"; } params"#);
    world
        .run(&["schedule", "add", "tick", "--every", every, "--arg", "a=1", "--arg", "api_key=hunter2-key"])
        .says(0, "");
    world
}

fn schedule(world: &World) -> Value {
    world.json(&["schedule", "list"])["schedules"][0].clone()
}

#[test]
fn an_edit_changes_only_what_it_names_and_a_bad_one_changes_nothing() {
    let world = ticking("1d");
    let before = schedule(&world);
    let edited = world.json(&["schedule", "edit", "1", "--arg", "b=2", "--no-arg", "a"]);
    assert_eq!(
        (&edited["args"], &edited["next_at"]),
        (&json!({"api_key": "[redacted]", "b": "2"}), &before["next_at"])
    );
    world.run(&["schedule", "edit", "1", "--cron", "0 8 * * *", "--tz", "Asia/Shanghai"]).says(0, "08:00:00 CST");
    let changed = schedule(&world);
    assert!(changed["every"].is_null());
    for (flags, cause) in [(["--tz", "Mars"], "not a time zone"), (["--notify", "slack"], "no `slack` channel")] {
        world.run(&[&["schedule", "edit", "1"], &flags[..]].concat()).says(2, cause);
    }
    assert_eq!(schedule(&world), changed);
    for verb in ["edit", "pause", "resume", "run"] {
        assert_eq!(world.json(&["schedule", verb, "9"])["error"]["code"], "unknown_schedule");
    }
}

#[test]
fn with_no_server_a_run_on_request_happens_here_and_leaves_the_next_time_alone() {
    let world = ticking("1d");
    let next = schedule(&world)["next_at"].clone();
    let run = world.json(&["schedule", "run", "1"]);
    assert_eq!([&run["schedule"], &run["args"]], [&json!(1), &json!({"a": "1", "api_key": "[redacted]"})]);
    world.run(&["schedule", "edit", "1", "--arg", "fail=yes"]);
    world.run(&["schedule", "run", "1"]).says(1, "asked to");
    assert_eq!([&schedule(&world)["state"], &schedule(&world)["next_at"]], [&json!("failed"), &next]);
}

#[test]
fn a_paused_schedule_runs_only_on_request_and_then_in_the_server() {
    let world = World::new();
    world.script("whoami", "", r#"secret("WHO").len()"#).run(&["grant", "whoami", "secret:WHO"]);
    world.run(&["schedule", "add", "whoami", "--every", "1s"]);
    world.run(&["schedule", "pause", "1"]).says(0, "paused");
    world.script("tick", "", "1").run(&["schedule", "add", "tick", "--every", "1s"]);
    let server = Server::start_with(&world, &[("WHO", "the server")]);
    let count =
        |id: u8| server.admin(&format!("GET /v1/runs?schedule={id}"), Value::Null)["runs"].as_array().unwrap().len();
    eventually(|| count(2) >= 3);
    assert_eq!(count(1), 0);
    assert_eq!(world.json(&["schedule", "run", "1"])["output"], 10);
    assert_eq!(server.admin("POST /v1/schedules/1/run", Value::Null)["output"], 10);
    assert_eq!((count(1), &schedule(&world)["state"]), (2, &json!("paused")));
    assert_eq!(server.ask(&server.token("run", None), "POST /v1/schedules/1/resume", Value::Null).0, 403);
    server.admin("POST /v1/schedules/1/resume", Value::Null);
    eventually(|| count(1) > 2);
    assert_eq!(server.admin("PATCH /v1/schedules/1", json!({"every": "1d"}))["every"], "1d");
    assert_eq!(server.ask(OWNER, "PATCH /v1/schedules/1", json!({"skill": "tick"})).0, 400);
}

#[test]
fn a_single_time_that_passes_during_a_pause_is_not_called_done() {
    let world = ticking("1d");
    world.run(&["schedule", "pause", "1"]);
    let mut at = jiff::Timestamp::now();
    eventually(|| {
        at = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(2);
        world.run(&["schedule", "edit", "1", "--at", &at.to_string(), "--tz", "UTC"]).code == 0
    });
    eventually(|| jiff::Timestamp::now() > at);
    world.run(&["schedule", "resume", "1"]).says(0, "its time passed while it was paused");
    assert_eq!(schedule(&world)["state"], "warning");
}

#[test]
fn runs_are_filtered_and_successes_push_no_failure_out() {
    let world = ticking("1d");
    world.config("[run]\nkeep_runs = 2").run(&["run", "tick", "--arg", "fail=yes"]);
    (0..3).for_each(|_| _ = world.run(&["run", "tick"]));
    world.run(&["schedule", "run", "1"]);
    let ids =
        |runs: Value| Vec::from_iter(runs["runs"].as_array().unwrap().iter().map(|run| run["id"].as_i64().unwrap()));
    let server = Server::start(&world);
    for (flags, query, expected) in [
        ("--limit=9", "skill=&since=", vec![5, 4, 1]),
        ("--failed", "ok=false", vec![1]),
        ("--ok", "ok=true", vec![5, 4]),
        ("--schedule=1", "schedule=1", vec![5]),
        ("--since=1h", "since=1h", vec![5, 4, 1]),
        ("--until=1h", "until=2020-01-01", vec![]),
    ] {
        assert_eq!(ids(world.json(&["runs", flags])), expected);
        assert_eq!(ids(server.admin(&format!("GET /v1/runs?{query}"), Value::Null)), expected);
    }
    assert_eq!(server.ask(OWNER, "GET /v1/runs?since=soon", Value::Null).0, 400);
}

#[test]
fn an_admin_disables_a_skill_and_its_schedule_says_so() {
    let world = ticking("1d");
    let server = Server::start(&world);
    assert_eq!(server.ask(&server.token("run", None), "POST /v1/skills/tick/disable", Value::Null).0, 403);
    assert_eq!(server.admin("POST /v1/skills/tick/disable", Value::Null)["status"], "disabled");
    assert_eq!(server.ask(OWNER, "POST /v1/skills/tick/run", Value::Null).1["code"], "skill_disabled");
    assert_eq!(column(&schedule(&world)["problems"], "code"), ["skill_disabled"]);
    assert_eq!(server.admin("POST /v1/skills/tick/enable", Value::Null)["status"], "active");
}
