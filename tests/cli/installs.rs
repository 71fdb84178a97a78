use std::process::Command;

use serde_json::{Value, json};

use crate::archives::ENTRY;
use crate::world::{World, column, failed};

const KILN: &str = "project/.agents/skills/kiln";

pub fn git(world: &World, arguments: &[&str]) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"])
        .args(arguments);
    let done = git.current_dir(world.path("repo")).env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").output().unwrap();
    assert!(done.status.success(), "{done:?}");
    String::from_utf8(done.stdout).unwrap().trim().into()
}

/// Commits these files of the skill, and gives the repository's address.
fn commit(world: &World, files: &[(&str, &str)]) -> String {
    files.iter().for_each(|(path, text)| _ = world.file(&format!("repo/skills/kiln/{path}"), text));
    for arguments in [&["init", "-b", "main"][..], &["add", "-A"], &["commit", "-m", "change"]] {
        git(world, arguments);
    }
    format!("file://{}", world.path("repo").display())
}

fn installed() -> World {
    let world = World::new();
    let url = commit(&world, &[("SKILL.md", ENTRY), ("a.md", "one\n"), ("old.md", "")]);
    world.run(&["add", &url]).says(0, "Installed");
    world
}

pub fn lock(world: &World) -> Value {
    serde_json::from_str(&world.text("project/jineng.lock")).unwrap()
}

#[test]
fn sync_installs_the_locked_commit_on_another_machine_whatever_its_line_endings() {
    let (world, other) = (installed(), World::new());
    commit(&world, &[("a.md", "two\n")]);
    other.file("project/jineng.lock", format!("\u{FEFF}{}", world.text("project/jineng.lock").replace('\n', "\r\n")));
    let mut sync = other.command(&["sync"]);
    sync.env("GIT_DIR", "/nowhere");
    crate::world::finish(sync, "").says(0, "Installed");
    assert_eq!(other.text(&format!("{KILN}/a.md")), "one\n");
    other.file(&format!("{KILN}/a.md"), "one\r\n").run(&["verify"]).says(0, "ok");
}

#[test]
fn an_update_shows_new_permissions_keeps_generated_files_and_can_be_rolled_back() {
    let world = installed();
    std::fs::remove_file(world.path("repo/skills/kiln/old.md")).unwrap();
    commit(&world, &[("a.md", "two\n"), ("meta.yaml", "permissions: [exec]")]);
    world.file(&format!("{KILN}/out/log.txt"), "mine");
    world
        .run(&["update", "--dry-run"])
        .says(0, "  now asks for: exec\n  changed: a.md\n  added: meta.yaml\n  removed: old.md");
    assert_eq!(world.text(&format!("{KILN}/a.md")), "one\n");
    let (before, state) = (lock(&world), || ["a.md", "out/log.txt"].map(|name| world.text(&format!("{KILN}/{name}"))));
    world.run(&["update"]).says(0, "Updated");
    assert!(state() == ["two\n", "mine"] && !world.path(&format!("{KILN}/old.md")).exists());
    std::fs::remove_dir_all(world.path("repo")).unwrap();
    world.run(&["rollback", "kiln"]).says(0, "");
    assert!(state() == ["one\n", "mine"] && lock(&world) == before);
    world.run(&["remove", "kiln"]).says(0, "yours, and kept: out/log.txt");
    assert!(state() == ["", "mine"] && lock(&world)["skills"] == json!({}));
}

#[test]
fn an_edit_stops_every_command_until_forced_and_is_then_backed_up() {
    let world = installed();
    let url = commit(&world, &[("a.md", "two\n"), ("b.md", "theirs")]);
    world.file(&format!("{KILN}/a.md"), "edited").file(&format!("{KILN}/b.md"), "generated");
    for command in [&["verify"][..], &["sync"], &["update"], &["remove", "kiln"], &["add", &url]] {
        world.run(command).says(1, "a.md");
    }
    let backup = world.json(&["update", "--force"])["skills"][0]["backup"].clone();
    assert_eq!(
        ["a.md", "b.md"].map(|name| world.text(&format!("{}/{name}", backup.as_str().unwrap()))),
        ["edited", "generated"]
    );
    world.run(&["verify"]).says(0, "ok");
}

