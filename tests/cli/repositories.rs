//! Installing from repositories as people lay them out: shared files, plugins, and skills that need skills.

use serde_json::{Value, json};

use crate::installs::{git, lock};
use crate::world::{World, column};

const SKILLS: &str = "project/.agents/skills";

/// Commits what is in `repo`, and returns its address.
fn commit(world: &World) -> String {
    for arguments in [&["init", "-b", "main"][..], &["add", "-A"], &["commit", "-m", "change"]] {
        git(world, arguments);
    }
    format!("file://{}", world.path("repo").display())
}

fn installed(world: &World) -> Vec<String> {
    lock(world)["skills"].as_object().unwrap().keys().cloned().collect()
}

/// Checks that the lock file alone gives another machine the same files.
fn syncs_elsewhere(world: &World) {
    let other = World::new();
    other.file("project/jineng.lock", world.text("project/jineng.lock")).run(&["sync"]).says(0, "Installed");
    other.run(&["verify"]).says(0, "ok");
    assert!(column(&other.json(&["update"])["skills"], "action").iter().all(|action| *action == "none"));
}

#[test]
fn shared_files_come_along_and_their_references_are_rewritten() {
    let world = World::new();
    let body = "Read [it](../_shared/done.md#end), 见../../docs/风格.md里的规则, and `${CLAUDE_PLUGIN_ROOT}/tools/run.py`.\n\
        ```json\n{\"extends\": \"../../tsconfig.json\"}\n```\nSee [gone](../../gone.md) and `../../.env`.";
    world
        .skill_at("repo/skills/plan", "Plans.", body)
        .file("repo/skills/plan/notes/a.md", "[x](../../_shared/done.md) [y](../SKILL.md)");
    world.file("repo/skills/plan/go.sh", ". \"$(dirname \"$0\")/../../tools/lib.py\"");
    for (path, text) in
        [("skills/_shared/done.md", "[more](more.md)"), ("skills/_shared/more.md", "old"), ("docs/风格.md", "")]
    {
        world.file(&format!("repo/{path}"), text);
    }
    ["tools/run.py", "tools/lib.py", "tsconfig.json", ".env", "docs/other.md"]
        .iter()
        .for_each(|path| _ = world.file(&format!("repo/{path}"), ""));
    let ran = world.run(&["add", &commit(&world)]).says(0, "copied to from-source/");
    ran.says(
        0,
        "../../.env (in SKILL.md), ../../gone.md (in SKILL.md), ../../tools/lib.py (in go.sh), ../../tsconfig.json",
    );
    let expected = "Read [it](from-source/skills/_shared/done.md#end), 见from-source/docs/风格.md里的规则, and `from-source/tools/run.py`.\n\
        ```json\n{\"extends\": \"../../tsconfig.json\"}";
    assert!(world.text(&format!("{SKILLS}/plan/SKILL.md")).contains(expected));
    assert_eq!(
        world.text(&format!("{SKILLS}/plan/notes/a.md")),
        "[x](../from-source/skills/_shared/done.md) [y](../SKILL.md)"
    );
    let locked = lock(&world);
    let copies = locked["skills"]["plan"]["files"]
        .as_object()
        .unwrap()
        .keys()
        .filter_map(|path| path.strip_prefix("from-source/"));
    assert_eq!(
        Vec::from_iter(copies),
        ["docs/风格.md", "skills/_shared/done.md", "skills/_shared/more.md", "tools/lib.py", "tools/run.py"]
    );
    syncs_elsewhere(&world);

    commit(world.file("repo/skills/_shared/more.md", "new"));
    world
        .file(&format!("{SKILLS}/plan/from-source/skills/_shared/more.md"), "mine")
        .run(&["update"])
        .says(1, "local changes");
    world.run(&["outdated"]).says(0, "→");
    world.run(&["update", "--force"]).says(0, "  -mine\n  +new");
    World::new()
        .run(&["add", &world.path("repo/skills/plan").display().to_string()])
        .says(0, "such as a folder higher up");
}

