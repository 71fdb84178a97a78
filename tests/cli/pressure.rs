//! The server when clients leave, resources run out, processes are killed and caches are lost.

use std::fs;
use std::io::Read;
use std::process::Command;

use serde_json::{Value, json};

use crate::serve::{Server, eventually, going};
use crate::stand_in::{Reply, StandIn};
use crate::world::{World, column};

/// A figure of the server's process, in MiB.
fn size(server: &Server, name: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap();
    let line = status.lines().find(|line| line.starts_with(name)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() >> 10
}

fn codes(world: &World) -> Vec<Value> {
    world.json(&["runs"])["runs"].as_array().unwrap().iter().map(|run| run["error"]["code"].clone()).collect()
}

#[test]
fn a_run_whose_client_leaves_is_cancelled_and_one_that_is_killed_is_on_the_record() {
    let world = World::new();
    let server = Server::start(world.script("stuck", "", "sleep(600)"));
    let client = server.begin("POST /v1/skills/stuck/run", "\r\n");
    eventually(|| going(&world).len() == 1);
    assert!(codes(&world).is_empty());
    drop(client);
    eventually(|| going(&world).is_empty());
    assert_eq!(codes(&world), ["cancelled"]);

    let mut run = world.command(&["run", "stuck"]).spawn().unwrap();
    eventually(|| has_begun(&world, 2));
    run.kill().and_then(|()| run.wait()).unwrap();
    assert_eq!(codes(&world), ["cut_short", "cancelled"]);
    eventually(|| going(&world).is_empty());
}

fn has_begun(world: &World, id: i64) -> bool {
    let database = rusqlite::Connection::open(world.path("home/.jineng/jineng.db")).unwrap();
    database.query_row("SELECT 1 FROM runs WHERE id = ?", [id], |_| Ok(())).is_ok()
}

#[test]
fn a_schedule_that_a_kill_cuts_short_has_failed_and_says_so_once() {
    let (world, hook) = (World::new(), StandIn::start(|_| Reply::new(200, "")));
    world.config(format!("[notify.webhook]\nurl = '{}'", hook.url)).script("stuck", "", "sleep(600)");
    let server = Server::start(&world);
    let soon = (jiff::Timestamp::now() + jiff::SignedDuration::from_secs(5)).to_string();
    server.admin("POST /v1/schedules", json!({"skill": "stuck", "at": soon, "notify": "webhook"}));
    eventually(|| has_begun(&world, 1));
    world.run(&["schedule", "list"]).says(0, "running");
    drop(server);
    let _servers = [Server::start(&world), Server::start(&world)];
    eventually(|| !hook.asked().is_empty());
    world.run(&["schedule", "list"]).says(0, "the run was cut short");
    assert_eq!((codes(&world), hook.asked().len()), (vec![json!("cut_short")], 1));
}

#[test]
fn each_run_has_its_own_memory_limit_and_little_address_space() {
    let world = World::new();
    let hold = r#"let s = "x"; for i in 0..23 { s += s } for i in 0..20 { sleep_ms(100); for k in 0..999 {} } s.len()"#;
    world.script("hold", "", hold).script("stuck", "", "for i in 0..2 { sleep(600) }");
    let server = Server::start(&world);
    let outputs = std::thread::scope(|scope| {
        let runs = Vec::from_iter((0..32).map(|_| scope.spawn(|| server.admin("POST /v1/skills/hold/run", json!({})))));
        Vec::from_iter(runs.into_iter().map(|run| run.join().unwrap()["output"].clone()))
    });
    assert_eq!(outputs, [8 << 20; 32]);

    let _clients = Vec::from_iter((0..32).map(|_| server.begin("POST /v1/skills/stuck/run", "\r\n")));
    eventually(|| going(&world).len() == 32);
    assert!(size(&server, "VmSize") < 16 << 10, "{} MiB", size(&server, "VmSize"));
}

#[test]
fn slow_readers_hold_no_files_in_memory() {
    let world = World::new();
    let server = Server::start(world.skill("kiln", "x", "").bundled("kiln/big.md", "窑".repeat(10_000_000)));
    let mut readers = Vec::from_iter((0..20).map(|_| server.begin("GET /v1/skills/kiln/files/big.md", "\r\n")));
    for reader in &mut readers {
        let mut start = [0; 100];
        reader.read_exact(&mut start).unwrap();
        assert!(String::from_utf8_lossy(&start).contains("text/plain"));
    }
    assert!(size(&server, "VmRSS") < 300, "{} MiB", size(&server, "VmRSS"));
    assert_eq!(server.admin("GET /v1/skills/kiln/files/big.md", Value::Null).as_str().unwrap().len(), 30_000_000);
}

#[test]
fn idle_connections_make_room_before_the_file_handles_run_out() {
    let world = World::new();
    let serve = world.skill("kiln", "Logs firings.", "").command(&["serve", "--json", "--listen", "127.0.0.1:0"]);
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -n 128; exec "$0" "$@""#]).arg(serve.get_program()).args(serve.get_args());
    limited.env_clear().env("HOME", world.path("home")).current_dir(world.path("project"));
    let server = Server::with(limited);
    let idle = Vec::from_iter((0..200).map(|_| server.connect()));
    assert!(server.admin("GET /v1/skills/kiln/files/SKILL.md", Value::Null).as_str().unwrap().contains("firings"));
    // The newest are still open, so the answer did not wait for them to time out.
    idle[150].set_nonblocking(true).unwrap();
    assert_eq!(idle[150].peek(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn a_build_folder_takes_few_watches_and_a_skill_inside_it_is_still_followed() {
    let world = World::new();
    world.skill("app", "x", "").skill_at("home/.jineng/skills/app/target/999/inner", "First.", "");
    (0..2_000).for_each(|at| fs::create_dir_all(world.path(&format!("home/.jineng/skills/app/target/{at}"))).unwrap());
    let server = Server::start(&world);
    let handles = fs::read_dir(format!("/proc/{}/fdinfo", server.process.id())).unwrap().flatten();
    let watches = handles.map(|info| fs::read_to_string(info.path()).unwrap_or_default().matches("inotify wd").count());
    assert!((1..300).contains(&watches.sum::<usize>()));
    world.skill_at("home/.jineng/skills/app/target/999/inner", "Second.", "");
    eventually(|| column(&server.admin("GET /v1/skills", Value::Null)["skills"], "description").contains(&"Second."));
}

#[test]
fn a_damaged_or_deleted_cache_changes_no_answer() {
    let world = World::new();
    let server = Server::with(world.command(&["serve", "--json", "--listen", "127.0.0.1:0"]));
    let answers = || {
        let script = server.admin("GET /v1/skills/stock-monitor/files/SKILL.rhai", Value::Null);
        let found = world.json(&["search", "茅台股价"])["matches"].clone();
        (script, found, server.admin("GET /v1/skills", Value::Null))
    };
    let (before, cache) = (answers(), world.path("home/.jineng/cache"));
    let mut folders = vec![cache.clone()];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            match fs::read(&path) {
                Ok(mut bytes) => {
                    let half = bytes.len() / 2;
                    bytes[half..].fill(b'x');
                    fs::write(&path, bytes).unwrap();
                }
                Err(_) => folders.extend(path.is_dir().then_some(path)),
            }
        }
    }
    assert_eq!(answers(), before);
    fs::rename(&cache, world.path("gone")).unwrap();
    eventually(|| cache.join("built-in").exists());
    assert_eq!(answers(), before);
}

#[test]
fn market_data_stays_cached_when_the_config_changes() {
    let chains = json!([{"name": "Ethereum", "tvl": 5e10, "tokenSymbol": "ETH", "chainId": 1}]);
    let (world, service) = (World::new(), StandIn::start(move |_| Reply::json(chains.clone())));
    let endpoints = format!("[endpoints]\ndefillama = '{}'\n", service.url);
    world.config(&endpoints).script("q", "", r#"call_tool("finance_api", #{action: "defi_chains"})"#);
    world.skill("other", "x", "").run(&["grant", "q", "network"]).says(0, "");
    let server = Server::start(&world);
    assert_eq!(server.admin("POST /v1/skills/q/run", json!({}))["ok"], true);
    world.config(format!("disabled = ['other']\n{endpoints}"));
    eventually(|| server.admin("GET /v1/skills", Value::Null)["total"] == 1);
    assert_eq!(server.admin("POST /v1/skills/q/run", json!({}))["ok"], true);
    assert_eq!(service.asked().len(), 1);
}