#[test]
fn a_pulled_lock_is_followed_without_taking_the_old_version_for_an_edit() {
    let (world, other) = (installed(), World::new());
    let url = commit(&world, &[("a.md", "two\n")]);
    other.run(&["add", &url]).says(0, "");
    world.file("project/jineng.lock", other.text("project/jineng.lock")).run(&["sync"]).says(0, "Updated");
    world.file("project/jineng.lock", r#"{"version": 1, "skills": {}}"#).run(&["sync"]).says(0, "Removed");
    assert!(!world.path(KILN).exists());
}

#[test]
fn a_ref_a_short_commit_and_a_choice_of_skills_are_honoured() {
    let world = installed();
    let first = git(&world, &["rev-parse", "--short", "HEAD"]);
    git(&world, &["checkout", "-b", "feature/x"]);
    let url = commit(world.skill_at("repo/skills/glaze", "Mixes.", ""), &[("a.md", "two\n")]);
    for (fragment, text) in [("#feature/x@kiln", "two\n"), (&format!("#{first}"), "one\n")] {
        world.run(&["add", &format!("{url}{fragment}")]).says(0, "Updated");
        assert_eq!(world.text(&format!("{KILN}/a.md")), text);
    }
    world.run(&["add", &url, "--skill", "glase"]).says(1, "it has glaze");
    world.run(&["add", &format!("{url}#--upload-pack=touch")]).says(1, "option of git");
}

#[test]
fn a_grant_survives_an_update_and_not_a_change_of_source() {
    let world = installed();
    commit(&world, &[("SKILL.rhai", r#"call_tool("storage", #{action: "list"})"#)]);
    world.run(&["grant", "kiln", "storage"]).says(0, "");
    world.run(&["update"]).says(0, "has a SKILL.rhai");
    world.run(&["run", "kiln"]).says(0, "");
    world.file("repo/skills/kiln/a.md", "other").run(&["add", "../repo"]).says(1, "is installed from file://");
    world.run(&["add", "../repo", "--force"]).says(0, "");
    failed(&world.json(&["run", "kiln"]), "permission_denied", "storage");
}

#[test]
fn a_lock_from_elsewhere_cannot_write_outside_or_start_a_command() {
    let world = installed();
    let good = world.text("project/jineng.lock");
    let url = lock(&world)["skills"]["kiln"]["source"]["url"].as_str().unwrap().to_owned();
    for (from, to, code, words) in [
        ("\"kiln\"", "\"../kiln\"", 1, "not a safe name"),
        ("\"a.md\"", "\"../a.md\"", 1, "not a safe name"),
        (url.as_str(), "ext::touch planted", 1, "not allowed"),
        ("\"version\": 1", "\"version\": 3", 2, "upgrade"),
    ] {
        World::new().file("project/jineng.lock", good.replace(from, to)).run(&["sync"]).says(code, words);
    }
    #[cfg(unix)]
    {
        let other = World::new();
        std::os::unix::fs::symlink("..", other.path("project/.agents")).unwrap();
        other.file("project/jineng.lock", good).run(&["sync"]).says(1, "leads out of the project");
    }
}

#[test]
fn each_destination_and_client_gets_the_skill_where_it_looks() {
    let world = World::new();
    world.file("k/SKILL.md", ENTRY);
    for (flags, place) in [
        (&["--client", "claude-code,codex"][..], "project/.claude/skills"),
        (&["--global", "--client", "cursor"], "home/.cursor/skills"),
        (&["--library"], "home/.jineng/skills"),
    ] {
        world.run(&[&["add", "../k"], flags].concat()).says(0, "");
        assert_eq!(world.text(&format!("{place}/kiln/SKILL.md")), ENTRY);
        assert_eq!(world.json(&["list"])["diagnostics"], json!([]));
        world.run(&[&["remove", "kiln"], &flags[..flags.len() % 2]].concat()).says(0, "");
        assert_eq!(world.path(place).read_dir().unwrap().count(), 0);
    }
}

#[test]
fn installs_at_once_all_reach_the_lock() {
    let world = World::new();
    std::thread::scope(|scope| {
        for number in 0..8 {
            let world = world.skill_at(&format!("s{number}"), "x", "");
            scope.spawn(move || world.run(&["add", &format!("../s{number}")]).says(0, ""));
        }
    });
    assert_eq!(lock(&world)["skills"].as_object().unwrap().len(), 8);
    world.run(&["verify"]).says(0, "");
}

#[test]
fn a_skill_that_was_removed_before_does_not_stop_a_remove_as_a_misspelt_name_does() {
    let world = World::new();
    world.skill_at("s/glaze", "x", "").skill_at("s/kiln", "x", "").run(&["add", "../s"]).says(0, "");
    world.run(&["remove", "glaze"]).says(0, "Removed");
    world.run(&["remove", "glaze"]).says(1, "`glaze` is not in");
    world.run(&["remove", "glase", "kiln"]).says(1, "`glase` is not in");
    let report = world.json(&["remove", "glaze", "kiln"]);
    assert_eq!(column(&report["skills"], "action"), ["none", "remove"]);
    assert!(!world.path(KILN).exists());
}

#[test]
fn removing_a_skill_ends_its_storage_and_schedules_and_keeps_a_repository_in_it() {
    let world = World::new();
    let swap = r#"let old = call_tool("storage", #{action: "get", key: "k"}).value;
        call_tool("storage", #{action: "set", key: "k", value: 1}); old ?? 0"#;
    let url = commit(&world, &[("SKILL.md", ENTRY), ("SKILL.rhai", swap)]);
    let stored = || world.json(&["run", "kiln", "--allow", "storage"])["output"].clone();
    world.run(&["add", &url]).says(0, "has a SKILL.rhai");
    assert_eq!(lock(&world)["skills"]["kiln"]["asks"][0], "has:rhai");
    assert_eq!([stored(), stored()], [0, 1]);
    world.run(&["schedule", "add", "kiln", "--every", "1h"]).says(0, "");
    world.run(&["add", "../repo", "--force"]).says(0, "kiln");
    assert_eq!(stored(), 1, "another source may be the next version");
    world.file(&format!("{KILN}/.git/HEAD"), "mine").run(&["remove", "kiln"]).says(0, "yours, and kept: .git\n");
    assert_eq!(world.text(&format!("{KILN}/.git/HEAD")), "mine");
    world.run(&["add", &url]).says(0, "Installed");
    assert_eq!(stored(), 0);
    assert_eq!(world.json(&["schedule", "list"])["schedules"], json!([]));
}

#[test]
fn a_skill_is_not_installed_over_its_own_source() {
    let world = World::new();
    world.file(&format!("{KILN}/SKILL.md"), ENTRY);
    world.run(&["add", "./.agents/skills/kiln"]).says(1, "its own install folder");
}

#[cfg(unix)]
#[test]
fn a_link_in_the_work_folder_brings_no_files_into_the_project() {
    let world = installed();
    world.file("private/diary", "mine").file("project/.agents/.jineng-work/x", "");
    std::os::unix::fs::symlink(world.path("private"), world.path("project/.agents/.jineng-work/aside")).unwrap();
    world.run(&["remove", "kiln"]).says(0, "Removed");
    assert_eq!(world.text("private/diary"), "mine");
}

#[test]
fn a_newer_history_stops_a_change_before_it_is_made() {
    let world = installed();
    let scope = std::fs::read_dir(world.path("home/.jineng/installs")).unwrap().next().unwrap().unwrap().path();
    std::fs::write(scope.join("history.json"), r#"{"version": 2, "skills": []}"#).unwrap();
    assert_eq!(world.json(&["remove", "kiln"])["error"]["code"], "lock_too_new");
    assert_eq!(world.text(&format!("{KILN}/a.md")), "one\n");
}
