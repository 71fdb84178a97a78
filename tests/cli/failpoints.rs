//! Each command is made to fail at its first step, then at its second, and so on until it meets no failure.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::installs::git;
use crate::serve::{OWNER, Server, eventually};
use crate::uploads::copies;
use crate::world::{Ran, World, column, failed, finish};

const SKILLS: [&str; 2] = ["glaze", "kiln"];
const STORE: &str = r#"call_tool("storage", #{action: "set", key: "k", value: 1}); 7"#;

#[derive(Debug, Clone, PartialEq)]
enum Item {
    File(Vec<u8>),
    Link(PathBuf),
    Folder,
}

type Files = BTreeMap<PathBuf, Item>;

fn files(top: &Path) -> Files {
    let (mut found, mut folders) = (Files::new(), vec![top.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()) {
            let item = match fs::read_link(&path) {
                Ok(target) => Item::Link(target),
                Err(_) if path.is_dir() => Item::Folder,
                Err(_) => Item::File(fs::read(&path).unwrap()),
            };
            folders.extend((item == Item::Folder).then(|| path.clone()));
            found.insert(path, item);
        }
    }
    found
}

/// Puts the whole machine back as it was. Grants name their folders, so a copy at another path would not do.
fn restore(world: &World, saved: &Files) {
    fs::read_dir(world.path("")).unwrap().for_each(|entry| fs::remove_dir_all(entry.unwrap().path()).unwrap());
    for (path, item) in saved {
        match item {
            Item::File(bytes) => fs::write(path, bytes).unwrap(),
            Item::Link(target) => std::os::unix::fs::symlink(target, path).unwrap(),
            Item::Folder => fs::create_dir(path).unwrap(),
        }
    }
}

/// All that one skill has.
#[derive(Debug, PartialEq)]
struct Holdings {
    files: Files,
    is_granted: bool,
    /// How many stored values and schedules it has.
    rows: [i64; 2],
}

fn count(world: &World, rows: &str) -> i64 {
    let database = rusqlite::Connection::open(world.path("home/.jineng/jineng.db")).unwrap();
    database.query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0)).unwrap()
}

fn holdings(world: &World) -> [Holdings; 2] {
    SKILLS.map(|name| {
        let folder = world.path(&format!("project/.agents/skills/{name}"));
        let grants = format!("grants WHERE skill = '{name}'");
        // Starting the program is slow, so it is asked only whether a grant with another origin is in force.
        let is_granted = count(world, &format!("{grants} AND origin = '{}'", folder.display())) > 0
            || count(world, &grants) > 0
                && column(&world.json(&["grant", "--skills", "../tmp"])["grants"], "skill").contains(&name);
        let rows = ["storage WHERE skill", "schedules WHERE plan ->> 'skill'"]
            .map(|rows| count(world, &format!("{rows} = '{name}'")));
        Holdings { files: files(&folder), is_granted, rows }
    })
}

fn run(world: &World, arguments: &[&str], failpoint: &str) -> Ran {
    let mut command = world.command(&[&["--json"], arguments].concat());
    command.env("TMPDIR", world.path("tmp")).env("JINENG_FAILPOINT", failpoint);
    finish(command, "")
}

fn write_source(world: &World, source: &str, version: &str) {
    for name in SKILLS {
        world
            .skill_at(&format!("{source}/{name}"), "Acts.", version)
            .file(&format!("{source}/{name}/SKILL.rhai"), STORE);
    }
}

/// Two skills, each with a client's link, a grant, a stored value and a schedule. One has a file of the user's.
fn installed() -> World {
    let world = World::new();
    fs::create_dir(world.path("tmp")).unwrap();
    write_source(&world, "source", "one");
    world.run(&["add", "../source", "--client", "claude-code"]).says(0, "Installed");
    for name in SKILLS {
        for command in [&["grant", name, "storage"][..], &["run", name], &["schedule", "add", name, "--every", "1h"]] {
            world.run(&[command, &["--skills", ".agents/skills"]].concat()).says(0, "");
        }
    }
    world.file("project/.agents/skills/kiln/notes.txt", "mine");
    world
}

