//! The mistakes that newcomers make are named, and never look like success.

use crate::world::{World, finish};

#[test]
fn a_test_without_a_path_in_a_skills_folder_tests_that_skill() {
    let world = World::new();
    world.run(&["new", "tides", "--kind", "rhai"]).says(0, "install a copy");
    world.file("project/tides/SKILL.rhai", "throw 1");
    let mut command = world.command(&["test"]);
    command.current_dir(world.path("project/tides"));
    assert!(!finish(command, "").says(1, "FAIL").out.contains("stock-monitor"));
}

#[test]
fn a_new_skill_in_a_root_needs_no_install() {
    World::new().run(&["new", "tides", "-o", ".agents/skills"]).says(0, "`jineng load tides` finds it");
}

#[test]
fn a_misnamed_entry_file_is_reported() {
    let world = World::new();
    world.file("project/.agents/skills/tides/SKILL.md.txt", "Reads tides.");
    assert_eq!(world.json(&["list"])["diagnostics"][0]["code"], "entry-misnamed");
}

#[test]
fn a_misspelt_name_gets_the_right_one() {
    let world = World::new();
    world.config("[knowledge.rag-knowledge-explore]\npath = 'documents'");
    world.run(&["doctor"]).says(0, "did you mean `rag-knowledge-explorer`");
    world.run(&["test", "stock-monitr"]).says(2, "did you mean `stock-monitor`");
    world.run(&["check", "stock-monitr"]).says(2, "did you mean `stock-monitor`");
    world.run(&["connect", "codx"]).says(2, "did you mean `codex`");
    world.script("note", "", r#"call_tool("storage", #{action: "get", key: "k"})"#);
    world.file("project/mock.json", r#"{"storge": {}}"#);
    world.run(&["run", "note", "--allow", "storage", "--mock", "mock.json"]).says(0, "`storage` was not mocked");
}

#[test]
fn doctor_names_a_clients_folder_that_is_not_searched() {
    let world = World::new();
    world.skill_at("home/.qwen/skills/tides", "Reads tides.", "");
    world.run(&["doctor"]).says(0, "skills is not searched");
    world.config("roots = ['~/.qwen/skills']");
    assert!(!world.run(&["doctor"]).says(0, "1 skill in").out.contains("not searched"));
}

#[test]
fn a_skill_in_a_parent_folder_outside_git_is_pointed_to() {
    let world = World::new();
    world.skill_at("notes/.agents/skills/tides", "", "").file("notes/below/file", "");
    world.run(&["load", "tides", "--project", "../notes/below"]).says(1, "use `--project`");
}