#[test]
fn a_first_format_lock_still_installs_the_files_as_they_are_in_the_source() {
    let world = World::new();
    world.skill_at("repo/plan", "Plans.", "Read ../shared.md").file("repo/shared.md", "");
    let (url, text) = (commit(&world), world.text("repo/plan/SKILL.md"));
    let files = json!({"SKILL.md": jineng_package::sha256([text.as_bytes()])});
    let entry = json!({"source": {"type": "git", "url": url}, "path": "plan", "commit": git(&world, &["rev-parse", "HEAD"]), "files": files});
    world
        .file("project/jineng.lock", json!({"version": 1, "skills": {"plan": entry}}).to_string())
        .run(&["sync"])
        .says(0, "Installed");
    world.skill_at("other", "Other.", "").run(&["add", "../other"]).says(0, "Installed");
    assert_eq!((world.text(&format!("{SKILLS}/plan/SKILL.md")), &lock(&world)["version"]), (text, &json!(1)));
}

#[test]
fn skills_that_are_needed_come_along_through_a_cycle() {
    let world = World::new();
    world.skill_at(
        "repo/skills/a",
        "A.\nmetadata:\n  openclaw:\n    requires: {skills: [b, far]}\ndependencies: [pandas>=2]",
        "",
    );
    world.skill_at("repo/skills/b", "B.\nrequires: [a, sh]", "See [c](../../more/deep/c/SKILL.md).");
    world.skill_at("repo/more/deep/c", "C.\ndepends: b@^1", "").skill_at("repo/skills/unused", "Unused.", "");
    let url = commit(&world);
    world.run(&["add", &format!("{url}/skills/a"), "--no-deps", "--dry-run"]).says(0, "needs the skill `b`");
    world.run(&["add", &format!("{url}/skills/a")]).says(0, "nor installed here: far\n");
    let why = |name: &str| lock(&world)["skills"][name]["needed_by"].clone();
    assert_eq!(
        (installed(&world).join(" "), why("a"), why("b"), why("c")),
        ("a b c".into(), Value::Null, json!(["a", "c"]), json!(["b"]))
    );
    assert!(world.text(&format!("{SKILLS}/b/SKILL.md")).contains("[c](../c/SKILL.md)"));
    syncs_elsewhere(&world);

    world.run(&["remove", "a", "--dry-run"]).says(0, "can be removed too: b, c");
    world.run(&["remove", "b"]).says(0, "stay installed: a");
    assert_eq!(world.json(&["load", "a"])["missing_skills"], json!(["b", "far"]));
    world.run(&["load", "a"]).says(0, "not available: b, far.");
    world.run(&["check", "a"]).says(0, "needs the skill `b`");
    world.run(&["add", &url, "--skill", "a"]).says(0, "Installed b");
    world.run(&["add", &url, "--skill", "b", "--skill", "c"]).says(0, "");
    assert_eq!((why("b"), why("c")), (Value::Null, Value::Null));
}

#[test]
fn what_is_not_for_users_is_named_and_installed_only_when_asked_for() {
    let world = World::new();
    world.skill_at("repo/skills/test/use", "Uses.", "").skill_at("repo/tests/data/dummy", "Dummy.", "");
    world.skill_at("repo/.agents/skills/release", "Releases.\nmetadata: {internal: true}", "");
    world.skill_at("repo/.cursor/skills/use", "Uses.", "").skill_at("repo/docs/zh/skills/use", "使用。", "");
    let url = commit(&world);
    let notes = world.json(&["add", &url])["notes"].to_string();
    assert!(
        ["docs/zh/skills/use", "tests/data/dummy", "skills/release"].iter().all(|path| notes.contains(path))
            && !notes.contains("cursor"),
        "{notes}"
    );
    assert_eq!((installed(&world), &lock(&world)["version"]), (vec!["use".to_owned()], &json!(1)));
    world.run(&["add", &url, "--skill", "release", "--skill", "dummy"]).says(0, "Installed dummy");
    world.run(&["add", &url, "--skill", "docs/zh/skills/use", "--as", "使用"]).says(0, "Installed 使用");
    world.run(&["load", "使用"]).says(0, "");
    syncs_elsewhere(&world);
}