/// Checks every way in which the command can fail, and returns what the skills have once it has succeeded.
fn check(world: &World, arguments: &[&str]) -> [Holdings; 2] {
    let (old, start) = (holdings(world), files(&world.path("")));
    run(world, arguments, "").says(0, "");
    let (new, project) = (holdings(world), files(&world.path("project")));
    for mode in ["error", "outage", "kill"] {
        let mut has_stopped_midway = false;
        for step in 1.. {
            restore(world, &start);
            let ran = run(world, arguments, &format!("{mode}:{step}"));
            let Some(failpoint) = ran.err.lines().find(|line| line.starts_with("failpoint: ")) else { break };
            let context = format!("{mode}:{step}, {failpoint}\n{}", ran.out);
            let report: Value = serde_json::from_str(&ran.out).unwrap_or_default();
            let found = holdings(world);
            for (at, (now, (old, new))) in found.iter().zip(old.iter().zip(&new)).enumerate() {
                let has_failed = report["skills"][at]["error"].is_object();
                if now.files == old.files || has_failed && mode == "error" {
                    assert_eq!(now, old, "{context}");
                } else {
                    assert_eq!((&now.files, now.is_granted), (&new.files, new.is_granted), "{context}");
                    assert!(now.rows == old.rows || now.rows == new.rows && !has_failed, "{context}");
                }
            }
            has_stopped_midway |= (found[0].files == old[0].files) != (found[1].files == old[1].files);
            if ran.code != 0 || mode == "outage" || ran.out.contains("run the command again") {
                let again = run(world, arguments, "");
                assert_eq!(again.code, 0, "{context}{}{}", again.out, again.err);
                assert_eq!(holdings(world), new, "{context}");
            } else {
                assert_eq!(found, new, "{context}");
            }
            assert_eq!(files(&world.path("project")), project, "{context}");
            let mut temporary = files(&world.path("home"));
            temporary.retain(|path, _| path.to_string_lossy().contains(".jineng-"));
            temporary.extend(files(&world.path("tmp")));
            assert_eq!(temporary, Files::new(), "{context}");
        }
        assert!(has_stopped_midway, "no {mode} came between the swaps of the two skills");
    }
    new
}

#[track_caller]
fn assert_each(found: &[Holdings; 2], text: &str, is_granted: bool, rows: [i64; 2]) {
    for skill in found {
        let entry = skill.files.iter().find(|(path, _)| path.ends_with("SKILL.md")).map(|(_, item)| item);
        let body = match entry {
            Some(Item::File(bytes)) => std::str::from_utf8(bytes).unwrap().lines().last().unwrap(),
            _ => "",
        };
        assert_eq!((body, skill.is_granted, skill.rows), (text, is_granted, rows));
    }
}

#[test]
fn a_first_add_survives_a_failure_at_any_step() {
    let world = installed();
    world.run(&["remove", "glaze", "kiln"]).says(0, "Removed");
    assert_each(&check(&world, &["add", "../source", "--client", "claude-code"]), "one", false, [0, 0]);
}

#[test]
fn an_add_from_another_source_survives_a_failure_at_any_step_and_never_gets_the_grants() {
    let world = installed();
    write_source(&world, "other", "two");
    world.file("project/.agents/skills/glaze/SKILL.rhai", "// edited");
    assert_each(&check(&world, &["add", "../other", "--force"]), "two", false, [1, 1]);
}

#[test]
fn an_update_survives_a_failure_at_any_step() {
    let world = installed();
    write_source(&world, "source", "two");
    assert_each(&check(&world, &["update"]), "two", true, [1, 1]);
}

#[test]
fn a_rollback_survives_a_failure_at_any_step_and_is_not_taken_back_by_repeating_it() {
    let world = installed();
    write_source(&world, "source", "two");
    world.run(&["update"]).says(0, "Updated");
    assert_each(&check(&world, &["rollback", "glaze", "kiln"]), "one", true, [1, 1]);
    world.run(&["rollback", "glaze", "kiln"]).says(0, "Updated");
    assert_each(&holdings(&world), "two", true, [1, 1]);
}

