use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::world::{World, column};

pub const LIBRARY: &[&str] = &["--skills", "../home/.jineng/skills"];

/// A bare client of revision 2025-11-25. The official clients are in `tests/peers`.
pub struct Client {
    server: Child,
    messages: Receiver<Value>,
}

impl Client {
    pub fn start(world: &World, flags: &[&str]) -> Self {
        Self::with_capabilities(world, flags, json!({}))
    }

    pub fn with_capabilities(world: &World, flags: &[&str], capabilities: Value) -> Self {
        let mut command = world.command(&[&["mcp"], flags].concat());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (lines, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || {
            lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).try_for_each(|m| sender.send(m))
        });
        let mut client = Self { server, messages };
        let about = json!({"name": "test", "version": "1"});
        client.request(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": about}),
        );
        client.send(json!({"method": "notifications/initialized"}));
        client
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    /// The time-out only ends a test that has failed.
    pub fn wait_for(&self, wanted: impl Fn(&Value) -> bool) -> Value {
        std::iter::repeat_with(|| self.messages.recv_timeout(Duration::from_secs(60)).unwrap()).find(wanted).unwrap()
    }

    /// The result, or else the error.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": method, "method": method, "params": params}));
        let reply = self.wait_for(|message| message["id"] == method);
        reply.get("result").unwrap_or(&reply["error"]).clone()
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    pub fn catalog(&mut self) -> String {
        self.request("tools/list", json!({}))["tools"][1]["description"].as_str().unwrap().to_owned()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn the_tool_list_has_a_fixed_size_and_an_empty_query_pages_the_rest() {
    let world = World::new();
    for number in 0..300 {
        world.skill(&format!("s{number:03}"), "整理工作室的货架 😀 并清点库存。", "");
    }
    let mut client = Client::start(&world, LIBRARY);
    let tools = client.request("tools/list", json!({}))["tools"].clone();
    assert!(column(&tools, "description").iter().all(|text| text.encode_utf16().count() < 2000));
    assert!(client.catalog().contains("more skills not shown"));
    let page = client.call("search_skills", json!({"query": "", "limit": 2, "offset": 10})).unwrap();
    assert!(page.contains("- s010:") && page.contains("- s011:") && page.ends_with("offset 12.]\n"), "{page}");
    let first = client.request("prompts/list", json!({}));
    let second = client.request("prompts/list", json!({"cursor": first["nextCursor"]}));
    assert_eq!((column(&second["prompts"], "name")[0], second.get("nextCursor")), ("s250", None));
}

#[test]
fn a_failed_call_tells_the_model_what_to_try() {
    let world = World::new();
    world.skill("kiln", "x", "");
    let mut client = Client::start(&world, LIBRARY);
    assert!(client.call("load_skill", json!({"name": "kiln"})).unwrap_err().contains("missing field `skill`"));
    assert!(client.call("load", json!({})).unwrap_err().contains("load_skill"));
    assert!(
        client.call("read_skill_files", json!({"skill": "kiln", "paths": ["../x"]})).unwrap_err().contains("outside")
    );
    assert!(client.call("load_skill", json!({"skill": "kiln", "arguments": null})).is_ok());
}

#[test]
fn a_users_only_skill_opens_to_the_model_only_through_its_prompt() {
    let world = World::new();
    world.skill("ship", "Ships pots.\ndisable-model-invocation: true", "To $ARGUMENTS").bundled("ship/steps", "wrap");
    world.skill("style", "x\nuser-invocable: false", "");
    let mut client = Client::start(&world, LIBRARY);
    let read = json!({"skill": "ship", "paths": ["steps"]});
    assert!(client.call("read_skill_files", read.clone()).is_err());
    assert!(!client.call("load_skill", json!({"skill": "shpi"})).unwrap_err().contains("ship"));
    assert_eq!(column(&client.request("skills/list", json!({}))["skills"], "uri"), ["skill://style/SKILL.md"]);
    assert_eq!(client.request("resources/read", json!({"uri": "skill://ship/steps"}))["code"], -32002);

    assert_eq!(column(&client.request("prompts/list", json!({}))["prompts"], "name"), ["ship"]);
    assert_eq!(client.request("prompts/get", json!({"name": "style"}))["code"], -32602);
    let prompt = client.request("prompts/get", json!({"name": "ship", "arguments": {"arguments": "Oslo"}}));
    let text = prompt["messages"][0]["content"]["text"].as_str().unwrap();
    assert!(text.contains("To Oslo") && text.contains("read_skill_files"), "{text}");
    assert!(client.call("read_skill_files", read).unwrap().contains("wrap"));
    assert!(client.call("load_skill", json!({"skill": "ship"})).is_err());
}

#[test]
fn a_clients_own_skills_stay_out_of_the_catalog_but_can_be_found() {
    let world = World::new();
    world.skill_at("home/.claude/skills/native", "x", "").skill_at("home/.claude/skills/group/deeper", "x", "");
    let mut client = Client::start(&world, &["--client", "claude-code"]);
    assert!(client.catalog().contains("- deeper") && !client.catalog().contains("- native"));
    assert!(client.call("search_skills", json!({"query": "native"})).unwrap().contains("- native"));
    assert_eq!(world.run(&["mcp", "--client", "nobody"]).code, 2);
}

#[test]
fn disabling_a_skill_reaches_a_running_server_and_its_client() {
    let world = World::new();
    world.skill("kiln", "x", "");
    let mut client = Client::start(&world, LIBRARY);
    assert!(client.catalog().contains("- kiln"));
    world.run(&["disable", "kiln"]);
    client.wait_for(|message| message["method"] == "notifications/tools/list_changed");
    assert!(!client.catalog().contains("- kiln"));
}

#[test]
fn the_extension_gives_clashing_names_their_own_and_leaves_out_an_oversized_skill() {
    let world = World::new();
    world.skill("c", "x", "").skill("C++", "x", "").skill("big", "x", "").bundled("big/data", vec![0; 17 << 20]);
    let mut client = Client::start(&world, LIBRARY);
    assert_eq!(
        column(&client.request("skills/list", json!({}))["skills"], "uri"),
        ["skill://c/SKILL.md", "skill://c-2/SKILL.md"]
    );
    assert!(
        client.request("skills/get", json!({"uri": "skill://big/SKILL.md"}))["message"]
            .as_str()
            .unwrap()
            .contains("16 MiB")
    );
}

#[test]
fn arguments_that_arrive_as_json_text_are_decoded() {
    let world = World::new();
    world.script("kiln", "", "ctx.cone + 1").bundled("kiln/a", "AAA").bundled("kiln/b", "BBB").skill(
        "kiln-2",
        "kiln",
        "$ARGUMENTS!",
    );
    let mut client = Client::start(&world, LIBRARY);
    let mut call = |tool: &str, arguments: Value| client.call(tool, arguments).unwrap();
    assert!(call("read_skill_files", json!({"skill": "kiln", "paths": r#"["a", "b"]"#})).contains("BBB"));
    assert_eq!(call("run_skill", json!({"skill": "kiln", "arguments": r#"{"cone": 5}"#})), "6");
    assert!(call("load_skill", json!({"skill": "kiln-2", "arguments": 7})).contains("7!"));
    assert!(call("load_skill", json!({"skill": "kiln-2", "arguments": "[1]"})).contains("[1]!"));
    let page = call("search_skills", json!({"query": "kiln", "limit": "1", "offset": ""}));
    assert!(page.ends_with("[1 more. Call again with offset 1.]\n"), "{page}");
}

#[test]
fn a_server_that_starts_in_the_home_folder_asks_its_client_for_the_project() {
    let world = World::new();
    world.skill_at("project/.agents/skills/kiln", "x", "").config("");
    let mut client = Client::with_capabilities(&world, &["--project", "../home"], json!({"roots": {}}));
    let asked = client.wait_for(|message| message["method"] == "roots/list");
    let uri = reqwest::Url::from_file_path(world.path("project")).unwrap().to_string();
    client.send(json!({"id": asked["id"], "result": {"roots": [{"uri": uri}]}}));
    client.wait_for(|message| message["method"] == "notifications/tools/list_changed");
    assert!(client.catalog().contains("- kiln"));
}
