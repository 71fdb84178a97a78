//! `notify add`, `notify test` and `model`, which spare users the config file.

use serde_json::json;

use crate::model::says;
use crate::stand_in::{Reply, StandIn};
use crate::world::World;

const CONFIG: &str = "home/.jineng/config.toml";

#[test]
fn a_channel_is_saved_beside_the_users_comments_and_tested() {
    let world = World::new();
    world.run(&["notify", "test"]).says(2, "jineng notify add");
    let wecom =
        StandIn::start(|asked| Reply::json(json!({"errcode": asked.turn * 93_000, "errmsg": "invalid webhook"})));
    let url = format!("{}/send?key=0123456789abcdef0123", wecom.url);
    world.config("# Mine\ndisabled = []\n");
    world.run(&["notify", "add", "wecom"]).says(2, "`--url` is missing");
    world.run(&["notify", "add", "wecom", "--url", "kiln"]).says(2, "the URL is not valid");
    world.run(&["notify", "add", "wecom", "--url", &url]).says(0, "Sent a test message to wecom");
    assert_eq!(wecom.asked()[0].json()["msgtype"], "text");
    let saved = world.text(CONFIG);
    assert!(saved.contains("# Mine") && saved.contains(&url), "{saved}");
    world.run(&["notify", "add", "wecom", "--url", &wecom.url]).says(2, "--replace");
    assert_eq!(world.text(CONFIG), saved);
    let refusal = world.run(&["notify", "test"]).says(1, "invalid webhook");
    assert!(!refusal.err.contains("0123456789abcdef"), "{}", refusal.err);
}

#[test]
fn a_new_model_never_gets_the_key_of_the_one_that_it_replaces() {
    let world = World::new();
    let server = StandIn::start(|_| says("Hello"));
    let add = ["model", "other", "--name", "small", "--url", &server.url];
    world.run(&[&add[..], &["--key", "sk-first-key"]].concat()).says(0, "The model answers");
    world.run(&add).says(2, "--replace");
    world.run(&[&add[..], &["--replace"]].concat()).says(0, "The model answers");
    let asked = server.asked();
    assert_eq!(
        Vec::from_iter(asked.iter().map(|asked| asked.header("Authorization"))),
        [Some("Bearer sk-first-key"), Some("Bearer none")]
    );
}

#[cfg(unix)]
#[test]
fn at_a_terminal_the_settings_are_asked_for() {
    let world = World::new();
    let server = StandIn::start(|_| says("Hello"));
    let mut terminal = rexpect::session::spawn_command(world.command(&["model", "other"]), Some(60_000)).unwrap();
    for (question, answer) in [("address", &*server.url), ("name", "small")] {
        terminal.exp_string(question).unwrap();
        terminal.send_line(answer).unwrap();
    }
    terminal.exp_string("API key").unwrap();
    // The prompt for a secret discards whatever was typed before it has turned the echo off.
    crate::serve::eventually(|| {
        terminal.send_line("sk-typed-key").unwrap();
        !server.asked().is_empty()
    });
    terminal.exp_string("The model answers").unwrap();
    assert_eq!(server.asked()[0].header("Authorization"), Some("Bearer sk-typed-key"));
}
