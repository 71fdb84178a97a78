use serde_json::json;

use crate::world::{World, column, finish};

#[test]
fn default_roots_take_precedence_in_order() {
    let world = World::new();
    let roots = [
        "project/sub/.claude/skills",
        "project/.agents/skills",
        "project/.claude/skills",
        "home/.jineng/skills",
        "home/mine",
        "home/.agents/skills",
        "home/.claude/skills",
        "home/.claude/plugins/cache/shop/pots/2/skills",
        "home/.blockcell/workspace/skills",
    ];
    let ignored =
        [".agents/skills", "home/.claude/plugins/cache/shop/pots/1/skills", "home/off/skills", "home/other/skills"];
    for root in roots.iter().chain(&ignored) {
        world.skill_at(&format!("{root}/kiln"), root, "");
    }
    let plugins = json!({"version": 2, "plugins": {
        "pots@shop": [{"installPath": world.path("home/.claude/plugins/cache/shop/pots/2")}],
        "off@shop": [{"installPath": world.path("home/off")}],
        "other@shop": [{"installPath": world.path("home/other"), "projectPath": world.path("another")}],
    }});
    world.file("home/.claude/plugins/installed_plugins.json", plugins.to_string());
    world.file("home/.claude/settings.json", r#"{"enabledPlugins": {"off@shop": false}}"#);
    world.file("home/.jineng/config.toml", "roots = ['~/mine']");
    let mut command = world.command(&["list", "--all", "--json"]);
    command.current_dir(world.path("project/sub"));
    let listed: serde_json::Value = serde_json::from_str(&finish(command, "").out).unwrap();
    let mut found = column(&listed["skills"], "description");
    found.retain(|description| description.ends_with("/skills") || description.starts_with("home/"));
    assert_eq!(found, roots);
    assert_eq!(column(&listed["diagnostics"], "code"), ["shadowed"; 8]);
}

#[test]
fn named_roots_add_up_on_both_sides_of_the_command_and_replace_the_defaults() {
    let world = World::new();
    world.skill("default", "x", "").skill_at("project/one/a", "x", "").skill_at("project/two/b", "x", "");
    assert_eq!(
        column(&world.json(&["--skills", "one", "list", "--skills=../project/two"])["skills"], "name"),
        ["a", "b"]
    );
    let missing = world.run(&["list", "--skills", "absent"]);
    assert!(missing.code == 2 && missing.err.contains("`absent`"));
}

#[test]
fn built_in_skills_come_last_meet_the_standard_and_return_if_deleted() {
    let world = World::new();
    let path = world.json(&["list"])["skills"][0]["path"].as_str().unwrap().to_owned();
    assert_eq!(world.json(&["check", "--target", "spec", "../home/.jineng/cache"])["diagnostics"], json!([]));
    std::fs::remove_file(&path).unwrap();
    assert_eq!(world.json(&["list"])["skills"][0]["path"], path);
    world.skill("rag-knowledge-explorer", "Mine.", "");
    assert!(column(&world.json(&["list"])["skills"], "description").contains(&"Mine."));
}
