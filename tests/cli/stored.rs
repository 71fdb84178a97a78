//! What a release stored opens whole. The fixtures are never edited. `tests/peers/test_stored.py` has those that need a peer.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::serve::Server;
use crate::world::{World, column, output};

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(path)
}

/// Copies files from a folder of fixtures to a folder of the world.
fn restore(world: &World, from: &str, names: &[&str], to: &str) {
    for name in names {
        world.file(&format!("{to}/{name}"), fs::read(fixture(from).join(name)).unwrap());
    }
}

fn version_1() -> World {
    let world = World::new();
    restore(&world, "v1", &["jineng.db", "config.toml"], "home/.jineng");
    restore(&world, "v1", &["jineng.lock", "tally.zip"], "project");
    world
}

#[test]
fn what_version_1_stored_opens_whole() {
    let world = version_1();
    let mut off = world.json(&["list", "--all"])["skills"].as_array().unwrap().clone();
    off.retain(|skill| skill["status"] == "disabled");
    assert_eq!(column(&off.into(), "name"), ["bond-monitor"]);
    assert_eq!(world.json(&["grant", "stock-monitor"])["granted"], json!(["notify"]));
    let schedule = &world.json(&["schedule", "list"])["schedules"][0];
    assert_eq!([&schedule["cron"], &schedule["tz"], &schedule["args"]["note"]], ["0 8 * * *", "Asia/Shanghai", "早"]);
    assert_eq!(world.json(&["runs"])["runs"][0]["output"], 1);
    assert_eq!(world.json(&["runs", "--ok"]), world.json(&["runs"]));
    world.run(&["schedule", "remove", "1"]).says(0, "");

    // The upload, its grant and its stored count, through a token that is held to an agent.
    let server = Server::start(&world);
    let token = include_str!("../fixtures/v1/token").trim();
    assert_eq!(output(server.ask(token, "POST /v1/skills/tally/run", json!({})).1), 2);
    assert_eq!(server.admin("GET /v1/skills/tally", Value::Null)["revisions"].as_array().unwrap().len(), 2);

    world.run(&["sync"]).says(0, "tally");
    world.run(&["verify"]).says(0, "");
    assert_eq!(world.text("project/jineng.lock"), include_str!("../fixtures/v1/jineng.lock"));
}

#[test]
fn what_a_newer_version_stored_is_refused_and_left_alone() {
    let world = version_1();
    let refuses = |path: &str, command: &[&str]| {
        let before = fs::read(world.path(path)).unwrap();
        world.run(command).says(2, "format version 99").says(2, "upgrade jineng");
        assert!(fs::read(world.path(path)).unwrap() == before, "{path} was changed");
    };
    world.file(
        "project/jineng.lock",
        world.text("project/jineng.lock").replacen("\"version\": 1", "\"version\": 99", 1),
    );
    refuses("project/jineng.lock", &["add", "./tally.zip"]);
    let newer = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time) VALUES (99, '', 1, x'00', 0)";
    rusqlite::Connection::open(world.path("home/.jineng/jineng.db")).unwrap().execute(newer, []).unwrap();
    refuses("home/.jineng/jineng.db", &["grant", "stock-monitor", "network"]);
    world.config("version = 99\n[later]\n");
    refuses("home/.jineng/config.toml", &["disable", "stock-monitor"]);
}

#[test]
fn version_3_of_the_database_opens_whole() {
    let world = version_1();
    restore(&world, "database-v3", &["jineng.db"], "home/.jineng");
    let schedule = &world.json(&["schedule", "list"])["schedules"][0];
    assert_eq!([&schedule["paused"], &schedule["args"]["note"]], [&json!(true), &json!("早")]);
    assert_eq!(world.json(&["agent", "list"])["agents"][0]["instructions"], "只谈烧窑。");
    assert_eq!(world.json(&["runs", "--ok"])["runs"][0]["output"], 1);
    assert_eq!(world.json(&["search", "quokka zebra"])["matches"][0]["name"], "stock-monitor");
    let usage = world.json(&["usage"]);
    let used = usage["skills"].as_array().unwrap().iter().find(|skill| skill["name"] == "stock-monitor").unwrap();
    assert!(used["last_used"].as_str().unwrap().starts_with("2026-12-31"), "{used}");

    let token = include_str!("../fixtures/database-v3/token").trim();
    assert_eq!(output(Server::start(&world).ask(token, "POST /v1/skills/tally/run", json!({})).1), 2);
}

#[test]
fn version_2_of_the_lock_file_is_installed_whole() {
    let world = World::new();
    let files = ["jineng.lock", "source/done.md", "source/work/plan/SKILL.md", "source/basics/SKILL.md"];
    restore(&world, "lock-v2", &files, "project");
    world.run(&["sync"]).says(0, "Installed my-plan");
    let installed = world.text("project/.agents/skills/my-plan/SKILL.md");
    assert!(installed.contains("(from-source/done.md), and [the basics](../basics/SKILL.md)"));
    assert_eq!(world.text("project/jineng.lock"), include_str!("../fixtures/lock-v2/jineng.lock"));
}

#[test]
fn a_stored_install_history_still_rolls_back() {
    let world = World::new();
    world.file("project/tides/SKILL.md", "---\nname: tides\ndescription: Looks up tides.\n---\nSecond.\n");
    world.run(&["add", "./tides"]).says(0, "Installed");
    // The history's folder is named after the project's path, so the install above is needed to find it.
    let folder = fs::read_dir(world.path("home/.jineng/installs")).unwrap().next().unwrap().unwrap().path();
    for file in fs::read_dir(fixture("install-history-v1")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.join(file.file_name())).unwrap();
    }
    world.run(&["rollback", "tides"]).says(0, "tides");
    assert!(world.text("project/.agents/skills/tides/SKILL.md").ends_with("First.\n"));
}
