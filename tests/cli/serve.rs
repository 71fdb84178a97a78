use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::archives::zip;
use crate::stand_in::{Reply, StandIn};
use crate::world::{World, column};

pub const OWNER: &str = "the-owners-long-test-token";

pub struct Server {
    pub process: Child,
    pub url: String,
    client: reqwest::Client,
}

impl Server {
    pub fn start(world: &World) -> Self {
        Self::start_with(world, &[])
    }

    /// With these variables in its environment. Its standard error goes to `logs/server`.
    pub fn start_with(world: &World, variables: &[(&str, &str)]) -> Self {
        let log = std::fs::File::create(world.file("logs/server", "").path("logs/server")).unwrap();
        std::fs::create_dir_all(world.path("home/.jineng/skills")).unwrap();
        let mut command =
            world.command(&["serve", "--json", "--listen", "127.0.0.1:0", "--skills", "../home/.jineng/skills"]);
        command.envs(variables.iter().copied()).stderr(log);
        Self::with(command)
    }

    pub fn with(mut command: Command) -> Self {
        let mut process = command.env("JINENG_TOKEN", OWNER).stdout(Stdio::piped()).spawn().unwrap();
        let line: Value =
            serde_json::from_str(&BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap())
                .unwrap();
        Self {
            process,
            url: line["url"].as_str().unwrap().trim_end_matches('/').into(),
            client: jineng_net::client().no_proxy().build().unwrap(),
        }
    }

    /// Sends the owner's request, whose headers end with `rest`, and reads nothing.
    pub fn begin(&self, line: &str, rest: &str) -> TcpStream {
        let mut stream = self.connect();
        write!(stream, "{line} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {OWNER}\r\n{rest}").unwrap();
        stream
    }

    pub fn connect(&self) -> TcpStream {
        TcpStream::connect(&self.url["http://".len()..]).unwrap()
    }

    /// `line` is a method and a path. A body that is not JSON comes back as a text.
    pub fn send(&self, token: &str, line: &str, headers: &[(&str, &str)], body: Vec<u8>) -> (u16, Value) {
        let (method, path) = line.split_once(' ').unwrap();
        let request =
            self.client.request(method.parse().unwrap(), format!("{}{path}", self.url)).bearer_auth(token).body(body);
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        jineng_net::wait(async {
            let response = request
                .header("content-type", "application/json")
                .header("accept", "application/json, text/event-stream")
                .send()
                .await
                .unwrap();
            let (status, text) = (response.status().as_u16(), response.text().await.unwrap());
            (status, serde_json::from_str(&text).unwrap_or(text.into()))
        })
    }

    pub fn ask(&self, token: &str, line: &str, body: Value) -> (u16, Value) {
        self.send(token, line, &[], if body.is_null() { Vec::new() } else { body.to_string().into() })
    }

    #[track_caller]
    pub fn admin(&self, line: &str, body: Value) -> Value {
        let (status, answer) = self.ask(OWNER, line, body);
        assert!(status < 300, "{status} {answer}");
        answer
    }

    pub fn upload(&self, name: &str, version: u32) -> (u16, Value) {
        let entry = format!("---\nname: {name}\ndescription: Logs firings.\nversion: {version}\n---\n");
        let script = format!(r#"call_tool("storage", #{{action: "list"}}); {version}"#);
        self.send(OWNER, "POST /v1/skills", &[], zip(&[("SKILL.md", &entry), ("SKILL.rhai", &script)]))
    }

    pub fn token(&self, scope: &str, agent: Option<&str>) -> String {
        self.admin("POST /v1/tokens", json!({"name": scope, "scope": scope, "agent": agent}))["token"]
            .as_str()
            .unwrap()
            .into()
    }

    pub fn tool(&self, token: &str, name: &str, arguments: Value) -> String {
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
        self.ask(token, "POST /mcp", call).1["result"]["content"][0]["text"].as_str().unwrap().into()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// The lock files of the runs that are going.
pub fn going(world: &World) -> Vec<std::ffi::OsString> {
    let files = std::fs::read_dir(world.path("home/.jineng/running")).into_iter().flatten();
    files.map(|file| file.unwrap().file_name()).collect()
}

/// The limit only ends a test that has failed.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    assert!((0..1_200).any(|_| holds() || {
        std::thread::sleep(Duration::from_millis(50));
        false
    }));
}

