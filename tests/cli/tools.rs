use std::fs;

use serde_json::json;

use crate::stand_in::{Reply, StandIn};
use crate::world::{World, failed, output};

const TOKEN: &str = "12345:stand-in-token";

fn telegram(world: &World, service: &StandIn) {
    let url = &service.url;
    world.config(format!(
        "[endpoints]\ntelegram = '{url}'\neastmoney = '{url}'\n[notify.telegram]\ntoken = '{TOKEN}'\nchat_id = 42"
    ));
}

#[test]
fn a_monitor_sends_its_alert_through_the_real_tools() {
    let service = StandIn::start(|asked| match asked.method.as_str() {
        "GET" => Reply::json(json!({"rc": 0, "data": {"f43": 1688.5, "f58": "贵州茅台", "f170": -4.2, "f162": "-"}})),
        _ => Reply::json(json!({"ok": true})),
    });
    let world = World::new();
    telegram(&world, &service);
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/skills");
    let outcome = world.json(&[
        "run",
        "price-alert",
        "--skills",
        examples,
        "--arg",
        "symbol=600519",
        "--allow",
        "network,notify",
    ]);
    assert_eq!(output(outcome)["alerted"], true);
    let asked = service.asked();
    assert!(asked[0].path.starts_with("/api/qt/stock/get?secid=1.600519&") && asked[0].path.contains("fltt=2"));
    assert_eq!(
        (&asked[1].path, asked[1].json()),
        (&format!("/bot{TOKEN}/sendMessage"), json!({"chat_id": "42", "text": "贵州茅台 600519: -4.2%"}))
    );
}

