use serde_json::{Value, json};

use crate::mcp::{Client, LIBRARY};
use crate::stand_in::{Reply, StandIn};
use crate::world::{World, column};

fn studio() -> World {
    let world = World::new();
    world.skill("kiln", "Logs firings.", "").skill("rota", "Plans shifts.", "").skill("glaze", "Scales recipes.", "");
    world
}

/// To this model, `shifts` and `weekend` mean one thing, and all else another.
fn embeddings() -> StandIn {
    StandIn::start(|asked| {
        let vector = |text: &Value| {
            if ["shifts", "weekend"].iter().any(|word| text.to_string().contains(word)) {
                [1.0, 0.1]
            } else {
                [0.1, 1.0]
            }
        };
        let rows = asked.json()["input"]
            .as_array()
            .unwrap()
            .iter()
            .enumerate()
            .map(|(at, text)| json!({"index": at, "embedding": vector(text)}))
            .collect::<Vec<_>>();
        Reply::json(json!({"data": Vec::from_iter(rows.iter().rev())}))
    })
}

#[test]
fn an_endpoint_finds_by_meaning_and_is_asked_only_for_what_changed() {
    let (world, model) = (studio(), embeddings());
    world.config(format!("[embed]\nmodel = 'm'\nurl = '{}/v1'\nkey = 'hush-hush'", model.url));
    let found = world.json_of_library(&["search", "who works the weekend"]);
    assert_eq!(
        (&found["matches"][0]["name"], &found["matches"][0]["why"]),
        (&json!("rota"), &json!("near in meaning"))
    );
    world.skill("kiln", "Logs cones.", "").json_of_library(&["search", "x"]);
    let asked = model.asked();
    assert_eq!(Vec::from_iter(asked.iter().map(|asked| asked.json()["input"].as_array().unwrap().len())), [3, 1, 1, 1]);
    assert_eq!((&*asked[0].path, asked[0].header("authorization")), ("/v1/embeddings", Some("Bearer hush-hush")));
}

#[test]
fn words_keep_answering_while_the_model_is_slow_or_missing() {
    let (world, (release, released)) = (studio(), std::sync::mpsc::channel::<()>());
    let stuck = StandIn::start(move |_| Reply::new(if released.recv().is_ok() { 200 } else { 500 }, ""));
    let model = format!("{}#m", stuck.url);
    assert!(
        Client::start(&world, &[LIBRARY, &["--embed", &model]].concat())
            .call("search_skills", json!({"query": "firings"}))
            .unwrap()
            .contains("- kiln")
    );
    drop(release);
    for (model, cause) in [(model.as_str(), "answered 500"), ("./absent", "neither a folder"), (".", "config.json")] {
        world.run(&["search", "firings", "--embed", model]).says(0, cause).says(0, "kiln");
    }
}

#[test]
fn the_cached_index_sees_an_edit_that_keeps_the_size_and_time_and_survives_damage() {
    let world = World::new();
    (0..300).for_each(|number| _ = world.skill(&format!("s{number}"), "Stacks shelves.", "aaaa"));
    let first = || world.json_of_library(&["search", "zinc"])["matches"][0].clone();
    assert_eq!(first()["score"], 0.0);
    let path = world.path("home/.jineng/skills/s77/SKILL.md");
    let before = path.metadata().unwrap().modified().unwrap();
    world.skill("s77", "Stacks shelves.", "zinc");
    std::fs::File::options().write(true).open(&path).unwrap().set_modified(before).unwrap();
    assert_eq!(first()["name"], "s77");
    let cached = Vec::from_iter(world.path("home/.jineng/cache/index").read_dir().unwrap().flatten());
    cached.iter().for_each(|file| std::fs::write(file.path(), "torn").unwrap());
    // There are two segments, and the records of the scan if the files were old enough to be recorded.
    assert!((2..=3).contains(&cached.len()));
    assert_eq!(first()["name"], "s77");
}

#[test]
fn a_trigger_eval_names_the_thief_and_cannot_find_itself() {
    let world = studio();
    world.skill_at("project/log", "Keeps a diary.\nexamples: ['Zebra crossing?']", "For example: okapi spotting");
    let evals = [
        ("keep my diary", true),
        ("log the firings", true),
        ("zebra crossing", true),
        ("okapi spotting", true),
        ("keep a diary", false),
        ("plan shifts", false),
    ];
    world.file(
        "project/log/evals/any.json",
        json!(evals.map(|(query, should)| json!({"query": query, "should_trigger": should}))).to_string(),
    );
    let report = world.json_of_library(&["test", "log"]);
    let failures = report["tests"].as_array().unwrap().iter().map(|test| test["failures"].to_string());
    let expected = ["[]", "`kiln` takes it", "no skill shares", "no skill shares", "this skill takes it", "[]"];
    assert_eq!(failures.zip(expected).filter(|(found, words)| found.contains(words)).count(), 6, "{report:#}");
}

#[test]
fn near_duplicates_are_reported_once_a_group() {
    let world = studio();
    for (name, ending) in [("a", ""), ("b", " today"), ("c", ".")] {
        world.skill(name, &format!("Mixes a batch of glaze from powders by weight{ending}"), "");
    }
    let found = world.json(&["check", "../home/.jineng/skills"])["diagnostics"].clone();
    assert_eq!(column(&found, "code"), ["near-duplicate"]);
    assert!(column(&found, "message")[0].starts_with("`a` has nearly the same description as `b`, `c`,"));
}

#[test]
fn an_endpoint_that_takes_one_text_at_once_is_given_one() {
    let model = StandIn::start(|asked| match asked.json()["input"].as_array().unwrap().len() {
        1 => Reply::json(json!({"data": [{"embedding": [1.0, 0.0]}]})),
        _ => Reply::new(400, "the batch is too large"),
    });
    let ran = studio().run(&["search", "clay", "--embed", &format!("{}/v1#small", model.url)]).says(0, "");
    let last = model.asked().last().unwrap().json();
    assert!(last["input"] == json!(["clay"]) && !ran.err.contains("400"), "{last} {}", ran.err);
}
