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

#[test]
fn a_skill_without_a_folder_is_reported_and_a_readme_is_not() {
    let world = World::new();
    world.file("project/.agents/skills/README.md", "---\ndescription: Our skills.\n---\nname: none");
    world.file("project/.agents/skills/tides.md", "\u{FEFF}---\r\ndescription: 潮汐。\r\n---\r\n");
    world.run(&["doctor"]).says(0, "tides.md");
    let found = world.json(&["list"])["diagnostics"].to_string();
    assert!(
        found.contains("tides.md") && found.contains("a folder of its own") && !found.contains("README"),
        "{found}"
    );
}

#[test]
fn check_notes_a_template_that_was_not_edited() {
    let world = World::new();
    world.run(&["new", "tides"]).says(0, "");
    world.run(&["check", "tides"]).says(0, "still has the sample description");
}

#[test]
fn tests_in_a_folder_named_test_are_pointed_out_in_any_case_of_the_entry_file() {
    let world = World::new();
    world.file("project/Skill.md", "---\nname: tides\ndescription: Reads tides.\n---\n");
    world.file("project/test/load.json", r#"{"load": ""}"#);
    world.run(&["test"]).says(0, "move them to tests/");
}

#[test]
fn a_folder_given_to_sh_is_pointed_to_the_flag() {
    World::new().file("project/notes/a.md", "").run(&["sh", "notes", "-c", "ls"]).says(1, "`--root`");
}

#[test]
fn a_schedule_warns_of_a_misspelt_argument_of_a_script_without_parameters() {
    let world = World::new();
    world.script("tides", "", "ctx.port");
    world.run(&["schedule", "add", "tides", "--every", "1h", "--arg", "prot=a"]).says(0, "did you mean `port`");
    assert!(!world.run(&["schedule", "add", "tides", "--every", "1h", "--arg", "port=a"]).err.contains("never names"));
}

#[test]
fn grant_shows_what_a_built_in_skill_has_without_one() {
    World::new().run(&["grant", "stock-monitor"]).says(0, "built-in access   finance_api");
}

#[test]
fn a_list_of_packages_of_the_wrong_shape_is_not_taken_for_an_empty_one() {
    let world = World::new();
    world.skill("kiln", "Fires clay.", "").bundled("kiln/package.json", r#"{"dependencies": ["docx"]}"#);
    world.run(&["setup", "kiln", "--json"]).says(1, r#""incomplete":true"#);
    world.run(&["check", "kiln"]).says(0, "cannot be read");
}

#[test]
fn a_users_skill_does_not_fail_the_tests_of_a_built_in_one() {
    let world = World::new();
    world.skill("fall-alert", "腾讯跌超百分之五时提醒我。", "");
    world.run(&["test", "stock-monitor"]).says(0, "0 failed");
}

#[test]
fn sections_that_a_rare_word_pushes_out_are_counted() {
    let world = World::new();
    for number in 0..32 {
        world.file(&format!("project/notes/{number}.md"), format!("Refund number {number}."));
    }
    world.file("project/notes/c.md", "Voucher.");
    world.run(&["sh", "--root", "notes", "-c", "search refund voucher"]).says(0, "32 weaker results");
}
