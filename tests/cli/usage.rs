use serde_json::{Value, json};

use crate::mcp::{Client, LIBRARY};
use crate::model::{Model, loads, says};
use crate::serve::Server;
use crate::world::{World, column, finish};

/// The count of each skill that was used.
pub fn uses(world: &World) -> Value {
    let skills = world.json(&["usage"])["skills"].as_array().unwrap().clone();
    let used = skills.iter().filter(|skill| skill["uses"] != 0);
    Value::from_iter(used.map(|skill| (skill["name"].as_str().unwrap(), skill["uses"].clone())))
}

/// Empty if nothing matches.
pub fn first_match(world: &World, request: &str) -> String {
    let first = &world.json_of_library(&["search", request])["matches"][0];
    first["name"].as_str().filter(|_| first["score"] != 0.0).unwrap_or_default().into()
}

fn studio() -> World {
    let world = World::new();
    world.skill("kiln", "Logs kiln firings.", "").skill("rota", "Plans shifts.", "").skill(
        "glaze",
        "Scales recipes.",
        "",
    );
    world
}

fn is_stored(world: &World, text: &str) -> bool {
    let files = ["jineng.db", "jineng.db-wal"]
        .map(|name| std::fs::read(world.path("home/.jineng").join(name)).unwrap_or_default());
    files.iter().any(|bytes| String::from_utf8_lossy(bytes).contains(text))
}

#[test]
fn each_door_counts_a_load_once() {
    let world = studio();
    let mut client = Client::start(&world, LIBRARY);
    client.call("load_skill", json!({"skill": "ROTA"})).unwrap();
    client.call("load_skill", json!({"skill": "absent"})).unwrap_err();
    client.request("prompts/get", json!({"name": "rota"}));
    client.request("resources/read", json!({"uri": "skill://rota/SKILL.md"}));
    world.run(&["load", "rota"]).says(0, "");
    assert!(client.catalog().find("- rota").unwrap() < client.catalog().find("- glaze").unwrap());

    let server = Server::start(&world);
    for conversation in ["a", "a", "b"] {
        server.admin("POST /v1/context", json!({"active_skill_names": ["glaze", "Glaze"], "session_id": conversation}));
    }
    server.admin("GET /v1/skills/glaze", Value::Null);
    // The router loads the skill, and then the model asks for it too.
    let _model = Model::start(&world, vec![loads("kiln"), says("Done.")]);
    world.run(&[&["ask", "log the kiln firings"], LIBRARY].concat()).says(0, "· kiln");
    assert_eq!(uses(&world), json!({"rota": 4, "glaze": 2, "kiln": 1}));
    assert_eq!(
        column(&server.admin("GET /v1/usage?since=1d", Value::Null)["skills"], "name"),
        ["rota", "glaze", "kiln"]
    );
}

#[test]
fn the_report_has_unused_skills_and_requests_that_found_nothing() {
    let world = studio();
    world.run(&["load", "kiln"]).says(0, "");
    for request in ["translate this haiku", "ok", "plan the shifts"] {
        world.json_of_library(&["search", request]);
    }
    let report = world.json_of_library(&["usage", "--since", "30d"]);
    assert_eq!(
        (column(&report["skills"], "name"), column(&report["unmatched"], "query")),
        (vec!["kiln", "glaze", "rota"], vec!["translate this haiku"])
    );
    assert!(report["skills"][0]["last_used"].is_string() && report["skills"][1]["last_used"].is_null());
    let later = world.json_of_library(&["usage", "--since", "2999-01-01"]);
    assert!(
        later["skills"][0]["uses"] == 0
            && later["skills"][0]["last_used"].is_string()
            && later["unmatched"] == json!([])
    );
    world.run(&["usage"]).says(0, "Never used (2 skills)\nglaze, rota\n").says(0, "translate this haiku");
    world.run(&["usage", "--since", "lately"]).says(2, "30d");
}

#[test]
fn a_search_that_leads_to_a_load_is_learned_until_it_is_forgotten() {
    let world = studio();
    let mut client = Client::start(&world, LIBRARY);
    client.call("search_skills", json!({"query": "who covers Saturday, token=hunter2"})).unwrap();
    client.call("load_skill", json!({"skill": "rota"})).unwrap();
    assert!(client.call("search_skills", json!({"query": "Saturday cover"})).unwrap().contains("- rota"));
    assert_eq!(
        (&*first_match(&world, "Saturday cover"), is_stored(&world, "who covers"), is_stored(&world, "hunter2")),
        ("rota", true, false)
    );
    assert!(!world.json(&["usage"])["unmatched"].to_string().contains("who covers"));
    world.run(&["learn", "--forget"]).says(0, "Forgot");
    assert_eq!(
        (is_stored(&world, "who covers"), &*first_match(&world, "Saturday cover"), uses(&world)),
        (false, "", json!({"rota": 1}))
    );
}