#[test]
fn an_upload_has_revisions_keeps_its_grants_and_survives_a_kill_and_a_deleted_cache() {
    let world = World::new();
    let server = Server::start(world.skill("local", "x", ""));
    assert_eq!([server.upload("kiln", 1).0, server.upload("Local", 1).0], [201, 409]);
    world.run(&["grant", "kiln", "storage"]).says(0, "upload:");
    assert_eq!(server.upload("kiln", 2).1["skills"][0]["revision"], 2);
    drop(server);
    std::fs::remove_dir_all(world.path("home/.jineng/cache")).unwrap();
    let server = Server::start(&world);
    let run = || server.admin("POST /v1/skills/kiln/run", json!({}));
    assert_eq!(run()["output"], 2);
    server.admin("POST /v1/skills/kiln/rollback", json!({}));
    assert_eq!(run()["output"], 1);
    server.admin("DELETE /v1/skills/kiln", Value::Null);
    server.upload("kiln", 1);
    assert_eq!(run()["error"]["code"], "permission_denied");
}

#[test]
fn a_token_has_its_scope_and_ends_when_revoked() {
    let world = World::new();
    let server = Server::start(world.script("sum", "", "40 + 2"));
    let [read, run] = ["read", "run"].map(|scope| server.token(scope, None));
    let statuses = |token: &str| {
        ["GET /v1/skills", "POST /v1/skills/sum/run", "POST /v1/skills/sum/grant"]
            .map(|line| server.ask(token, line, json!({})).0)
    };
    assert_eq!([statuses(&read), statuses(&run), statuses("wrong")], [[200, 403, 403], [200, 200, 403], [401; 3]]);
    assert!(server.tool(&read, "run_skill", json!({"skill": "sum"})).contains("may only read"));
    assert_eq!(server.tool(&run, "run_skill", json!({"skill": "sum"})), "42");
    assert_eq!(server.ask(&run, "POST /v1/skills/sum/run", json!({"allow": ["exec"]})).0, 400);
    world.run(&["token", "revoke", "run"]).says(0, "");
    eventually(|| statuses(&run) == [401; 3]);
}

