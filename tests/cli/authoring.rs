use serde_json::{Value, json};

use crate::world::{World, column};

const TARGETS: [&str; 5] = ["spec", "claude-code", "codex", "dolphinx", "blockcell"];

fn codes(world: &World, flags: &[&str]) -> Vec<String> {
    let found = world.json(&[&["check", "k"], flags].concat())["diagnostics"].clone();
    column(&found, "code")
        .iter()
        .zip(column(&found, "severity"))
        .map(|(code, severity)| format!("{code}{}", if severity == "error" { "!" } else { "" }))
        .collect()
}

#[test]
fn each_kind_of_new_skill_is_clean_and_passes_its_tests() {
    let world = World::new();
    for kind in ["plain", "rhai", "knowledge"] {
        world.run(&["new", kind, "--kind", kind]).says(0, "Wrote");
        world.run(&["check", kind, "--strict"]).says(0, "0 errors");
        world.run(&["check", kind, "--strict", "--target", "spec"]).says(0, "0 errors");
        world.run(&["test", kind]).says(0, "passed, 0 failed");
    }
    world.run(&["new", "plain"]).says(1, "already exists");
    world.run(&["new", "../up"]).says(2, "such as `up`");
}

#[test]
fn each_client_has_its_own_rules() {
    let world = World::new();
    world.file(
        "project/k/SKILL.md",
        "\u{FEFF}---\nname: Kiln_Log\ndescription: x\nversion: 1\ndisable-model-invocation: yes\n---\n",
    );
    let expected: [&[&str]; 5] = [
        &["byte-order-mark!", "name-format!", "name-mismatch!", "unknown-key!", "unknown-key!"],
        &["byte-order-mark", "name-format", "unknown-key"],
        &["byte-order-mark!", "restriction-ignored"],
        &["byte-order-mark", "name-format!", "field-type!"],
        &["meta-missing!"],
    ];
    assert_eq!(TARGETS.map(|target| codes(&world, &["--target", target])), expected);
}

#[test]
fn hidden_text_credentials_and_dead_references_are_found_without_repeating_a_secret() {
    let (world, token) = (World::new(), format!("ghp_{}", "aB3".repeat(12)));
    let body = "[a](窑%20a.md#x) [b](gone.md) [c](https://example.com/c.md) 👩‍👧\n`[d](code.md)`\nRun {baseDir}/scripts/gone.py, not app/scripts/own.py\nhi\u{E0041}";
    world
        .skill_at("project/k", "x", body)
        .file("project/k/窑 a.md", "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx")
        .file("project/k/z.py", format!("\nKEY = '{token}'"));
    assert_eq!(codes(&world, &[]), ["dead-link", "missing-script", "invisible-character", "secret"]);
    assert!(!world.run(&["check", "k", "--strict"]).says(1, "z.py").out.contains(&token));
    assert_eq!(world.skill_at("project/n", "x", "one two").json(&["check", "n"])["tokens"][0]["instructions"], 2);
}

#[test]
fn fixing_keeps_comments_order_and_line_endings() {
    let world = World::new();
    let broken = "\u{FEFF}---\n# Who\nlicense: A\ndescription: Steps: weigh\n\n# Later\nlicense: MIT # yes\n---\n\nBo\u{200B}dy\n";
    let mended = "---\nname: k\n# Who\n# license: A\ndescription: \"Steps: weigh\"\n\n# Later\nlicense: MIT # yes\n---\n\nBody\n";
    world.file("project/k/skill.md", broken.replace('\n', "\r\n"));
    assert_eq!(codes(&world, &["--fix", "--target", "spec"]), [""; 0]);
    assert_eq!(world.text("project/k/SKILL.md"), mended.replace('\n', "\r\n"));
    assert_eq!(world.json(&["check", "k", "--fix"])["fixed"], json!([]));
}

#[test]
fn a_skill_survives_a_round_trip_through_every_dialect() {
    let world = World::new();
    let header = format!(
        "# Why it exists\nname: Kiln_Log\ndescription: {}\nversion: 1.10\nargument-hint: [cone] [hours]\nallowed-tools: [Read, \"Bash(git log:*)\"]\n\
         user-invokable: no\nmodel: small\nmetadata: {{owner: 窑厂, tags: [a, b]}}\nhooks:\n  Stop:\n    - run: x # on stop",
        "烧窑 --- 记录".repeat(200)
    );
    world
        .file("project/0/k/SKILL.md", format!("---\n{header}\n---\nFire $0.\n"))
        .file("project/0/k/meta.json", r#"{"triggers": ["开窑, 今天"]}"#);
    let facts = |folder: &str| -> Value {
        let mut skill = world.json(&["list", "--skills", folder])["skills"][0].clone();
        skill["path"] = Value::Null;
        skill
    };
    for (at, target) in TARGETS.iter().enumerate() {
        let output = (at + 1).to_string();
        world.run(&["convert", &at.to_string(), "--target", target, "-o", &output]).says(0, "Wrote");
        world.run(&["check", &output, "--target", target]).says(0, "0 errors");
    }
    assert_eq!(facts("5"), facts("0"));
    let meta = world.text("project/5/Kiln_Log/meta.yaml");
    assert!(meta.contains("# Why it exists\n") && meta.contains("# on stop"), "{meta}");
    assert_eq!(world.text("project/5/Kiln_Log/SKILL.md"), "Fire $0.\n");
}

#[test]
fn a_restriction_is_written_where_each_client_looks() {
    let world = World::new();
    world
        .skill_at("project/k", "x\ndisable-model-invocation: true", "")
        .file("project/k/agents/openai.yaml", "interface: {display_name: K}");
    world.run(&["convert", "k", "--target", "codex", "-o", "out"]).says(0, "");
    assert_eq!(
        world.text("project/out/k/agents/openai.yaml"),
        "interface: {display_name: K}\npolicy:\n  allow_implicit_invocation: false\n"
    );
    world.run(&["convert", "k", "--target", "codex", "-o", "out"]).says(1, "is taken");
}

#[test]
fn check_prints_github_annotations_in_which_a_skills_text_stays_text() {
    let world = World::new();
    world.skill_at("project/a,b/notes", "Keeps notes.", "See [it](100%25.md).");
    let ran = world.run(&["check", "a,b", "--format", "github"]);
    let first = ran.out.lines().next().unwrap();
    assert!(
        first.starts_with("::warning file=a%2Cb/notes/SKILL.md,line=5,title=dead-link::") && first.contains("100%25"),
        "{first}"
    );
}

#[test]
fn the_standards_check_agrees_with_its_reference_validator() {
    for (header, code, words) in [
        ("A.\nallowed-tools: [Read, Edit]", 1, "yaml-unsupported"),
        ("&a A.\nlicense: *a", 1, "anchors and tags"),
        ("'A --- B'", 1, "frontmatter-cut"),
        ("A --- B", 0, "frontmatter-cut"),
        ("'[A]'\nallowed-tools:\n  - Read", 0, "space-separated"),
        ("A.\nmetadata:\n  host:\n    emoji: x", 0, "as a string"),
    ] {
        World::new().skill_at("project/a", header, "").run(&["check", "a", "--target", "spec"]).says(code, words);
    }
}