#[test]
fn the_agent_learns_from_what_its_model_chooses() {
    let world = studio();
    let _model = Model::start(&world, vec![loads("rota"), says("Done.")]);
    world.run(&[&["ask", "who covers Saturday"], LIBRARY].concat()).says(0, "Done.");
    assert_eq!(first_match(&world, "Saturday"), "rota");
}

#[test]
fn a_batch_teaches_its_good_lines_and_names_the_others() {
    let world = studio();
    let lines = "\u{FEFF}{\"query\": \"周六谁值班\", \"skill\": \"Rota\"}\r\n\r\n{\"query\": \"x\", \"skill\": \"rtoa\"}\r\nnonsense";
    finish(world.command(&["learn", "--batch"]), lines)
        .says(1, "Learned from 1 request")
        .says(1, "line 3: no skill is named `rtoa`")
        .says(1, "line 4");
    assert_eq!(first_match(&world, "值班表"), "rota");
}

#[test]
fn with_learning_off_no_request_is_stored_or_used_and_loads_still_count() {
    let world = studio();
    finish(world.command(&["learn", "--batch"]), r#"{"query": "weekend duty", "skill": "rota"}"#).says(0, "");
    world.config("[learn]\nenabled = false");
    let mut client = Client::start(&world, LIBRARY);
    client.call("search_skills", json!({"query": "who covers Saturday"})).unwrap();
    client.call("load_skill", json!({"skill": "rota"})).unwrap();
    finish(world.command(&["hook"]), r#"{"session_id": "a", "prompt": "who covers Saturday"}"#).says(0, "");
    assert_eq!(
        (is_stored(&world, "Saturday"), &*first_match(&world, "weekend duty"), uses(&world)),
        (false, "", json!({"rota": 1}))
    );
    world.run(&["learn", "--batch"]).says(1, "switched off");
    assert!(!world.run(&["connect", "codex"]).out.contains("stores the requests"));
}

#[test]
fn one_tokens_requests_reach_no_other_even_through_a_ranking() {
    let world = studio();
    finish(world.command(&["learn", "--batch"]), r#"{"query": "celadon batch", "skill": "glaze"}"#).says(0, "");
    let server = Server::start(&world);
    let (ann, bob) = (server.token("read", None), server.token("admin", None));
    server.tool(&ann, "search_skills", json!({"query": "who covers Saturday"}));
    server.tool(&ann, "load_skill", json!({"skill": "rota"}));
    server.ask(&ann, "POST /v1/search", json!({"query": "translate this haiku"}));
    let score = |token: &str, query: &str| {
        server.ask(token, "POST /v1/search", json!({"query": query})).1["matches"][0]["score"].as_f64().unwrap()
    };
    assert!(
        score(&ann, "Saturday") > 0.0 && score(&bob, "Saturday") == 0.0 && first_match(&world, "Saturday").is_empty()
    );
    assert!(score(&ann, "celadon") > 0.0 && score(&bob, "celadon") > 0.0);
    let unmatched = |token: &str| server.ask(token, "GET /v1/usage", Value::Null).1["unmatched"].clone();
    assert_eq!((column(&unmatched(&ann), "query"), unmatched(&bob)), (vec!["translate this haiku"], json!([])));
    server.admin("DELETE /v1/tokens/read", Value::Null);
    assert_eq!(unmatched(&server.token("read", None)), json!([]));
}

#[test]
fn a_token_that_is_held_to_a_few_skills_is_shown_them_whatever_it_asks() {
    let world = studio();
    let names = Vec::from_iter((10..26).map(|number| format!("desk-{number}")));
    names.iter().for_each(|name| _ = world.skill(name, &format!("{name} {}", "解答客户的咨询。".repeat(40)), ""));
    let server = Server::start(&world);
    server.admin("PUT /v1/agents/desk", json!({"skills": names}));
    let token = server.token("read", Some("desk"));
    let found = server.tool(&token, "search_skills", json!({"query": "zebra"}));
    let tools =
        server.ask(&token, "POST /mcp", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})).1.to_string();
    assert!(
        names.iter().all(|name| tools.contains(name) && found.contains(name)) && !found.contains("kiln"),
        "{found}"
    );
}