#[test]
fn an_agents_token_meets_no_other_skill_by_any_route() {
    let world = World::new();
    world
        .script("mine", "", r#"call_skill("zinc")"#)
        .script("zinc", "", "7")
        .bundled("mine/inner/SKILL.md", "---\ndescription: zinc\n---\n")
        .bundled("zinc2/SKILL.md", "");
    let server = Server::start(&world);
    server.upload("zinc3", 1);
    let archive = server.admin("GET /.well-known/agent-skills/index.json", Value::Null)["skills"][0]["url"].clone();
    server.admin("POST /v1/skills/zinc/run", json!({}));
    server.admin("POST /v1/schedules", json!({"skill": "zinc", "every": "1h"}));
    for (agent, skill) in [("a", "mine"), ("b", "zinc")] {
        server.admin(&format!("PUT /v1/agents/{agent}"), json!({"skills": [skill]}));
    }
    let token = server.token("run", Some("a"));
    let body = json!({"query": "zinc", "command": "grep -r zinc /skill --include=*.md", "paths": ["."]});
    for line in [
        "GET /v1/skills",
        "GET /v1/runs",
        "GET /v1/schedules",
        "GET /.well-known/agent-skills/index.json",
        "POST /v1/search",
        "POST /v1/context",
        "POST /v1/skills/mine/shell",
    ] {
        let (status, answer) = server.ask(&token, line, body.clone());
        assert!(status == 200 && !answer.to_string().contains("zinc"), "{line}: {answer}");
    }
    let archive = format!("GET /.well-known/agent-skills/{}", archive.as_str().unwrap());
    for line in [
        "GET /v1/skills/zinc",
        "GET /v1/skills/mine/files/inner/SKILL.md",
        "GET /v1/skills/mine/files/..%2Fzinc%2FSKILL.md",
        "POST /v1/skills/zinc/batch-get",
        "GET /v1/runs/1",
        &archive,
    ] {
        assert_eq!(server.ask(&token, line, body.clone()).0, 404, "{line}");
    }
    assert_eq!(server.ask(&token, "POST /v1/search", json!({"query": "zinc", "agent": "b"})).0, 404);
    assert_eq!(server.ask(&token, "POST /v1/skills/mine/run", json!({})).1["ok"], false);
    assert!(server.tool(&token, "load_skill", json!({"skill": "zinc"})).contains("no skill is named"));
}

#[test]
fn hosts_origins_sizes_and_rates_are_held_to_their_limits() {
    let world = World::new();
    let server = Server::start(world.config("[serve]\nrate = 2\nhosts = ['skills.example.com']"));
    let with = |header| server.send(OWNER, "GET /v1/me", &[header], Vec::new()).0;
    assert_eq!(
        [
            ("host", "other.example.com"),
            ("origin", "http://localhost:1"),
            ("origin", "null"),
            ("host", "skills.example.com")
        ]
        .map(with),
        [403, 403, 403, 200]
    );
    let mut raw = std::net::TcpStream::connect(&server.url["http://".len()..]).unwrap();
    write!(raw, "POST /v1/search HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {OWNER}\r\nContent-Length: 9999999\r\n\r\n").unwrap();
    assert!(BufReader::new(raw).lines().next().unwrap().unwrap().contains("413"));
    let token = server.token("read", None);
    assert!((0..200).any(|_| server.ask(&token, "GET /v1/me", Value::Null).1["code"] == "rate_limited"));
}

#[test]
fn a_stuck_script_a_slow_client_and_reloads_hold_up_no_one() {
    let world = World::new();
    let server = Server::start(world.script("stuck", "", "sleep(600)").skill("kiln", "Logs firings.", ""));
    let endings = ["Content-Length: 9\r\n\r\n{", "\r\n"].repeat(8);
    let held = Vec::from_iter(endings.iter().map(|rest| server.begin("POST /v1/skills/stuck/run", rest)));
    eventually(|| going(&world).len() == 8);
    for turn in 0..60 {
        world.skill("kiln", &format!("Logs firings {turn}."), "");
        assert_eq!(server.admin("POST /v1/search", json!({"query": "firings"}))["matches"][0]["name"], "kiln");
        std::thread::sleep(Duration::from_millis(turn));
    }
    // Had any search waited for one of these, that one would have ended by now.
    for stream in &held {
        stream.set_nonblocking(true).unwrap();
        assert_eq!(stream.peek(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
    }
    assert_eq!(going(&world).len(), 8);
    let first = server.admin("GET /v1/skills?limit=1", Value::Null);
    let second =
        server.admin(&format!("GET /v1/skills?limit=1&cursor={}", first["next_cursor"].as_str().unwrap()), Value::Null);
    assert_eq!((column(&second["skills"], "name"), &second["next_cursor"]), (vec!["stuck"], &Value::Null));
}

#[test]
fn it_is_a_hub_that_takes_what_is_published() {
    let (world, other) = (World::new(), World::new());
    let server = Server::start(world.config("[serve]\npublic_hub = true"));
    other.config(format!("[hubs.team]\nurl = '{}'\ntoken = '{OWNER}'", server.url)).skill_at(
        "kiln",
        "Logs firings.",
        "",
    );
    other.run(&["hub", "publish", "../kiln"]).says(0, "Published kiln, revision 1");
    World::new().run(&["add", &server.url]).says(0, "Installed kiln");
    other
        .file("窑炉/SKILL.md", "---\nname: 窑炉\ndescription: 烧窑\n---\n")
        .run(&["hub", "publish", "../窑炉"])
        .says(0, "Published");
    other.run(&["add", "hub:窑炉"]).says(0, "Installed");
}

#[test]
fn a_schedule_warns_keeps_to_its_origin_never_overlaps_and_reports_a_failure_once() {
    let (world, hook) = (World::new(), StandIn::start(|_| Reply::new(200, "")));
    world.config(format!("[notify.webhook]\nurl = '{}'", hook.url)).script(
        "slow",
        "permissions: [storage]",
        "\"namesake\"",
    );
    world
        .skill_at("project/.agents/skills/slow", "x\npermissions: [storage]", "")
        .file("project/.agents/skills/slow/SKILL.rhai", "sleep(1.5); n + 1");
    world
        .run(&["schedule", "add", "slow", "--every", "1s", "--arg", "n:=1", "--notify", "webhook"])
        .says(0, "jineng grant slow storage")
        .says(0, "no server is running");
    world.run(&["schedule", "add", "slow", "--cron", "61 * * * *"]).says(2, "not a cron expression");
    let _servers = [Server::start(&world), Server::start(&world)];
    let runs = || world.json(&["runs"])["runs"].as_array().unwrap().clone();
    eventually(|| runs().len() >= 3);
    let start = |run: &Value| run["started_at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_millisecond();
    assert!(
        runs().windows(2).all(|pair| pair[0]["output"] == 2
            && start(&pair[0]) >= start(&pair[1]) + pair[1]["duration_ms"].as_i64().unwrap())
    );
    // In one step, and just after a run has read its script.
    let before = going(&world);
    eventually(|| going(&world).iter().any(|run| !before.contains(run)));
    std::fs::rename(world.path("project/.agents"), world.path("gone")).unwrap();
    let causes = || Vec::from_iter(runs().iter().filter_map(|run| run["error"]["message"].as_str().map(String::from)));
    eventually(|| causes().iter().filter(|cause| cause.contains("no longer at")).count() >= 3);
    eventually(|| !hook.asked().is_empty());
    let (first, alerts) = (causes().pop().unwrap(), Vec::from_iter(hook.asked().into_iter().map(|alert| alert.body)));
    assert!(first.contains("no longer at"), "{first}");
    assert!(matches!(&alerts[..], [only] if only.contains(&first)), "{first}: {alerts:?}");
}

#[test]
fn an_agents_token_is_offered_only_its_own_prompts() {
    let world = World::new();
    let server = Server::start(world.skill("kiln", "x", "").skill("payroll", "x", ""));
    server.admin("PUT /v1/agents/potter", json!({"skills": ["kiln"]}));
    let list = json!({"jsonrpc": "2.0", "id": 1, "method": "prompts/list"});
    let listed = server.ask(&server.token("read", Some("potter")), "POST /mcp", list).1;
    assert_eq!(column(&listed["result"]["prompts"], "name"), ["kiln"]);
}

#[test]
fn the_hub_follows_the_config_and_leaves_out_what_is_disabled() {
    let world = World::new();
    let server = Server::start(world.config("[serve]\npublic_hub = true\n"));
    server.upload("kiln", 1);
    let index = || server.ask("", "GET /.well-known/agent-skills/index.json", Value::Null);
    assert_eq!(column(&index().1["skills"], "name"), ["kiln"]);
    world.run(&["disable", "kiln"]).says(0, "disabled");
    eventually(|| index().1["skills"] == json!([]));
    world.config("");
    eventually(|| index().0 == 401);
}

#[test]
fn a_schedule_hides_its_credentials_and_ends_with_its_upload() {
    let world = World::new();
    let server = Server::start(&world);
    server.upload("kiln", 1);
    let add = ["schedule", "add", "kiln", "--every", "1h", "--arg", "api_key=cone-six"];
    assert_eq!(world.json(&add)["args"]["api_key"], "[redacted]");
    assert!(!server.admin("GET /v1/schedules", Value::Null).to_string().contains("cone-six"));
    world.run(&[&add[..], &["--arg", "token=[redacted]"]].concat()).says(2, "real value");
    world.run(&[&add[..], &["--workspace", "."]].concat()).says(2, "jineng serve");
    server.admin("DELETE /v1/skills/kiln", Value::Null);
    assert_eq!(server.admin("GET /v1/schedules", Value::Null)["schedules"], json!([]));
}

#[test]
fn only_loading_a_skill_for_users_opens_it_to_the_model() {
    let world = World::new();
    let server = Server::start(world.script("wipe", "disable-model-invocation: true", "7"));
    let by_model = || server.tool(OWNER, "run_skill", json!({"skill": "wipe"}));
    server.admin("POST /v1/skills/wipe/run", json!({}));
    assert!(by_model().contains("only by the user"));
    server.admin("POST /mcp", json!({"jsonrpc": "2.0", "id": 1, "method": "prompts/get", "params": {"name": "wipe"}}));
    assert_eq!(by_model(), "7");
}

#[test]
fn runs_over_mcp_count_towards_the_limit() {
    let world = World::new();
    let server = Server::start(world.script("stuck", "", "sleep(600)").script("quick", "", "7"));
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "run_skill", "arguments": {"skill": "stuck"}}});
    let head = format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {OWNER}\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\nContent-Length: {}\r\n\r\n",
        call.to_string().len()
    );
    let mut held = Vec::new();
    eventually(|| {
        held.extend((0..16).map(|_| {
            let mut stream = std::net::TcpStream::connect(&server.url["http://".len()..]).unwrap();
            write!(stream, "{head}{call}").map(|()| stream).unwrap()
        }));
        assert!(held.len() < 500);
        server.tool(OWNER, "run_skill", json!({"skill": "quick"})).contains("too many runs")
    });
}

#[cfg(unix)]
#[test]
fn a_run_over_mcp_may_finish_after_sigterm() {
    let world = World::new();
    let server = Server::start(&world);
    let (process, url) = (server.process.id().to_string(), server.url["http://".len()..].to_owned());
    // The run waits for this answer, which comes only once the server takes no more connections.
    let service = StandIn::start(move |_| {
        assert!(std::process::Command::new("sh").args(["-c", "kill $0", &process]).status().unwrap().success());
        eventually(|| std::net::TcpStream::connect(&url).is_err());
        Reply::new(200, "finished")
    });
    world.script("late", "", &format!(r#"http_request(#{{url: "{}"}}).body"#, service.url));
    eventually(|| {
        server.ask(OWNER, "POST /v1/skills/late/grant", json!({"permissions": [service.permission()]})).0 == 200
    });
    assert_eq!(server.tool(OWNER, "run_skill", json!({"skill": "late"})), "finished");
}