#[cfg(unix)]
#[test]
fn links_submodules_and_lfs_files_are_followed_or_named() {
    let world = World::new();
    world
        .skill_at("repo/lib/moon", "Moon.", "")
        .file("repo/lib/moon/map.png", "version https://git-lfs.github.com/spec/v1\noid sha256:1\n");
    world.file(
        "repo/.gitmodules",
        "[submodule \"v\"]\n\tpath = skills/vendor\n\turl = https://ann:hush@example.com/v.git\n",
    );
    std::fs::create_dir_all(world.path("repo/skills/stale")).unwrap();
    for (target, link) in
        [("../lib/moon", "moon"), ("/elsewhere/sun", "sun"), ("../../gone/SKILL.md", "stale/SKILL.md")]
    {
        std::os::unix::fs::symlink(target, world.path(&format!("repo/skills/{link}"))).unwrap();
    }
    let mut ran = world.run(&["add", &format!("{}/skills", commit(&world))]);
    for words in [
        "Installed moon",
        "pointers: map.png",
        "skills/vendor (https://example.com/v.git)",
        "skills/sun → /elsewhere/sun",
        "source: skills/stale",
    ] {
        ran = ran.says(0, words);
    }
}

fn marketplace(world: &World, elsewhere: &str) -> String {
    for plugin in ["chat", "mail"] {
        world.skill_at(&format!("repo/plugins/{plugin}/skills/configure"), &format!("Sets up {plugin}."), "");
    }
    world
        .skill_at("repo/plugins/mail/skills/send", "Sends.", "First use mail:configure.")
        .file("repo/plugins/mail/hooks/hooks.json", "{}");
    world.skill_at("repo/skills/pdf", "PDF.", "").skill_at("repo/skills/art", "Art.", "");
    let plugins = json!([
        {"name": "chat", "source": "./plugins/chat"},
        {"name": "mail", "source": "./plugins/mail"},
        {"name": "documents", "source": "./", "skills": ["./skills/pdf"]},
        {"name": "far", "source": {"source": "git-subdir", "url": elsewhere, "path": "plugin"}},
    ]);
    commit(world.file("repo/.claude-plugin/marketplace.json", json!({"name": "shop", "plugins": plugins}).to_string()))
}

#[test]
fn skills_of_one_name_in_two_plugins_are_both_installed() {
    let world = World::new();
    world.run(&["add", &marketplace(&world, "")]).says(0, "other repositories were left out: far");
    assert_eq!(installed(&world), ["art", "configure", "mail-configure", "pdf", "send"]);
    world.run(&["remove", "mail-configure", "--dry-run"]).says(0, "stay installed: send");
    assert!(
        world
            .text(&format!("{SKILLS}/mail-configure/SKILL.md"))
            .starts_with("---\nname: mail-configure\ndescription: Sets up mail.")
    );
    syncs_elsewhere(&world);
    std::fs::remove_dir_all(world.path("repo/plugins/chat/skills")).unwrap();
    commit(world.file("repo/plugins/chat/README.md", ""));
    world.run(&["update", "configure"]).says(1, "no longer has `configure`");
}

#[test]
fn a_plugin_is_installed_by_its_name_from_wherever_its_marketplace_keeps_it() {
    let (world, far) = (World::new(), World::new());
    far.skill_at("repo/plugin/skills/tides", "Tides.", "").skill_at("repo/other", "Other.", "");
    let url = marketplace(&world, &commit(&far));
    world.file(
        "home/.claude/plugins/known_marketplaces.json",
        json!({"shop": {"source": {"source": "git", "url": url}}}).to_string(),
    );
    for source in ["documents@shop".into(), format!("far@{url}"), format!("{url}@chat")] {
        world.run(&["add", &source]).says(0, "Installed");
    }
    world.run(&["add", &url, "--plugin", "mail", "--dry-run"]).says(0, "and not its hooks");
    world.run(&["add", &url, "--skill", "send"]).says(0, "needed by: send");
    assert_eq!(installed(&world), ["configure", "mail-configure", "pdf", "send", "tides"]);
    world.run(&["add", "mail@unknown"]).says(1, "marketplace `unknown` is not known");
}

