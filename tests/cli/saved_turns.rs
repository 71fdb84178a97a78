//! `/save` and `jineng save`, which turn a model's tool calls into a script.

use serde_json::{Value, json};

use crate::model::{Model, calls, loads, says, uses};
use crate::stand_in::{Reply, StandIn};
use crate::terminal::Terminal;
use crate::world::World;

/// A skill that fetches the weather, and the service that it asks.
fn weather() -> (World, StandIn) {
    let world = World::new();
    let service = StandIn::start(|asked| {
        Reply::new(
            200,
            if asked.path.contains("北京") || asked.path.contains("%E5%8C%97") { "21.5 sunny" } else { "8.25 rainy" },
        )
    });
    world.skill("weather", "Reports the weather.\ntools: [web_fetch, storage]", "Fetch it.");
    world.run(&["grant", "weather", &service.permission(), "storage"]).says(0, "");
    (world, service)
}

fn turn(service: &StandIn) -> Vec<Reply> {
    vec![uses("weather", "web_fetch", json!({"url": format!("{}/北京", service.url)})), says("It is sunny.")]
}

fn draft(script: &str) -> Reply {
    let reply = json!({
        "description": "Reports the weather of a city.",
        "instructions": "Run it with `city`.",
        "parameters": {"city": {"type": "string"}},
        "arguments": {"city": "北京"},
        "script": script,
    });
    says(&format!("Here it is:\n```json\n{reply}\n```"))
}

fn fetches(url: &str, place: &str) -> String {
    format!("let page = call_tool(\"web_fetch\", #{{url: `{url}/{place}`}});\n")
}

#[test]
fn a_turn_becomes_a_script_only_when_it_follows_its_arguments_and_its_results() {
    let (world, service) = weather();
    let good = fetches(&service.url, "${city}") + "`${city}: ${page.text}`";
    let mut replies = turn(&service);
    replies.extend([
        draft(&fetches(&service.url, "北京")),
        draft(&(fetches(&service.url, "${city}") + "\"21.5 sunny\"")),
        draft(&good),
    ]);
    let model = Model::start(&world, replies);
    let mut chat = Terminal::chat(&world);
    chat.types("/save early").sees("no answer to save").sees("> ");
    chat.types("/weather in Beijing")
        .sees("It is sunny.")
        .sees("> ")
        .types("/save Weather!")
        .sees("cannot name a skill");
    chat.sees("> ").types("/save city-weather").sees("create the skill `city-weather`").sees("tests/recorded.json");
    chat.answers("y").sees("jineng grant city-weather").sees("jineng schedule add city-weather");
    model.was_told(&["Beijing", "sunny", "web_fetch", "makes the same calls", "came from a result"]);
    assert_eq!(service.asked().len(), 1);

    let asks = world.json(&["grant", "city-weather"]);
    assert_eq!((&asks["granted"], &asks["declares"]), (&json!([]), &json!([service.permission()])), "{asks:#}");
    world.run(&["test", "city-weather"]).says(0, "1 passed, 0 failed");
    world.run(&["grant", "city-weather", &service.permission()]).says(0, "");
    world.run(&["run", "city-weather", "--arg", "city=上海"]).says(0, "上海: 8.25 rainy");
    world.run(&["schedule", "add", "city-weather", "--every", "1d"]).says(0, "");
    assert_eq!(model.0.asked().len(), 5);
}

#[test]
fn a_script_that_makes_other_calls_is_never_offered() {
    let (world, service) = weather();
    let right = fetches(&service.url, "${city}");
    let mut replies = turn(&service);
    replies.extend([draft("city"), draft(&right.repeat(2)), draft(&fetches("https://example.invalid", "${city}"))]);
    let _model = Model::start(&world, replies);
    world.run(&["ask", "/weather in Beijing", "--record", "talk.json"]).says(0, "sunny");
    world.run(&["ask", "again", "--record", "talk.json"]).says(2, "already exists");
    world.run(&["save", "city-weather", "talk.json"]).says(1, "needs your approval");
    world.run(&["save", "city-weather", "talk.json", "--turn", "2"]).says(2, "has 1 turn");
    let mut terminal = Terminal::start(world.command(&["save", "city-weather", "talk.json"]));
    terminal.sees("call 1 must be").sees("call 2 must be no call").sees("example.invalid").sees("nothing was saved");
    assert!(!world.path("home/.jineng/skills/city-weather").exists());
}

#[test]
fn a_script_that_reads_a_field_that_the_result_lacks_is_sent_back() {
    let (world, service) = weather();
    let reads = |field: &str| draft(&format!("{}`${{city}}: ${{page.{field}}}`", fetches(&service.url, "${city}")));
    let _model = Model::start(&world, turn(&service).into_iter().chain([reads("content"), reads("text")]).collect());
    world.run(&["ask", "/weather in Beijing", "--record", "talk.json"]).says(0, "sunny");
    let mut terminal = Terminal::start(world.command(&["save", "city-weather", "talk.json"]));
    terminal.sees("nothing that the tools returned").sees("page.text");
}

#[test]
fn a_word_of_a_result_that_the_script_ignores_is_not_kept() {
    let (world, service) = weather();
    let stores = json!({"action": "set", "key": "sky", "value": "sunny"});
    let mut replies = turn(&service);
    replies.insert(1, uses("weather", "storage", stores));
    let script = |value: &str| {
        format!(
            "{}call_tool(\"storage\", #{{action: \"set\", key: \"sky\", value: {value}}});\n",
            fetches(&service.url, "${city}")
        )
    };
    let _model = Model::start(&world, replies.into_iter().chain([draft(&(script("\"sunny\"") + "city"))]).collect());
    world.run(&["ask", "/weather in Beijing", "--record", "talk.json"]).says(0, "sunny");
    Terminal::start(world.command(&["save", "city-weather", "talk.json"])).sees("which it ignores");
}

#[test]
fn a_secret_is_not_recorded_and_a_turn_that_needs_a_model_is_refused() {
    let (world, service) = weather();
    let refused = |file: &str, call: Reply, words: &str| {
        world.config("");
        let _model = Model::start(&world, vec![call, says("Done.")]);
        world.run(&["ask", "/weather with sk-stand-in-key", "--record", file]);
        assert!(!world.text(&format!("project/{file}")).contains("stand-in-key"));
        world.run(&["save", "copy", file]).says(1, words);
    };
    let fetch = |arguments: Value| uses("weather", "web_fetch", arguments);
    refused("a.json", fetch(json!({"url": format!("{}/?k=sk-stand-in-key", service.url)})), "passed a secret");
    refused("b.json", calls("shell", json!({"skill": "weather", "command": "ls"})), "knowledge shell");
    refused("c.json", loads("weather"), "called none of");
    refused("d.json", fetch(json!({"url": "not an address"})), "a call failed");
}

#[test]
fn a_recording_of_version_1_is_read_and_a_newer_one_is_refused() {
    let world = World::new();
    let recording = include_str!("../fixtures/recording-v1.json");
    let _model = Model::start(&world, vec![draft(&(fetches("https://weather.example", "${city}") + "page.text"))]);
    world
        .file("project/old.json", recording)
        .file("project/new.json", recording.replace("\"version\": 1", "\"version\": 2"));
    world.run(&["save", "sky", "new.json"]).says(2, "newer release");
    Terminal::start(world.command(&["save", "sky", "old.json"]))
        .sees("network:weather.example")
        .answers("y")
        .sees("Saved in");
}
