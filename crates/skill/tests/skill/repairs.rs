use proptest::prelude::*;

use crate::{codes, parse_files, parse_header, skill};

#[track_caller]
fn repaired(header: &str, description: &str) {
    let parsed = parse_header(&format!("name: kiln\n{header}\nversion: 1.10"));
    assert_eq!(codes(&parsed), ["yaml-repaired"]);
    let skill = parsed.skill.unwrap();
    assert_eq!((&*skill.name, &*skill.description, skill.version.as_deref()), ("kiln", description, Some("1.10")));
}

#[track_caller]
fn refused(file: impl AsRef<[u8]>, code: &str, line: usize) {
    let parsed = parse_files(file, None, None);
    assert_eq!(parsed.skill, None);
    let errors: Vec<_> = parsed.diagnostics.iter().filter(|d| d.is_error()).map(|d| (d.code, d.line)).collect();
    assert_eq!(errors, [(code, line)]);
}

#[test]
fn a_broken_value_is_read_as_typed() {
    repaired("description: Fires twice: bisque, then glaze", "Fires twice: bisque, then glaze");
    repaired("description: Fires pots.\n  Use when: glazing", "Fires pots. Use when: glazing");
    repaired("description: Fires pots, see\nhttps://example.org/kilns", "Fires pots, see https://example.org/kilns");
    repaired("description: @kiln answers", "@kiln answers");
    repaired("description: *Hot* work", "*Hot* work");
    repaired("description: [Beta] Fires pots", "[Beta] Fires pots");
    repaired("description: >\nFires pots\nslowly", "Fires pots slowly");
}