#[test]
fn a_notification_is_repeated_only_if_it_was_surely_refused() {
    let service = StandIn::start(|asked| match asked.turn {
        0 => Reply::new(429, r#"{"ok": false, "parameters": {"retry_after": 0}}"#),
        _ => Reply::new(502, format!(r#"{{"description": "no way to {TOKEN}"}}"#)),
    });
    let world = World::new();
    telegram(&world, &service);
    failed(&world.eval(r#"message("hi")"#, "notify"), "tool_failed", "no way to [redacted]");
    assert_eq!(service.asked().len(), 2);
    failed(
        &world.eval(r#"message(#{message: "hi", chat_id: 7})"#, "notify"),
        "permission_denied",
        "not one that the user configured",
    );
}

#[test]
fn each_channel_gets_its_own_shape_and_a_refusal_with_status_200_is_a_failure() {
    let service = StandIn::start(|_| Reply::json(json!({"code": 0, "errcode": 310000, "errmsg": "sign not match"})));
    let (world, url) = (World::new(), &service.url);
    world.config(
        ["feishu", "webhook", "dingtalk"]
            .map(|kind| format!("[notify.{kind}]\nurl = '{url}/hook'\nsecret = 'hush-hush'\n"))
            .concat(),
    );
    let source = r#"for channel in ["feishu", "webhook", "dingtalk"] { message(#{channel: channel, title: "窑", message: "热"}); }"#;
    failed(&world.eval(source, "notify"), "tool_failed", "sign not match");
    let asked = service.asked();
    let texts = [&asked[0].json()["content"]["text"], &asked[1].json()["text"], &asked[2].json()["text"]["content"]];
    assert_eq!(texts, ["窑\n热"; 3]);
    assert!(asked[0].json()["sign"].is_string() && asked[2].path.contains("&sign="));
}

#[test]
fn a_message_that_feishu_turned_away_under_load_is_sent_again() {
    let service = StandIn::start(|asked| Reply::json(json!({"code": if asked.turn == 0 { 11232 } else { 0 }})));
    output(World::new().config(format!("[notify.feishu]\nurl = '{}'", service.url)).eval(r#"message("热")"#, "notify"));
    assert_eq!(service.asked().len(), 2);
}

#[test]
fn a_webhook_gets_no_markup_that_rings_a_channel() {
    let (world, hook) = (World::new(), StandIn::start(|_| Reply::new(200, "")));
    world.config(format!("[notify.webhook]\nurl = '{}'", hook.url));
    output(world.eval(r#"message("<!channel> @all")"#, "notify"));
    let sent = hook.asked()[0].json();
    assert_eq!([&sent["text"], &sent["message"]], ["&lt;!channel&gt; @\u{200B}all", "<!channel> @all"]);
}

#[test]
fn a_private_host_needs_its_name_at_every_hop() {
    let inner = StandIn::start(|_| Reply::new(200, "inner"));
    let target = inner.url.clone();
    let outer = StandIn::start(move |_| Reply::new(302, "").header("Location", &target));
    let (world, source) =
        (World::new(), format!(r#"http_request(#{{url: "{}", headers: #{{"X-Key": "k"}}}}).body"#, outer.url));
    failed(&world.eval(&source, "network"), "permission_denied", &outer.permission());
    failed(&world.eval(&source, &format!("network,{}", outer.permission())), "permission_denied", &inner.permission());
    assert_eq!((outer.asked().len(), inner.asked().len()), (1, 0));
    assert_eq!(output(world.eval(&source, "network:127.0.0.1")), "inner");
    assert_eq!((outer.asked()[1].header("x-key"), inner.asked()[0].header("x-key")), (Some("k"), None));
}

#[test]
fn a_page_comes_as_markdown_after_a_pause_that_the_server_asked_for() {
    let site = StandIn::start(|asked| match asked.turn {
        0 => Reply::new(503, "").header("Retry-After", "0"),
        _ => Reply::new(200, b"<meta charset=gbk><script>x()</script><h1>\xc3\xa9\xcc\xa8</h1><p>long text".to_vec())
            .header("Content-Type", "text/html"),
    });
    let page =
        output(World::new().eval(&format!(r#"web_fetch(#{{url: "{}", maxChars: 4}})"#, site.url), &site.permission()));
    assert_eq!((&page["text"], &page["truncated"]), (&json!("# 茅台"), &json!(true)));
}

#[test]
fn an_answer_of_too_many_objects_is_not_parsed() {
    let site = StandIn::start(|asked| {
        let objects = vec!["{}"; [1_000, 200_001][asked.turn]].join(",");
        Reply::new(200, format!("[{objects}]")).header("Content-Type", "application/json")
    });
    let (world, source) = (World::new(), format!(r#"http_request(#{{url: "{}"}}).body.len()"#, site.url));
    assert_eq!(output(world.eval(&source, &site.permission())), 1_000);
    failed(&world.eval(&source, &site.permission()), "tool_failed", "more than 200000 JSON objects");
}

#[test]
fn both_search_services_give_one_shape() {
    let hit = json!({"title": "T", "url": "https://example.com/", "content": "S", "description": "S"});
    let (world, service) =
        (World::new(), StandIn::start(move |_| Reply::json(json!({"results": [hit], "web": {"results": [hit]}}))));
    failed(&world.eval(r#"web_search("x")"#, "network"), "tool_failed", "[search]");
    let url = &service.url;
    for config in [
        format!("[search]\nprovider = 'searxng'\nurl = '{url}'"),
        format!("[search]\nprovider = 'brave'\nkey = 'hush-hush'\n[endpoints]\nbrave = '{url}'"),
    ] {
        let found = output(world.config(config).eval(r#"web_search("a&b 窑").results"#, "network"));
        assert_eq!(found, json!([{"title": "T", "url": "https://example.com/", "snippet": "S"}]));
    }
    assert!(service.asked().iter().all(|asked| asked.path.contains("q=a%26b+%E7%AA%91")));
    assert_eq!(service.asked()[1].header("x-subscription-token"), Some("hush-hush"));
}

#[test]
fn files_are_written_edited_and_read_within_the_workspace() {
    let world = World::new();
    world.file("project/notes.txt", "one\r\n二\r\n").file("outside.txt", "x").file("project/.env", "KEY=1");
    let source = r#"write_file("out/新.txt", "窑"); call_tool("edit_file", #{path: "notes.txt", old_text: "one\n二", new_text: "1\n2"}); read_file("out/新.txt").content"#;
    assert_eq!(output(world.eval(source, "fs.read,fs.write")), "窑");
    assert_eq!(fs::read_to_string(world.path("project/notes.txt")).unwrap(), "1\r\n2\r\n");
    for path in [
        "../x",
        ".git/hooks/pre-commit",
        "a/.GIT/config",
        ".claude/settings.json",
        ".agents/skills/a/SKILL.md",
        ".mcp.json",
        ".ssh./config",
    ] {
        failed(&world.eval(&format!(r#"write_file("{path}", "x")"#), "fs.write"), "permission_denied", path);
    }
    for path in ["../outside.txt", ".env"] {
        failed(&world.eval(&format!(r#"read_file("{path}")"#), "fs.read"), "permission_denied", path);
    }
    failed(
        &world.json(&["run", "probe", "--allow", "fs.read", "--workspace", "../home"]),
        "permission_denied",
        "home folder",
    );
}

#[cfg(unix)]
#[test]
fn a_link_leads_neither_out_of_the_workspace_nor_into_git() {
    let world = World::new();
    for (target, link) in [("..", "up"), (".git", "innocent")] {
        std::os::unix::fs::symlink(target, world.path("project").join(link)).unwrap();
        failed(&world.eval(&format!(r#"write_file("{link}/x", "x")"#), "fs.write"), "permission_denied", link);
    }
}

#[cfg(unix)]
#[test]
fn what_a_skill_a_setting_or_a_kept_name_links_to_is_kept_too() {
    let world = World::new();
    world.skill_at("project/drafts/kiln", "x", "").skill("other", "x", "");
    world.file("project/dots/jineng.toml", "").file("project/dots/keys", "KEY=1").file("project/hooks/keep", "");
    for (target, link) in [
        ("project/drafts/kiln", "home/.jineng/skills/kiln"),
        ("project/dots/jineng.toml", "home/.jineng/config.toml"),
        ("project/dots/keys", "project/.env"),
        ("project/dots/absent.json", "project/.mcp.json"),
        ("project/hooks", "project/.git/hooks"),
    ] {
        std::os::unix::fs::symlink(world.path(target), world.path(link)).unwrap();
    }
    for path in ["drafts/kiln/SKILL.md", "dots/jineng.toml", "dots/absent.json", "hooks/pre-commit"] {
        failed(&world.eval(&format!(r#"write_file("{path}", "x")"#), "fs.write"), "permission_denied", path);
    }
    for path in ["dots/jineng.toml", "dots/keys"] {
        failed(&world.eval(&format!(r#"read_file("{path}")"#), "fs.read"), "permission_denied", path);
    }
    output(world.eval(r#"write_file("dots/other", "x")"#, "fs.write"));
}

#[test]
fn a_chart_keeps_its_labels_as_text_and_arguments_are_checked() {
    let world = World::new();
    let source = r#"call_tool("chart_generate", #{chart_type: "bar", title: "<script>涨跌", data: #{labels: ["茅台", "平安"], values: [1.5, -2]}}).output_path"#;
    let svg = fs::read_to_string(output(world.eval(source, "storage")).as_str().unwrap()).unwrap();
    assert!(svg.contains("&lt;script&gt;涨跌") && svg.contains("平安"), "{svg}");
    failed(
        &world.eval(r#"call_tool("chart_generate", #{chart_type: "radar", data: #{}})"#, "storage"),
        "tool_failed",
        "\"scatter\",\"pie\"",
    );
    failed(&world.eval(r#"call_tool("chart_genrate")"#, ""), "tool_failed", "did you mean `chart_generate`?");
}
