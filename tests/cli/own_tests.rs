use serde_json::json;

use crate::stand_in::{Reply, StandIn};
use crate::world::{World, column};

#[test]
fn the_examples_pass_their_tests() {
    let report = World::new().json(&["test", concat!(env!("CARGO_MANIFEST_DIR"), "/examples/skills")]);
    assert_eq!((&report["passed"], &report["failed"]), (&json!(2), &json!(0)), "{report:#}");
}

#[test]
fn each_unmet_expectation_is_named() {
    let world = World::new();
    world.script("a", "", r#"if user_input == "search" { web_search("x"); } `you said ${user_input}`"#);
    let cases = json!([
        {"input": "hi", "expected_output": "said hi"},
        {"input": "hi", "expected_output": "bye"},
        {"input": "hi", "expected_tools": ["web_search"]},
        {"input": "search"},
        {"input": "search", "mocks": {"web_search": {}}, "expected_calls": []},
        {"expected_error": "timeout"},
        {"expected_ouptut": "x"},
    ]);
    world.bundled("a/tests/all.JSON", format!("\u{FEFF}{cases}")).bundled("a/tests/torn.json", "{");
    let report = world.json(&["test", "a"]);
    let failures: Vec<String> =
        report["tests"].as_array().unwrap().iter().map(|test| test["failures"].to_string()).collect();
    let expected = [
        "[]",
        "bye",
        "should be called",
        "no mock answers",
        "call 1 should not be made",
        "and succeeded",
        "unknown field",
        "not JSON",
    ];
    assert!(
        failures.len() == 8 && failures.iter().zip(expected).all(|(found, words)| found.contains(words)),
        "{failures:#?}"
    );
    assert_eq!(world.run(&["test"]).code, 1);
}

#[test]
fn a_recorded_run_replays_offline_without_its_secrets() {
    let (world, site) = (World::new(), StandIn::start(|asked| Reply::json(json!({"turn": asked.turn}))));
    let source = r#"let get = || http_request(#{url: ctx.url, headers: #{Authorization: "Bearer hush-hush"}}).body; [get.call(), get.call()]"#;
    world.script("a", "", source).run(&[
        "run",
        "a",
        "--arg",
        &format!("url={}", site.url),
        "--allow",
        &site.permission(),
        "--record",
    ]);
    let saved = std::fs::read_to_string(world.path("home/.jineng/skills/a/tests/recorded-1.json")).unwrap();
    assert!(!saved.contains("hush"), "{saved}");
    assert_eq!((world.run(&["test", "a"]).code, site.asked().len()), (0, 2));
    world.script("a", "", &source.replace("get.call(), ", ""));
    assert_eq!(column(&world.json(&["test", "a"])["tests"], "name"), ["recorded-1"]);
    assert_eq!(world.run(&["test", "a"]).code, 1);
}

#[test]
fn a_test_sees_the_knowledge_that_the_skill_ships() {
    let world = World::new();
    world.skill("a", "x", "").bundled("a/knowledge/own.md", "").file("home/papers/private.md", "");
    world.bundled("a/tests/ls.json", json!({"shell": "ls /knowledge", "expected_output": "own.md"}).to_string());
    assert_eq!(world.config("[knowledge.a]\npath = '~/papers'").json(&["test", "a"])["passed"], 1);
}
