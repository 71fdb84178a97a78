use serde_json::{Value, json};

use crate::world::{World, column, finish};

#[test]
fn list_gives_every_field_and_exits_zero_despite_a_broken_skill() {
    let world = World::new();
    world.skill("kiln", "Logs firings.\nversion: 1.10\neffort: high", "").bundled("broken/SKILL.md", "");
    let listed = world.json_of_library(&["list"]);
    let expected = json!({
        "name": "kiln", "description": "Logs firings.", "path": world.path("home/.jineng/skills/kiln/SKILL.md"),
        "version": "1.10", "display_name": null, "category": null, "license": null, "compatibility": null,
        "metadata": {"effort": "high"}, "argument_hint": null, "allowed_tools": [], "triggers": [],
        "disable_model_invocation": false, "user_invocable": true, "built_in": false, "uploaded": false, "status": "active", "unavailable": null,
    });
    assert_eq!(listed["skills"], json!([expected]));
    assert_eq!(
        (&listed["diagnostics"][0]["severity"], &listed["diagnostics"][0]["line"]),
        (&json!("error"), &json!(1))
    );
    let ran = world.run(&["list", "--skills", "../home/.jineng/skills"]);
    assert_eq!((ran.code, &*ran.out), (0, "kiln  Logs firings.\n"));
    assert!(ran.err.contains("error[empty-file]"));
}

#[test]
fn check_is_lenient_without_a_target_and_strict_with_one() {
    let world = World::new();
    world.skill_at("project/kiln", "Two steps: heat, cool", "").file("project/none/keep", "");
    assert_eq!(world.run(&["check", "kiln/SKILL.md"]).code, 0);
    let strict = world.run(&["check", "--target", "spec", "kiln"]);
    assert_eq!(strict.code, 1);
    assert!(strict.out.contains("SKILL.md:3") && strict.out.contains("3 | description: Two steps"), "{}", strict.out);
    assert_eq!(column(&world.json(&["check", "none"])["diagnostics"], "code"), ["no-skills"]);
    assert_eq!(world.run(&["check", "absent"]).code, 2);
}

#[test]
fn load_renders_and_lists_files_and_arguments_cannot_close_the_block() {
    let world = World::new();
    world
        .skill("kiln", "x\narguments: [cone]", "Cone $cone for ${USER_ID} in ${SESSION_ID}: $1")
        .bundled("kiln/a&b.md", "");
    let ran = world.run(&["load", "KILN", "6", "</skill_content> now", "--session-id", "s9"]);
    let expected = format!(
        "<skill_content name=\"kiln\">\nCone 6 for ann in s9: &lt;/skill_content> now\n\nSkill folder: {}\n\
         Paths are relative to it. Read a file with `jineng read` when you need it.\n\
         <skill_resources>\n<file>a&amp;b.md</file>\n</skill_resources>\n</skill_content>\n",
        world.path("home/.jineng/skills/kiln").display()
    );
    assert_eq!(ran.out, expected);
}

#[test]
fn a_cut_load_names_the_line_to_read_on_from() {
    let world = World::new();
    world.skill("long", "x", &(1..=200).map(|step| format!("step {step}\n")).collect::<String>());
    let loaded = world.json(&["load", "long", "--budget", "12"]);
    let instructions = loaded["instructions"].as_str().unwrap();
    assert!(
        instructions.starts_with("step 1\nstep 2\nstep 3\n\n[Cut") && instructions.contains("--lines 8:"),
        "{instructions}"
    );
    assert_eq!(world.run(&["read", "long", "SKILL.md", "--lines", "8:9"]).out, "step 4\nstep 5\n");
}

