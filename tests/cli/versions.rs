//! Versions on a hub, and the indexes of other sites.

use serde_json::{Value, json};

use crate::archives::{ENTRY, zip};
use crate::installs::lock;
use crate::serve::Server;
use crate::stand_in::{Reply, StandIn};
use crate::world::{Ran, World};

const MEMO: &str = "project/.agents/skills/memo/SKILL.md";

fn write(world: &World, version: &str, body: &str) {
    world.skill_at("source/memo", &format!("Writes memos.\nversion: {version}"), body);
}

/// Returns a server, and a user who may publish to it.
fn hub(host: &World) -> (Server, World) {
    let (server, world) = (Server::start(host), World::new());
    world.config(format!("[hubs.team]\nurl = '{}'\ntoken = '{}'", server.url, server.token("publish", None)));
    (server, world)
}

fn publish(world: &World, version: &str, body: &str) -> Ran {
    write(world, version, body);
    world.run(&["hub", "publish", "../source/memo"])
}

#[test]
fn a_version_means_its_first_content_however_many_revisions_follow() {
    let host = World::new();
    let (_server, world) = hub(&host);
    publish(&world, "1.0.0", "First").says(0, "revision 1");
    publish(&world, "2.0.0", "Second").says(0, "revision 2");
    for attempt in 0..21 {
        publish(&world, "1.0.0", &format!("Other {attempt}")).says(0, "first published with other content");
    }
    world.run(&["add", "hub:memo", "--dry-run"]).says(0, "first published with other content");
    world.run(&["add", "hub:memo@3"]).says(1, "it has 2.0.0, 1.0.0");
    world.run(&["add", "hub:memo@^1"]).says(0, "the newest version is 2.0.0");
    assert!(world.text(MEMO).contains("First"));

    publish(&world, "1.10.0", "Better").says(0, "");
    world.run(&["hub", "search", "memos"]).says(0, "versions: 2.0.0, 1.10.0, 1.0.0");
    let before = lock(&world);
    world.run(&["outdated"]).says(0, "→ 1.10.0");
    assert_eq!(lock(&world), before);
    world.run(&["update"]).says(0, "  -First\n  +Better");
    world.run(&["outdated"]).says(0, "stays within its range; the newest version is 2.0.0");
}

#[test]
fn a_hub_can_refuse_a_reused_version_and_a_publisher_can_only_publish() {
    let host = World::new();
    let (server, world) = hub(host.config("[serve]\nimmutable_versions = true"));
    publish(&world, "1.0.0", "First").says(0, "revision 1");
    publish(&world, "1.0.0", "First").says(0, "revision 1");
    publish(&world, "1.0.0", "Other").says(1, "give the skill a new version");
    let publisher = server.admin("POST /v1/tokens", json!({"name": "author", "scope": "publish"}))["token"].clone();
    for line in ["POST /v1/skills/memo/grant", "POST /v1/skills/memo/run", "DELETE /v1/skills/memo", "GET /v1/tokens"] {
        assert_eq!(server.ask(publisher.as_str().unwrap(), line, json!({})).0, 403, "{line}");
    }
    assert_eq!(server.send(&server.token("run", None), "POST /v1/skills", &[], zip(&[("SKILL.md", ENTRY)])).0, 403);
}

#[test]
fn a_static_hub_keeps_its_versions_from_one_build_to_the_next() {
    let world = World::new();
    let build = |version: &str, body: &str, flags: &[&str]| {
        write(&world, version, body);
        world.run(&[&["hub", "build", "../source", "-o", "../site"], flags].concat())
    };
    build("1.0.0", "First", &[]).says(0, "");
    build("2.0.0", "Second", &[]).says(0, "");
    build("1.0.0", "Other", &["--immutable-versions"]).says(1, "new version");
    build("1.0.0", "Other", &[]).says(0, "first published with other content");
    let folder = world.path("site");
    let site = StandIn::start(move |asked| Reply::new(200, std::fs::read(folder.join(&asked.path[1..])).unwrap()));
    world.config(format!("[hubs.site]\nurl = '{}'", site.url)).run(&["add", "memo@1.0.0"]).says(0, "Installed");
    assert!(world.text(MEMO).contains("First"));
}

/// Checks that a skill is installed from a site, and again from the lock file alone.
fn installs_from(address: &str, file: &str) -> Value {
    let (world, other) = (World::new(), World::new());
    world.run(&["add", address]).says(0, "Installed");
    other.file("project/jineng.lock", world.text("project/jineng.lock")).run(&["sync"]).says(0, "Installed");
    other.run(&["update"]).says(0, "Unchanged");
    assert_eq!(other.text(&format!("project/.agents/skills/{file}")), "x");
    other.json(&["list", "--skills", ".agents/skills"])["skills"][0]["name"].clone()
}

#[test]
fn the_older_index_lists_files() {
    let site = StandIn::start(|asked| match asked.path.strip_prefix("/.well-known/skills/") {
        Some("index.json") => {
            Reply::json(json!({"skills": [{"name": "kiln", "description": "K.", "files": ["SKILL.md", "a/窑 1.md"]}]}))
        }
        Some("kiln/SKILL.md") => Reply::new(200, ENTRY),
        Some("kiln/a/%E7%AA%91%201.md") => Reply::new(200, "x"),
        _ => Reply::new(404, ""),
    });
    assert_eq!(installs_from(&site.url, "kiln/a/窑 1.md"), "kiln");
}

#[test]
fn a_skill_that_is_listed_under_a_slug_gets_that_name() {
    let archive = zip(&[("SKILL.md", ENTRY), ("a.md", "x")]);
    let entry = json!({"name": "oven-pro", "type": "archive", "url": "/archive?version=1.0.0", "digest": jineng_package::sha256([&archive[..]])});
    let site = StandIn::start(move |asked| match &*asked.path {
        "/ann/skills/oven-pro/.well-known/agent-skills/index.json" => Reply::json(json!({"skills": [entry]})),
        "/archive?version=1.0.0" => Reply::new(200, archive.clone()),
        _ => Reply::new(404, ""),
    });
    assert_eq!(installs_from(&format!("{}/ann/skills/oven-pro", site.url), "oven-pro/a.md"), "oven-pro");
}
