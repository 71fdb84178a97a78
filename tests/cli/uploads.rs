use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::archives::{ENTRY, zip};
use crate::serve::{OWNER, Server, eventually};
use crate::stand_in::{Reply, StandIn};
use crate::world::{World, column};

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

fn unpacked(world: &World) -> Vec<PathBuf> {
    files_below(&world.path("home/.jineng/cache/uploads"))
}

/// How many unpacked files have this text in them.
pub fn copies(world: &World, text: &str) -> usize {
    unpacked(world).iter().filter(|path| fs::read_to_string(path).is_ok_and(|found| found.contains(text))).count()
}

fn upload(server: &Server, files: &[(&str, &str)]) -> (u16, Value) {
    server.send(OWNER, "POST /v1/skills", &[], zip(&[&[("SKILL.md", ENTRY)], files].concat()))
}

#[cfg(unix)]
#[test]
fn an_upload_that_cannot_be_unpacked_is_not_stored() {
    let world = World::new();
    let server = Server::start(&world);
    let (status, problem) = upload(&server, &[(&vec!["d".repeat(250); 20].join("/"), "")]);
    assert_eq!((status, problem["code"].as_str()), (422, Some("package_invalid")), "{problem}");
    world.run(&["remove", "kiln", "--upload"]).says(1, "no skill is named `kiln`");
    eventually(|| unpacked(&world).is_empty());
}

#[test]
fn a_stored_upload_that_cannot_be_unpacked_costs_only_itself_and_can_be_deleted() {
    let world = World::new();
    let server = Server::start(&world);
    upload(&server, &[]);
    server.upload("glaze", 1);
    drop(server);
    let database = rusqlite::Connection::open(world.path("home/.jineng/jineng.db")).unwrap();
    database.execute("UPDATE revisions SET archive = x'504b' WHERE skill = 'kiln'", []).unwrap();
    fs::remove_dir_all(world.path("home/.jineng/cache")).unwrap();
    let server = Server::start(&world);
    assert_eq!(column(&server.admin("GET /v1/skills", Value::Null)["skills"], "name"), ["glaze"]);
    assert_eq!(server.ask(OWNER, "GET /v1/skills/kiln", Value::Null).1["code"], "skill_broken");
    eventually(|| world.text("logs/server").contains("the upload `kiln` cannot be unpacked"));
    world.run(&["remove", "kiln", "glase", "--upload"]).says(1, "`glase`");
    world.run(&["remove", "kiln", "--upload", "--dry-run"]).says(0, "Would remove kiln");
    world.run(&["remove", "kiln", "--upload"]).says(0, "Removed kiln");
    eventually(|| server.ask(OWNER, "GET /v1/skills/kiln", Value::Null).1["code"] == "unknown_skill");
}

#[test]
fn damage_to_the_cache_changes_no_answer() {
    let world = World::new();
    let server = Server::start(&world);
    upload(&server, &[("SKILL.rhai", "42"), ("notes/a.md", "cone six")]);
    let answers = || {
        let paths = ["", "/kiln", "/kiln/files/notes/a.md"];
        let read = paths.map(|path| server.admin(&format!("GET /v1/skills{path}"), Value::Null));
        let shell = server.admin("POST /v1/skills/kiln/shell", json!({"command": "cat /skill/notes/a.md"}));
        (read, shell, server.admin("POST /v1/skills/kiln/run", json!({}))["output"].clone())
    };
    let before = answers();
    assert_eq!((&before.0[2], &before.2), (&json!("cone six"), &json!(42)));
    for path in unpacked(&world) {
        fs::write(&path, "").unwrap();
        assert_eq!(answers(), before, "{} is empty", path.display());
        fs::remove_file(&path).unwrap();
        assert_eq!(answers(), before, "{} is missing", path.display());
    }
    fs::remove_dir_all(world.path("home/.jineng/cache/uploads")).unwrap();
    assert_eq!(answers(), before);
}

#[test]
fn old_revisions_and_deleted_uploads_leave_the_disk_of_every_replica() {
    let (world, other) = (World::new(), World::new());
    let database = world.path("home/.jineng/jineng.db");
    let replica = || Server::start_with(&other, &[("JINENG_DATABASE", database.to_str().unwrap())]);
    let (server, second) = (Server::start(&world), replica());
    for text in ["first draft", "second draft"] {
        upload(&server, &[("a.md", text)]);
        eventually(|| [&world, &other].map(|world| [text, "draft"].map(|text| copies(world, text))) == [[1, 1]; 2]);
    }
    drop(second);
    server.admin("DELETE /v1/skills/kiln", Value::Null);
    assert_eq!((unpacked(&world), copies(&other, "draft")), (vec![], 1));
    drop(replica());
    assert_eq!(unpacked(&other), Vec::<PathBuf>::new());
}

#[test]
fn a_run_keeps_its_revision_on_disk_until_it_ends() {
    let world = World::new();
    let server = Server::start(&world);
    let (release, released) = mpsc::channel();
    let slow = StandIn::start(move |_| released.recv().map(|()| Reply::new(200, "")).unwrap());
    let script = format!(r#"call_tool("http_request", #{{url: "{}"}}); 1"#, slow.url);
    upload(&server, &[("SKILL.rhai", &script), ("a.md", "first draft")]);
    server.admin("POST /v1/skills/kiln/grant", json!({"permissions": [slow.permission()]}));
    std::thread::scope(|scope| {
        let run = scope.spawn(|| server.admin("POST /v1/skills/kiln/run", json!({})));
        eventually(|| slow.asked().len() == 1);
        upload(&server, &[("a.md", "second draft")]);
        // Another process with the same cache must leave the folder too.
        world.run(&["remove", "kiln", "--upload"]).says(0, "Removed");
        let kept = copies(&world, "first draft");
        release.send(()).unwrap();
        assert_eq!((kept, &run.join().unwrap()["output"]), (1, &json!(1)));
    });
    eventually(|| unpacked(&world).is_empty());
}