#[test]
fn a_clash_has_ways_out_and_patterns_name_many_skills() {
    let world = World::new();
    ["gw-a", "gw-b", "solo"].iter().for_each(|name| _ = world.skill_at(&format!("pack/{name}"), "From the pack.", ""));
    world.skill_at(&format!("{SKILLS}/solo"), "Mine.", "").skill("gw-b", "In the library.", "");
    world.run(&["add", "../pack"]).says(1, "--skip-existing").says(1, "--as");
    world.run(&["add", "../pack", "--as", "x"]).says(2, "renames one skill");
    world.run(&["add", "../pack", "--skip-existing"]).says(0, "its name is taken").says(0, "it shadows the skill in");
    world.run(&["add", "../pack", "--skill", "so*", "--as", "solo-2"]).says(0, "Installed solo-2");
    assert!(world.text(&format!("{SKILLS}/solo/SKILL.md")).contains("Mine."));

    assert_eq!(column(&world.json(&["grant", "GW_*", "notify"])["skills"], "skill"), ["gw-a", "gw-b"]);
    assert_eq!(column(&world.json(&["revoke", "*-b"])["skills"], "skill"), ["gw-b"]);
    assert_eq!(column(&world.json(&["grant"])["grants"], "skill"), ["gw-a"]);
    assert_eq!(world.json(&["disable", "gw-*"])["disabled"], json!(["gw-a", "gw-b"]));
    world.run(&["remove", "gw-*", "nothing-*"]).says(1, "no skill matches `nothing-*`");
    world.run(&["remove", "gw-*"]).says(0, "Removed gw-b");
    assert_eq!(installed(&world), ["solo-2"]);
}

#[test]
fn another_skill_of_the_same_source_does_not_take_a_folder_or_its_grants() {
    let world = World::new();
    for language in ["go", "py"] {
        world
            .skill_at(&format!("repo/{language}/lint"), "Lints.", "Run l.sh")
            .file(&format!("repo/{language}/lint/l.sh"), language);
    }
    let url = commit(world.skill_at("repo/other", "Other.", ""));
    world.run(&["add", &url]).says(0, "the same name: py/lint");
    world.run(&["grant", "lint", "notify"]).says(0, "");
    world.run(&["add", &url, "--skill", "other", "--as", "lint"]).says(1, "is installed from");
    world.run(&["add", &format!("{url}/py/lint")]).says(1, "go/lint");
    world.run(&["add", &format!("{url}/py/lint"), "--force"]).says(0, "Updated");
    assert_eq!(world.json(&["grant", "lint"])["granted"], json!([]));
}

#[test]
fn a_commands_inputs_are_rewritten_and_its_destinations_are_not() {
    let world = World::new();
    let body = |to: &str| {
        format!(
            "```sh\ncat {to}data/t.csv > ../out.md\n```\nSave it to `../out.md`, and read [this](<{to}data/a b.md>)."
        )
    };
    world
        .skill_at("pack/a", "A.", &body("../"))
        .file("pack/data/t.csv", "")
        .file("pack/data/a b.md", "")
        .file("pack/out.md", "");
    world.run(&["add", "../pack"]).says(0, "lead nowhere: ../out.md");
    assert!(world.text(&format!("{SKILLS}/a/SKILL.md")).contains(&body("from-source/").replace("a b", "a%20b")));
}

#[test]
fn a_folder_with_a_ref_is_read_as_a_repository() {
    let world = World::new();
    world.skill_at("repo/skills/tides", "Reads tides.", "committed");
    commit(&world);
    world.skill_at("repo/skills/tides", "Reads tides.", "edited since");
    world.run(&["add", "../repo/skills/tides#main", "--dry-run"]).says(0, "Would install");
    world.run(&["add", "../repo#main"]).says(0, "Installed");
    assert!(world.text("project/.agents/skills/tides/SKILL.md").contains("committed"));
}
