use serde_json::json;

use crate::mcp::Client;
use crate::stand_in::{Reply, StandIn};
use crate::world::{World, column};

const INDEX: &str = "site/.well-known/agent-skills/index.json";

/// A static hub of two skills, which the config names.
pub fn hub(world: &World) -> StandIn {
    world.skill_at("src/defi-monitor", "Watches DeFi protocols for falling TVL.\npermissions: [network]", "one");
    world
        .skill_at("src/烧窑", "记录烧窑的温度", "")
        .run(&["hub", "build", "../src", "-o", "../site"])
        .says(0, "2 skills");
    let site = world.path("site");
    let hub = StandIn::start(move |asked| {
        std::fs::read(site.join(&asked.path[1..])).map_or(Reply::new(404, ""), |bytes| Reply::new(200, bytes))
    });
    world.config(format!("[hubs.team]\nurl = '{}'\ntoken = 'hush-hush'", hub.url));
    hub
}

#[test]
fn a_hub_is_searched_and_installed_from_and_keeps_locked_versions() {
    let (world, other) = (World::new(), World::new());
    let _hub = hub(&world);
    assert_eq!(column(&world.json(&["hub", "search", "窑的温度"])["matches"], "name"), ["shao-yao"]);
    world.run(&["add", "hub:shao-yao"]).says(0, "Installed 烧窑");
    world.run(&["add", "defi-monitor"]).says(0, "asks for: network");
    world.skill_at("src/defi-monitor", "x", "two").run(&["hub", "build", "../src", "-o", "../site"]);
    other.file("project/jineng.lock", world.text("project/jineng.lock")).run(&["sync"]).says(0, "");
    assert!(other.text("project/.agents/skills/defi-monitor/SKILL.md").ends_with("one\n"));
    other.run(&["update"]).says(0, "Updated defi-monitor").says(0, "Unchanged 烧窑");
}

#[test]
fn a_token_stays_with_its_host_and_a_wrong_digest_changes_nothing() {
    let world = World::new();
    let (hub, elsewhere) = (hub(&world), StandIn::start(|_| Reply::new(200, "tampered")));
    world.file(INDEX, world.text(INDEX).replace("\"defi-monitor/", &format!("\"{}/", elsewhere.url)));
    world.run(&["add", &hub.url]).says(1, "`defi-monitor` does not have the digest");
    assert!(!world.path("project/.agents").exists());
    assert_eq!(
        (hub.asked()[0].header("authorization"), elsewhere.asked()[0].header("authorization")),
        (Some("Bearer hush-hush"), None)
    );
}

#[test]
fn a_cut_download_is_refused() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/a.zip", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        assert!(std::io::Read::read(&mut stream, &mut [0; 4096]).unwrap() > 0);
        std::io::Write::write_all(&mut stream, b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\nPK").unwrap();
    });
    World::new().run(&["add", &url]).says(1, "the download was interrupted");
}

#[test]
fn a_model_installs_only_with_manage_and_the_users_yes() {
    let world = World::new();
    let _hub = hub(&world);
    world.skill("finder", "x\ntools: [community_hub]", "").run(&["grant", "finder", "network", "manage"]);
    let call = |action: &str| json!({"skill": "finder", "tool": "community_hub", "arguments": {"action": action, "query": "defi", "skill_name": "defi-monitor"}});
    let mut mute = Client::start(&world, &[]);
    assert!(mute.call("call_tool", call("search_skills")).unwrap().contains("falling TVL"));
    assert!(mute.call("call_tool", call("install_skill")).unwrap_err().contains("needs the user's approval"));

    let mut client = Client::with_capabilities(&world, &[], json!({"elicitation": {}}));
    client.send(
        json!({"id": 1, "method": "tools/call", "params": {"name": "call_tool", "arguments": call("install_skill")}}),
    );
    let question = client.wait_for(|message| message["method"] == "elicitation/create");
    assert!(question["params"]["message"].as_str().unwrap().contains("It asks for: network"));
    client.send(json!({"id": question["id"], "result": {"action": "accept", "content": {"allow": "once"}}}));
    client.wait_for(|message| message.get("result").is_some());
    assert!(client.call("load_skill", json!({"skill": "defi-monitor"})).is_ok());
    assert_eq!(world.json(&["grant", "defi-monitor"])["granted"], json!([]));
}