#[test]
fn broken_quoting_is_repaired() {
    repaired(r#"description: "Say "fire" to begin""#, r#"Say "fire" to begin"#);
    repaired("description: 'The potter's log'", "The potter's log");
    repaired(r#"description: "Fire" starts it"#, r#""Fire" starts it"#);
    repaired("description: \"Never closed", "Never closed");
    repaired(r#"description: "Reads C:\kilns\log""#, r"Reads C:\kilns\log");
}

#[test]
fn a_colon_may_be_full_width_or_lack_its_space() {
    repaired("description：记录烧窑：温度", "记录烧窑：温度");
    repaired("description:Fires pots", "Fires pots");
}

#[test]
fn one_broken_value_does_not_affect_the_values_around_it() {
    let skill =
        skill("metadata:\n\tnote: hot: very\n\tcone: 6\ntriggers:\n  - @kiln\n  - glaze\nargument-hint: [a] [b]");
    assert_eq!((&skill.metadata["note"], &skill.metadata["cone"]), (&"hot: very".into(), &6.into()));
    assert_eq!(skill.triggers, ["@kiln", "glaze"]);
    assert_eq!(skill.argument_hint.as_deref(), Some("[a] [b]"));
}

#[test]
fn a_repair_points_at_the_line_of_the_file() {
    assert_eq!(parse_header("name: kiln\ndescription: a: b").diagnostics[0].line, 3);
}

#[test]
fn encoding_line_endings_and_a_preamble_do_not_change_the_skill() {
    let clean = "---\nname: kiln\ndescription: >\n  记录烧窑\n---\n\nOne\nTwo\n";
    let windows = format!("\u{FEFF}{}", clean.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(parse_files(&windows, None, None), parse_files(clean, None, None));
    assert_eq!(parse_files(utf16, None, None), parse_files(clean, None, None));
    for above in ["\n\n", "# Kiln\n\n", "<!--\nLicence text\n-->\n", "```markdown\n"] {
        let parsed = parse_files(format!("{above}{}", clean.replace("---\n", "--- \n")), None, None);
        assert_eq!(codes(&parsed), ["frontmatter-not-first"]);
        let skill = parsed.skill.unwrap();
        assert_eq!((&*skill.description, skill.body()), ("记录烧窑", "One\nTwo"));
    }
}

#[test]
fn horizontal_rules_below_a_title_are_not_frontmatter() {
    let skill = parse_files("# Kiln\n\n---\nLogs firings.\n\n---\nMore.\n", None, None).skill.unwrap();
    assert_eq!((&*skill.description, skill.body_line()), ("Logs firings.", 1));
}

#[test]
fn an_unusable_file_is_reported_with_its_cause() {
    refused(" \n", "empty-file", 1);
    refused(b"\x89PNG\r\n\x1a\n\0\0", "binary-file", 1);
    refused("---\nname: kiln\ndescription: x\n", "frontmatter-unclosed", 1);
    refused("---\nname: kiln\n---\n", "description-missing", 1);
    refused("---\n- a\n- b\n---\nBody", "yaml-invalid", 2);
    refused(b"---\nname: kiln\ndescription: \xC9\xD5\xD2\xA4\xBC\xC7\xC2\xBC\n---\n", "encoding", 3);
    refused(format!("---\ndescription: {}\n---\n", "x".repeat(200_000)), "too-large", 2);
}

#[test]
fn a_stray_byte_is_only_a_warning() {
    let parsed = parse_files(b"---\ndescription: Logs firings.\n---\nHeat to 900\xB0 and hold it there.\n", None, None);
    assert_eq!((codes(&parsed), parsed.diagnostics[0].line), (vec!["encoding"], 4));
    assert!(parsed.skill.is_some());
}

#[test]
fn alias_bombs_and_deep_nesting_are_refused() {
    let levels: String = (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    refused(format!("---\ndescription: x\na0: &a0 lol\n{levels}---\n"), "yaml-too-complex", 8);
    refused(format!("---\ndescription: x\nn: {}{}\n---\n", "[".repeat(99), "]".repeat(99)), "yaml-too-complex", 3);
}

proptest! {
    #[test]
    fn any_bytes_give_a_skill_or_an_error(bytes in any::<Vec<u8>>()) {
        let parsed = parse_files(bytes, None, None);
        prop_assert!(parsed.skill.is_some() || parsed.diagnostics.iter().any(|d| d.is_error()));
    }

    #[test]
    fn any_yaml_like_text_gives_a_skill_or_an_error(
        yaml in r#"(name|description|metadata|tools|:|: |：|- |\n|\n  |\t|"|'|\[|\]|\{|\}|&a|\*a|<<|>|#|!|技|é|x| |\\|---){0,40}"#
    ) {
        for parsed in [parse_header(&yaml), parse_files(&yaml, Some(&yaml), Some(&yaml))] {
            prop_assert!(parsed.skill.is_some() || parsed.diagnostics.iter().any(|d| d.is_error()));
        }
    }
}

#[test]
fn fences_may_have_a_comment_be_indented_or_lack_the_opening_line() {
    for file in [
        "--- # meta\ndescription: Fires\n---\nGo",
        "  ---\n  description: Fires\n  ---\nGo",
        "description: Fires\n---\nGo",
    ] {
        let skill = parse_files(file, None, None).skill.unwrap();
        assert_eq!((&*skill.description, skill.body()), ("Fires", "Go"), "{file}");
    }
}

#[test]
fn a_forgotten_closing_fence_does_not_swallow_the_instructions() {
    let body = "# Kiln\n\nRules:\n- never open it hot\n\n---\n\nFooter";
    let parsed = parse_files(format!("---\ndescription: Fires\n\n{body}"), None, None);
    assert_eq!((codes(&parsed), parsed.diagnostics[0].line), (vec!["frontmatter-unclosed"], 4));
    assert_eq!(parsed.skill.unwrap().body(), body);
    assert_eq!(skill("\n# A comment\n\nversion: 2").version.as_deref(), Some("2"));
}

#[test]
fn a_description_cut_by_a_hash_is_reported() {
    assert_eq!(codes(&parse_header("description: Fixes pot #12 today")), ["yaml-comment"]);
    assert!(parse_header("description: Fixes pots # a comment").diagnostics.is_empty());
}

#[test]
fn a_mistyped_restriction_still_restricts() {
    for line in [
        "disable-model-invocation:true",
        "  disable-model-invocation: true",
        "metadata: {disable-model-invocation: 'true'}",
    ] {
        assert!(skill(line).disable_model_invocation, "{line}");
    }
    let closed = |meta, codex| parse_files("Fires.", meta, codex).skill.unwrap().disable_model_invocation;
    assert!(closed(Some("{\n\"a\": 1\n\"disable-model-invocation\": true\n}"), None));
    assert!(closed(None, Some("policy:\n  allow_implicit_invocation:false")));
    assert!(!skill("notes: |\n  disable-model-invocation: true").disable_model_invocation);
}
