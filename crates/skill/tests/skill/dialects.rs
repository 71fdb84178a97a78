use serde_json::json;

use crate::{codes, parse_files, parse_header, skill};

#[test]
fn dolphinx_keys_become_fields_and_other_keys_go_to_the_metadata() {
    let skill = skill(
        "version: 2.10\ndisplayName: 窑炉日志\ncategory: craft\nargument-hint: \"[cone]\"\nuser-invocable: false\n\
         effort: high\nretries: 3\nmetadata:\n  studio: north\n  code: 007",
    );
    assert_eq!(skill.version.as_deref(), Some("2.10"));
    assert_eq!(skill.display_name.as_deref(), Some("窑炉日志"));
    assert_eq!(skill.category.as_deref(), Some("craft"));
    assert_eq!(skill.argument_hint.as_deref(), Some("[cone]"));
    assert!(!skill.user_invocable);
    assert_eq!(json!(skill.metadata), json!({"studio": "north", "code": "007", "effort": "high", "retries": 3}));
}

#[test]
fn claude_code_needs_no_keys_at_all() {
    let parsed = parse_files("# Kiln\n\n```sh\nls\n```\n\nLogs each firing\nof the kiln.\n\nMore.\n", None, None);
    let skill = parsed.skill.as_ref().unwrap();
    assert_eq!((&*skill.name, &*skill.description), ("kiln-log", "Logs each firing of the kiln."));
    assert_eq!(codes(&parsed), ["description-missing"]);
}

#[test]
fn keys_match_in_any_case_and_booleans_in_any_spelling() {
    let skill = skill("Name: Kiln Log\ndisable_model_invocation: Yes\nuser-invokable: \"off\"");
    assert_eq!((&*skill.name, skill.disable_model_invocation, skill.user_invocable), ("Kiln Log", true, false));
}

#[test]
fn a_restriction_that_cannot_be_read_still_restricts() {
    let parsed = parse_header("description: x\ndisable-model-invocation: ture");
    assert_eq!((codes(&parsed), parsed.diagnostics[0].line), (vec!["field-type"], 3));
    assert!(parsed.skill.unwrap().disable_model_invocation);

    let parsed = parse_files("---\ndescription: x\n---\n", Some("- a list"), None);
    assert_eq!(codes(&parsed), ["yaml-invalid"]);
    assert_eq!(parsed.skill.unwrap().permissions, Some(vec![]));
}

#[test]
fn allowed_tools_may_be_a_string_or_a_list() {
    for written in [
        "Read Bash(git log, diff *)",
        "Read, Bash(git log, diff *)",
        "[Read, \"Bash(git log, diff *)\"]",
        "\n  - Read\n  - Bash(git log, diff *)",
    ] {
        assert_eq!(skill(&format!("allowed-tools: {written}")).allowed_tools, ["Read", "Bash(git log, diff *)"]);
    }
}

#[test]
fn triggers_may_be_a_string_a_map_or_under_metadata() {
    for written in [
        "triggers: cone chart，烧窑",
        "triggers:\n  keywords: [cone chart, 烧窑]",
        "metadata:\n  triggers: cone chart, 烧窑",
    ] {
        assert_eq!(skill(written).triggers, ["cone chart", "烧窑"], "{written}");
    }
}

#[test]
fn blockcell_keeps_everything_in_its_sidecar() {
    let meta = "name: kiln_log\ndescription: 记录烧窑\ncapabilities: [web_fetch]\npermissions: []\nalways: true\n\
                requires: {bins: [gnuplot], env: [KILN_URL]}\nfallback: {strategy: degrade, message: 稍后再试}";
    let parsed = parse_files("# 烧窑\n", Some(meta), None);
    assert!(parsed.diagnostics.is_empty());
    let skill = parsed.skill.unwrap();
    assert_eq!((&*skill.name, &*skill.description, skill.body()), ("kiln_log", "记录烧窑", "# 烧窑"));
    assert_eq!((skill.tools, skill.permissions), (Some(vec!["web_fetch".into()]), None));
    assert_eq!((skill.requires.bins, skill.requires.env), (vec!["gnuplot".into()], vec!["KILN_URL".into()]));
    assert_eq!(skill.fallback.unwrap().message.as_deref(), Some("稍后再试"));
    assert!(skill.always);
}

#[test]
fn frontmatter_wins_over_a_json_sidecar() {
    let meta = "{\n\t\"description\": \"old\",\n\t\"version\": \"3\"\n}";
    let skill = parse_files("---\ndescription: new\n---\n", Some(meta), None).skill.unwrap();
    assert_eq!((&*skill.description, skill.version.as_deref()), ("new", Some("3")));
}

#[test]
fn the_codex_sidecar_sets_the_display_name_and_can_disable_model_invocation() {
    let codex = "interface:\n  display_name: Kiln\npolicy:\n  allow_implicit_invocation: false\n\
                 dependencies:\n  tools:\n    - {type: mcp, value: kilns}";
    let skill = parse_files("---\ndescription: x\n---\n", None, Some(codex)).skill.unwrap();
    assert_eq!((skill.display_name.as_deref(), skill.disable_model_invocation), (Some("Kiln"), true));
    assert_eq!(skill.metadata["codex"]["dependencies"]["tools"][0]["value"], "kilns");
}

#[test]
fn requirements_are_found_under_a_host_in_the_metadata() {
    let skill = skill(r#"metadata: {"anyhost": {"requires": {"anyBins": ["vi", "ed"]}}}"#);
    assert_eq!(skill.requires.any_bins, ["vi", "ed"]);
}

#[test]
fn anchors_and_merges_are_ordinary_yaml() {
    let skill = skill("base: &base {a: 1, b: 2}\nmetadata:\n  <<: *base\n  b: own");
    assert_eq!((&skill.metadata["a"], &skill.metadata["b"]), (&json!(1), &json!("own")));
}

#[test]
fn requirements_from_two_places_are_combined() {
    let skill = skill("requires: {env: [KILN]}\nmetadata: '{\"host\": {\"requires\": {\"bins\": [\"ed\"]}}}'");
    assert_eq!((skill.requires.bins, skill.requires.env), (vec!["ed".into()], vec!["KILN".into()]));
}