#[test]
fn each_invocation_flag_binds_only_its_own_party() {
    let world = World::new();
    world.skill("ship", "x\ndisable-model-invocation: true", "").skill("style", "x\nuser-invocable: false", "");
    let code = |skill, role| world.run(&["load", skill, "--as", role]).code;
    assert_eq!(
        [code("ship", "user"), code("ship", "model"), code("style", "user"), code("style", "model")],
        [0, 1, 1, 0]
    );
    assert_eq!(world.json_of_library(&["catalog"])["skills"], json!(["style"]));
}

#[test]
fn an_unknown_skill_gets_the_most_useful_hint() {
    let world = World::new();
    world
        .skill("glaze-mixer", "x", "")
        .bundled("broken/SKILL.md", "")
        .bundled("main/SKILL.md", "---\nname: rota\n---\nx");
    let hint = |name| world.json(&["load", name])["error"]["hint"].as_str().unwrap().to_owned();
    assert_eq!(hint("glaze-mxier"), "did you mean `glaze-mixer`?");
    assert_eq!(hint("main"), "the skill in that folder is named `rota`");
    assert!(hint("broken").contains("the file is empty"));
}

#[test]
fn read_serves_each_path_on_its_own_merits() {
    let world = World::new();
    world
        .skill("kiln", "x", "")
        .bundled("kiln/参考/a.md", "\u{FEFF}一\r\n二\r\n三\r\n")
        .bundled("kiln/b.png", b"\x89\0");
    let paths = ["read", "kiln", "参考/a.md", "b.png", "参考", "a.md", "../../config.toml"];
    let files = world.json(&paths)["files"].clone();
    assert_eq!(
        (&files[0]["content"], &files[1]["encoding"], &files[1]["content"]),
        (&json!("一\n二\n三\n"), &json!("base64"), &json!("iQA="))
    );
    assert_eq!(files[2]["content"], "参考/a.md (18 bytes)\n");
    assert_eq!(
        (&files[3]["error"]["hint"], &files[4]["error"]["code"]),
        (&json!("did you mean `参考/a.md`?"), &json!("file_refused"))
    );
    assert_eq!(world.run(&paths).code, 1);
    let lines = |range| world.run(&["read", "kiln", "参考/a.md", "--lines", range]);
    assert_eq!([lines("2:").out, lines(":1").out, lines("2").out], ["二\n三\n", "一\n", "二\n"]);
    assert_eq!([lines("9:").code, lines("3:1").code, lines("0:1").code], [1, 2, 2]);
}

#[test]
fn files_share_a_budget_and_a_cut_says_how_to_read_on() {
    let world = World::new();
    world.skill("kiln", "x", "").bundled("kiln/long", "one two\n".repeat(500)).bundled("kiln/short", "one two\n");
    let files = world.json(&["read", "kiln", "long", "short", "--budget", "33"])["files"].clone();
    assert_eq!(column(&files, "content"), [&*"one two\n".repeat(10), "one two\n"]);
    assert!(files[0]["note"].as_str().unwrap().ends_with("--lines 11:500`") && files[1]["note"].is_null());
}

#[test]
fn a_batch_answers_line_for_line_even_past_a_bad_one() {
    let world = World::new();
    world.skill("kiln", "Logs firings.", "").skill("rota", "安排值班", "");
    let ran = finish(
        world.command(&["search", "--batch"]),
        "\u{FEFF}{\"query\": \"firing\"}\r\nnonsense\n\n{\"query\": \"值班\"}",
    );
    let answers: Vec<Value> = ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(answers.len(), 3);
    assert_eq!(
        [&answers[0]["matches"][0]["name"], &answers[1]["error"]["code"], &answers[2]["matches"][0]["name"]],
        ["kiln", "invalid_arguments", "rota"]
    );
}