#[test]
fn a_sync_that_drops_skills_survives_a_failure_at_any_step() {
    let world = installed();
    world.file("project/jineng.lock", r#"{"version": 1, "skills": {}}"#);
    assert_each(&check(&world, &["sync"]), "", false, [1, 1]);
}

#[test]
fn a_remove_survives_a_failure_at_any_step() {
    assert_each(&check(&installed(), &["remove", "glaze", "kiln"]), "", false, [0, 0]);
}

/// Kills the command at each step, and calls `then` after each kill.
fn after_each_kill(world: &World, arguments: &[&str], mut then: impl FnMut()) {
    let start = files(&world.path(""));
    for step in 1.. {
        restore(world, &start);
        if run(world, arguments, &format!("kill:{step}")).code == 0 {
            return assert!(step > 1);
        }
        then();
    }
}

#[test]
fn a_namesake_gets_nothing_from_a_skill_whose_removal_was_killed() {
    let (world, mut namesakes) = (installed(), 0);
    let run_glaze = || world.json(&["run", "glaze", "--skills", ".agents/skills"]);
    write_source(&world, "other", "two");
    after_each_kill(&world, &["remove", "glaze"], || {
        let folder = world.path("project/.agents/skills/glaze");
        if folder.exists() {
            return assert_eq!(run_glaze()["output"], 7);
        }
        namesakes += 1;
        world.skill_at("project/.agents/skills/glaze", "By hand.", "");
        world.file("project/.agents/skills/glaze/SKILL.rhai", STORE);
        failed(&run_glaze(), "permission_denied", "storage");
        fs::remove_dir_all(folder).unwrap();
        let is_removed = !world.text("project/jineng.lock").contains("glaze");
        world.run(&["add", "../other/glaze", "--force"]).says(0, "");
        let [glaze, _] = holdings(&world);
        assert_eq!((glaze.is_granted, glaze.rows), (false, [i64::from(!is_removed); 2]));
    });
    assert!(namesakes > 0);
}

#[test]
fn the_copy_of_a_repository_that_a_kill_left_is_deleted() {
    let world = World::new();
    fs::create_dir(world.skill_at("repo/kiln", "Fires.", "").path("tmp")).unwrap();
    for arguments in [&["init"][..], &["add", "-A"], &["commit", "-m", "first"]] {
        git(&world, arguments);
    }
    let add = ["add", &format!("file://{}", world.path("repo").display())];
    // Unpacking the built-in skills has failpoints too, so it is done first.
    world.run(&["list"]).says(0, "");
    let copies = || world.path("tmp").read_dir().unwrap().count();
    assert_eq!((run(&world, &add, "kill:1").code, copies()), (137, 1));
    assert_eq!((run(&world, &add, "").code, copies()), (0, 0));
}

#[test]
fn an_upload_survives_a_failure_at_any_step() {
    let world = World::new();
    let publish = |server: &Server| {
        let mut command = world.command(&["hub", "publish", "../kiln", "--hub", &server.url]);
        command.env("JINENG_TOKEN", OWNER);
        finish(command, "").code == 0
    };
    let write = |version: u32| {
        let script = format!(r#"call_tool("storage", #{{action: "list"}}); {version}"#);
        world.skill_at("kiln", "Fires.", "").file("kiln/SKILL.rhai", script);
    };
    let version = |server: &Server| server.admin("POST /v1/skills/kiln/run", json!({}))["output"].clone();
    write(1);
    assert!(publish(&Server::start(&world)));
    world.run(&["grant", "kiln", "storage", "--skills", "../home/.jineng/skills"]).says(0, "upload:");
    write(2);
    let start = files(&world.path(""));
    for mode in ["error", "kill"] {
        let mut seen = Vec::new();
        for step in 1.. {
            restore(&world, &start);
            // The restored files have new times, and checking them must not count among the server's steps.
            world.run(&["grant", "--skills", "../home/.jineng/skills"]).says(0, "kiln");
            let mut server = Server::start_with(&world, &[("JINENG_FAILPOINT", &format!("{mode}:{step}"))]);
            let is_stored = publish(&server);
            if !world.text("logs/server").contains("failpoint: ") {
                break;
            }
            if mode == "kill" {
                server = Server::start(&world);
            }
            seen.push(version(&server));
            assert!(mode == "kill" || seen.last() == Some(&json!(if is_stored { 2 } else { 1 })), "{mode}:{step}");
            assert!(publish(&server));
            assert_eq!(version(&server), 2);
            assert_eq!(count(&world, "revisions"), 2);
            eventually(|| copies(&world, "Fires.") == 1);
        }
        seen.dedup();
        assert_eq!(seen, [1, 2], "{mode}");
    }
}
