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

#[test]
fn a_plugin_has_the_skills_that_its_marketplace_and_manifest_list_under_qualified_names() {
    let (world, cache) = (World::new(), "home/.claude/plugins/cache");
    for folder in [
        "docs/skills/pdf",
        "docs/skills/art",
        "mail/skills/setup",
        "mail/more/digest",
        "chat/skills/setup",
        "off/skills/x",
    ] {
        world.skill_at(&format!("{cache}/{folder}"), folder, folder);
    }
    let listed = json!({"plugins": [{"name": "docs", "source": "./", "skills": ["./skills/pdf", "../chat"]}]});
    world.file("home/.claude/plugins/marketplaces/shop/.claude-plugin/marketplace.json", listed.to_string());
    world.file(&format!("{cache}/mail/.claude-plugin/plugin.json"), r#"{"name": "post", "skills": "./more"}"#);
    let installed = ["docs", "chat", "mail", "off"]
        .map(|name| (format!("{name}@shop"), json!([{"installPath": world.path(&format!("{cache}/{name}"))}])));
    world.file(
        "home/.claude/plugins/installed_plugins.json",
        json!({"plugins": serde_json::Value::from_iter(installed)}).to_string(),
    );
    world.file("home/.claude/settings.json", r#"{"enabledPlugins": {"off@shop": true}}"#);
    world.file("project/.claude/settings.local.json", r#"{"enabledPlugins": {"off@shop": false}}"#);

    let mut skills = world.json(&["list"])["skills"].as_array().unwrap().clone();
    skills.retain(|skill| skill["built_in"] == false);
    assert_eq!(column(&skills.into(), "description"), ["mail/more/digest", "docs/skills/pdf", "chat/skills/setup"]);
    for (name, body) in [("setup", "chat/"), ("chat:setup", "chat/"), ("post:setup", "mail/"), ("Post:digest", "mail/")]
    {
        assert!(world.json(&["load", name])["instructions"].as_str().unwrap().starts_with(body), "{name}");
    }
    world.run(&["disable", "post:setup"]).says(0, "");
    world.run(&["load", "post:setup"]).says(1, "jineng enable post:setup");
    world.run(&["load", "setup"]).says(0, "chat/");
}

#[test]
fn a_shadowed_built_in_skill_keeps_its_own_grants_under_its_qualified_name() {
    let world = World::new();
    world.run(&["grant", "skill-creator", "manage"]).says(0, "");
    world.skill("skill-creator", "Advises on style.", "");
    assert_eq!(world.json(&["search", "每天定时任务"])["matches"][0]["name"], "jineng:skill-creator");
    world.run(&["load", "jineng:skill-creator"]).says(0, "write_skill");
    let granted = |name: &str| world.json(&["grant", name])["granted"].clone();
    assert_eq!([granted("jineng:skill-creator"), granted("skill-creator")], [json!(["manage"]), json!([])]);
    assert_eq!(world.json(&["revoke", "jineng:skill-creator"])["revoked"], json!(["manage"]));
}

#[test]
fn the_project_can_be_named_and_is_the_workspace_when_jineng_starts_in_the_home_folder() {
    let world = World::new();
    world.skill_at("project/.agents/skills/kiln", "x", "").skill_at("other/.agents/skills/rota", "x", "").config("");
    let finds = |folder: &str, flags: &[&str], skill: &str| {
        let mut command = world.command(&[&["load", skill], flags].concat());
        command.current_dir(world.path(folder));
        finish(command, "").code == 0
    };
    assert!(
        finds("project", &["--project", "../other"], "rota") && finds("home", &["--workspace", "../other"], "rota")
    );
    assert!(finds("project", &["--workspace", "../other"], "kiln"));
    assert!(
        finds("project", &["--project", ""], "kiln") && finds("project", &["--project", "${workspaceFolder}"], "kiln")
    );
}