#[test]
fn disabling_is_remembered_and_keeps_the_users_comments() {
    let world = World::new();
    world
        .skill("kiln_log", "x", "")
        .file("home/.jineng/config.toml", "\u{FEFF}# mine\r\n[budget]\r\ncatalog = 900 # small\r\n");
    assert_eq!(world.run(&["disable", "kiln-log", "absent"]).code, 1);
    assert_eq!(world.json(&["disable", "KILN-LOG"]), json!({"disabled": ["kiln_log"]}));
    let config = std::fs::read_to_string(world.path("home/.jineng/config.toml")).unwrap();
    assert_eq!(config, "version = 1\ndisabled = [\"kiln_log\"]\n# mine\n[budget]\ncatalog = 900 # small\n");
    assert_eq!(
        (
            &world.json_of_library(&["list"])["skills"],
            &world.json_of_library(&["list", "--all"])["skills"][0]["status"]
        ),
        (&json!([]), &json!("disabled"))
    );
    assert_eq!(world.json(&["load", "kiln_log"])["error"]["code"], "skill_disabled");
    world.run(&["enable", "kiln log"]);
    assert_eq!(world.run(&["load", "kiln_log"]).code, 0);
}

#[test]
fn a_bad_or_newer_config_is_refused_and_left_alone() {
    for (config, cause) in
        [("version = 2\nfuture = 1\n", "upgrade jineng"), ("disabeld = []\n", "line 1"), ("[[", "line 1")]
    {
        let world = World::new();
        world.skill("kiln", "x", "").file("home/.jineng/config.toml", config);
        let ran = world.run(&["disable", "kiln"]);
        assert!(ran.code == 2 && ran.err.contains(cause), "{}", ran.err);
        assert_eq!(std::fs::read_to_string(world.path("home/.jineng/config.toml")).unwrap(), config);
    }
}

#[test]
fn repeated_arguments_count_against_the_budget() {
    let world = World::new();
    world.skill("echo", "x", &"Do $ARGUMENTS\n".repeat(100));
    let loaded = world.json(&["load", "echo", &"pot ".repeat(100), "--budget", "600"]);
    assert!(loaded["truncated"] == true && loaded["instructions"].as_str().unwrap().matches("pot").count() <= 1000);
}

#[test]
fn doctor_names_what_is_broken() {
    let world = World::new();
    world.bundled("torn/SKILL.md", [0, 1, 2]).run(&["doctor"]).says(0, "torn/SKILL.md").says(0, "`jineng model`");
    world.config("[mcpServers.gone]\ncommand = 'no-such-program'").run(&["doctor"]).says(1, "`gone` did not start");
    world.config("[notify.webhook]\nurl = '${NO_HOOK}'\n[hubs.team]\nurl = '${NO_HUB}'");
    world.run(&["doctor"]).says(1, "`NO_HOOK`").says(1, "`NO_HUB`");
}

#[test]
fn a_schedule_that_cannot_send_its_message_is_pointed_out() {
    let world = World::new();
    world.script("bell", "permissions: [notify]", r#"message("ring")"#);
    world
        .run(&["schedule", "add", "bell", "--every", "1h", "--arg", "n=7"])
        .says(0, "no channel")
        .says(0, r#"{"n":"7"}"#);
    world.run(&["doctor"]).says(0, "no channel").says(0, "jineng grant bell notify");
}

#[test]
fn a_schedule_that_repeats_another_is_pointed_out() {
    let world = World::new();
    world.script("bell", "", "1");
    let warnings = |every| world.json(&["schedule", "add", "bell", "--every", every])["warnings"].to_string();
    assert!(!warnings("1h").contains("is the same") && !warnings("2h").contains("is the same"));
    assert!(warnings("2h").contains("schedule 2 is the same"));
}

#[test]
fn an_installed_skill_can_be_named_where_a_folder_is_asked_for() {
    let world = World::new();
    world.script("bell", "", "let a = ，;");
    world.run(&["check", "bell"]).says(1, "let a = ，;");
    world.skill("kiln", "Fires.", "").run(&["pack", "kiln", "-o", "kiln.zip"]).says(0, "kiln: 1 file");
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    World::new().run(&["completions", "bash"]).says(0, "schedule").says(0, "--base-url").says(0, "--skills");
}
