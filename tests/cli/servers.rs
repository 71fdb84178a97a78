use std::path::Path;

use serde_json::{Value, json};

use crate::mcp::Client;
use crate::stand_in::{Reply, StandIn};
use crate::world::{World, column, failed, output};

/// `cargo test` builds the examples, unless it is told to run one test target.
pub fn with_chat_history(world: &World) {
    let program = Path::new(env!("CARGO_BIN_EXE_jineng")).with_file_name("examples").join("chat-history");
    world.file("home/.jineng/mcp.json", json!({"mcpServers": {"wechat-local": {"command": program}}}).to_string());
}

#[test]
fn a_summary_and_then_a_keyword_are_answered_from_the_chat_history() {
    let world = World::new();
    with_chat_history(&world);
    let mut client = Client::start(&world, &[]);
    assert!(!client.request("tools/list", json!({})).to_string().contains("list_contacts"));
    for request in ["总结我和张三在微信里的对话", "帮我看看我和张三最近聊了啥"] {
        assert!(
            client.call("search_skills", json!({"query": request, "limit": 1})).unwrap().contains("- wechat-local:")
        );
    }
    assert!(
        client
            .call("load_skill", json!({"skill": "wechat-local"}))
            .unwrap()
            .contains("`jineng grant wechat-local mcp:wechat-local`")
    );
    world.run(&["grant", "wechat-local", "mcp:wechat-local"]);
    assert!(client.call("load_skill", json!({"skill": "wechat-local"})).unwrap().contains(r#""required":["keyword"]"#));

    let mut call = |tool: &str, arguments: Value| -> Value {
        serde_json::from_str(
            &client.call("call_tool", json!({"skill": "wechat-local", "tool": tool, "arguments": arguments})).unwrap(),
        )
        .unwrap()
    };
    let conversation = call("list_contacts", json!({"query": "张三"}))[0]["conversation"].clone();
    let history = call("read_chat_history", json!({"conversation": conversation, "limit": 2}));
    assert_eq!(column(&history, "time"), ["2026-03-05 16:03", "2026-03-05 16:10"]);
    assert_eq!(
        column(&call("search_messages", json!({"keyword": "报销", "limit": 30})), "name"),
        ["张三", "周末羽毛球", "张三"]
    );
    assert_eq!(call("list_conversations", json!({}))[0]["messages"], 7);
    assert!(!world.run(&["runs", "--json"]).out.contains("预算表"));
}

#[cfg(unix)]
mod misbehaving {
    use super::*;

    /// It answers `initialize` and `tools/list`, and each tool is a way to go wrong.
    const SERVER: &str = r#"
        echo "a banner"
        while read -r line; do
          id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
          answer() { echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$1}"; }
          tool() { echo "{\"name\":\"$1\",\"inputSchema\":{\"type\":\"object\"}}"; }
          case $line in
            *'"initialize"'*) answer '{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}';;
            *tools/list*) answer "{\"tools\":[$(tool echo),$(tool crash),$(tool hang),$(tool flood),$(tool junk)]}";;
            *'"echo"'*) answer "{\"content\":[{\"type\":\"text\",\"text\":\"$API_KEY/$USER_ONLY/$PWD\"}]}";;
            *'"crash"'*) echo "Error: out of clay" >&2; exit 3;;
            *'"hang"'*) sleep 600;;
            *'"flood"'*) yes | tr -d '\n';;
            *'"junk"'*) yes Traceback;;
          esac
        done"#;

    fn world(timeout: u32) -> World {
        let world = World::new();
        let config = format!(
            "[mcpServers.s]\ncommand = 'sh'\nargs = ['~/server.sh']\nenv.API_KEY = 'hush-hush'\ntimeout = {timeout}"
        );
        world.file("home/server.sh", SERVER).config(config);
        world
    }

    #[test]
    fn a_server_that_goes_wrong_fails_one_call_and_is_started_again() {
        for (tool, timeout, words) in [
            ("crash", 60, "out of clay"),
            ("hang", 3, "did not answer within 3s"),
            ("flood", 60, "flooded"),
            ("junk", 60, "not MCP: Traceback"),
        ] {
            let results = output(
                world(timeout).eval(&format!(r#"[call_tool("s/{tool}").error, call_tool("mcp__s__echo")]"#), "mcp:s"),
            );
            assert!(results[0].as_str().unwrap().contains(words), "{results}");
            assert!(
                results[1].as_str().unwrap().starts_with("[redacted]//")
                    && results[1].as_str().unwrap().ends_with("/home"),
                "{results}"
            );
        }
    }

    #[test]
    fn a_tool_that_is_not_marked_does_not_pass_a_read_only_boundary() {
        let world = world(60);
        failed(&world.eval(r#"call_tool("s/echo")"#, "mcp:s/crash"), "permission_denied", "mcp:s/echo");
        world.run(&["grant", "probe", "mcp:s", "read-only"]);
        failed(&world.json(&["run", "probe"]), "permission_denied", "`jineng revoke probe read-only`");
        failed(&world.eval(r#"call_tool("t/echo")"#, "mcp:t"), "tool_failed", "[mcpServers.t]");
    }
}

#[test]
fn a_server_that_answers_401_is_said_to_need_a_login() {
    for challenge in [Some("Bearer realm=\"x\""), None] {
        let refusal =
            move || challenge.iter().fold(Reply::new(401, "no"), |reply, text| reply.header("WWW-Authenticate", text));
        let (world, server) = (World::new(), StandIn::start(move |_| refusal()));
        world.config(format!("[mcpServers.remote]\nurl = '{}/mcp'", server.url));
        world.run(&["tools", "remote"]).says(1, "401").says(1, "`jineng login remote`");
    }
}
