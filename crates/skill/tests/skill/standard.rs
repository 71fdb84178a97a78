use std::path::Path;

use jineng_skill::{ParsedSkill, name, standard};
use proptest::prelude::*;

use crate::{ENTRY, parse_files, parse_header};

fn errors(mut parsed: ParsedSkill) -> Vec<(&'static str, usize)> {
    let source = jineng_skill::SkillSource::alone(Path::new(ENTRY), b"");
    standard::check(
        parsed.skill.as_ref().unwrap(),
        &source,
        jineng_skill::TargetDialect::Spec,
        &mut parsed.diagnostics,
    );
    parsed.diagnostics.iter().filter(|d| d.is_error()).map(|d| (d.code, d.line)).collect()
}

#[track_caller]
fn check(header: &str, expected: &[(&str, usize)]) {
    assert_eq!(errors(parse_header(header)), expected);
}

#[test]
fn the_six_standard_keys_pass_the_check() {
    check(
        "name: kiln-log\ndescription: a --- b\nlicense: MIT\ncompatibility: any\nallowed-tools: Read\nmetadata:\n  a: b",
        &[],
    );
}

#[test]
fn lengths_are_in_characters() {
    check(&format!("name: kiln-log\ndescription: {}", "窑".repeat(1024)), &[]);
    check(&format!("name: kiln-log\ndescription: {}", "窑".repeat(1025)), &[("description-long", 3)]);
    check(&format!("name: kiln-log\ndescription: x\ncompatibility: {}", "a".repeat(501)), &[("compatibility-long", 4)]);
}

#[test]
fn each_rule_names_its_line() {
    check("description: x", &[("name-missing", 1)]);
    check("name: kiln-log", &[("description-missing", 1)]);
    check("name: kiln\ndescription: x", &[("name-mismatch", 2)]);
    check("name: Kiln--Log\ndescription: x", &[("name-format", 2), ("name-mismatch", 2)]);
    check("name: kiln-log\ndescription: x\nversion: 1", &[("unknown-key", 4)]);
    check("name: kiln-log\ndescription: x\nmetadata:\n  a: [b]", &[("yaml-unsupported", 5)]);
    check("name: kiln-log\ndescription: a: b", &[("yaml-repaired", 3)]);
    check("name: kiln-log\ndescription: x\ndescription: y", &[("duplicate-key", 4)]);
    assert_eq!(errors(parse_files("# Kiln\n", Some("description: x"), None)), [("frontmatter-missing", 1)]);
}

#[test]
fn a_conforming_file_is_served_as_written() {
    let text = "---\n# a comment\nname: kiln-log\ndescription: Logs firings.\n---\nBody\n";
    assert_eq!(standard::form(&parse_files(text, None, None).skill.unwrap(), "kiln-log").text, text);
}

#[test]
fn a_nonconforming_file_gets_a_standard_header() {
    let skill = parse_header("name: Kiln Log\ndescription: a: b\nversion: 1.10\ntags: [x]").skill.unwrap();
    let expected = "---\nname: \"kiln-log\"\ndescription: \"a: b\"\nmetadata:\n  \"tags\": \"[\\\"x\\\"]\"\n  \
                    \"version\": \"1.10\"\n  \"display-name\": \"Kiln Log\"\n---\n\nFire slowly.\n";
    assert_eq!(standard::form(&skill, "kiln-log").text, expected);
}

#[test]
fn names_are_looked_up_loosely_and_slugged_to_ascii() {
    assert_eq!(name::key("Kiln_Log two"), name::key("ｋｉｌｎ-log-TWO"));
    assert_eq!([name::slug("烧窑 Log_2"), name::slug("!!")], ["shao-yao-log-2", "skill"]);
}

proptest! {
    #[test]
    fn the_standard_form_passes_the_check_and_keeps_the_text(description in "x[^\0\r]{0,40}x", key in "[a-z]{1,3}: ?(1|no|\\[a\\]|b)") {
        let meta = serde_json::json!({"description": description}).to_string();
        let Some(skill) = parse_files(format!("---\n{key}\n---\nBody"), Some(&meta), None).skill else { return Ok(()) };
        let served = parse_files(standard::form(&skill, "kiln-log").text, None, None);
        prop_assert_eq!(&served.skill.as_ref().unwrap().description, &skill.description);
        prop_assert_eq!(errors(served), []);
    }
}
