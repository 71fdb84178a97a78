use serde_json::json;

use crate::world::{World, column, failed, output};

const QUOTE: &str = r#"let quote = call_tool("finance_api", #{action: "stock_quote", symbol: "600519"});"#;

fn with_failed_quote(world: &World, header: &str, rest: &str) -> serde_json::Value {
    world.file("project/mock.json", "\u{FEFF}{\"finance_api\": {\"error\": \"down\"}}\r\n").script(
        "m",
        header,
        &format!("{QUOTE}\n{rest}"),
    );
    world.json(&["run", "m", "--allow", "network", "--mock", "mock.json"])
}

#[test]
fn a_monitor_whose_quote_failed_does_not_report_success() {
    let world = World::new();
    for rest in
        ["if quote.change_pct < -3.0 { 1 }", r#"if (get_field(quote, "change_pct") ?? 0.0) < -3.0 { 1 }"#, "\"fine\""]
    {
        let outcome = with_failed_quote(&world, "", rest);
        failed(&outcome, "tool_failed", "`finance_api` failed: down");
        assert_eq!(outcome["error"]["line"], 1);
    }
    assert_eq!(output(with_failed_quote(&world, "", r#"if is_error(quote) { "handled" }"#)), "handled");
}

#[test]
fn each_failure_must_be_looked_at_by_itself() {
    let (world, again) = (World::new(), QUOTE.replace("let quote", "let other"));
    for test in [
        "quote.error != ()",
        r#"quote["error"] != ()"#,
        r#""error" in quote"#,
        r#"quote.get("error") != ()"#,
        "quote?.error.len() > 0",
        "`茅台 ${quote.error}` != \"\"",
        "[quote].some(|each| each.error != ())",
        "is_error(quote) && quote.error != ()",
    ] {
        assert_eq!(output(with_failed_quote(&world, "", &format!("if {test} {{ 1 }}"))), 1, "{test}");
        let outcome = with_failed_quote(&world, "", &format!("{again}\nif {test} {{ 1 }}"));
        failed(&outcome, "tool_failed", "`finance_api` failed: down");
        assert_eq!(outcome["error"]["line"], 2, "{test}");
    }
    for handled in [
        &format!("{again}\nif quote.error != () || other.error != () {{ 1 }}"),
        r#"let key = "error"; if quote[key] != () { 1 }"#,
        r#"let own = #{error: []}; own.error.push(is_error(quote)); own["error"] += []; own.error.len()"#,
    ] {
        assert_eq!(output(with_failed_quote(&world, "", handled)), 1, "{handled}");
    }
}

#[test]
fn the_stack_grows_for_a_deeply_nested_value() {
    let nested = format!("{}take(a){}", "[".repeat(40), "]".repeat(40));
    let source = format!("let a = []; for i in 0..2500 {{ a = {nested}; }} let copy = a; 1");
    assert_eq!(output(World::new().eval(&source, "")), 1);
}

#[test]
fn an_argument_named_like_a_credential_is_neither_shown_nor_recorded() {
    let world = World::new();
    world.script("a", "", r#"log("with " + api_key); #{url: "https://a.example/" + api_key, coin: token}"#);
    let ran =
        world.run(&["run", "a", "--arg", "api_key=hunter-two", "--arg", "token=USDT", "--record"]).says(0, "USDT");
    let test = std::fs::read_dir(world.path("home/.jineng/skills/a/tests")).unwrap().next().unwrap().unwrap().path();
    for text in [ran.out, ran.err, world.json(&["runs"]).to_string(), std::fs::read_to_string(test).unwrap()] {
        assert!(!text.contains("hunter"), "{text}");
    }
    world.run(&["test", "a"]).says(0, "1 passed");
}

#[test]
fn allowing_manage_for_one_run_grants_nothing() {
    let world = World::new();
    let source = r#"call_tool("schedule_skill", #{skill: "a", every: "1d"})"#;
    let made = output(
        world.script("a", "permissions: [manage, exec.unconfined]", source).json(&["run", "a", "--allow", "manage"]),
    );
    assert!(made["schedule"]["warnings"][0].as_str().unwrap().contains("jineng grant a"), "{made}");
    assert_eq!(world.json(&["grant", "a"])["granted"], json!([]));
}

#[test]
fn a_fallback_message_does_not_make_a_success_and_another_skill_does() {
    let world = World::new();
    let outcome = with_failed_quote(&world, "fallback: {strategy: degrade, message: 稍后再试}", "");
    assert_eq!((&outcome["ok"], &outcome["output"]), (&json!(false), &json!("稍后再试")));
    world.script("spare", "", "7");
    assert_eq!(output(with_failed_quote(&world, "fallback: {strategy: alternative, alternative_skill: spare}", "")), 7);
}

#[test]
fn arguments_are_text_unless_typed() {
    let world = World::new();
    world.script("a", "", r#"[ctx.code, params["n"] ?? 3, context["absent"] == "", user_input]"#);
    assert_eq!(
        output(world.json(&["run", "a", "--arg", "code=000001", "--arg", "n:=5"])),
        json!(["000001", 5, true, ""])
    );
    failed(&world.script("a", "", "n > 3").json(&["run", "a", "--arg", "n=5"]), "script_failed", "--arg n:=5");
    world.script(
        "a",
        "parameters: {type: object, properties: {n: {type: number}, m: {default: 2}}, required: [n]}",
        "n * m",
    );
    assert_eq!(output(world.json(&["run", "a", "--arg", "n=2.5"])), 5.0);
    failed(&world.json(&["run", "a"]), "invalid_arguments", "\"n\"");
    failed(&world.json(&["run", "a", "--arg", "n=many"]), "invalid_arguments", "number");
}

#[test]
fn blockcells_helpers_count_characters() {
    let source = r#"[str_sub("贵州茅台", 2, 9), str_truncate("贵州茅台", 2), len("茅台"), str_lines("a\r\nb\nc", 2), arr_join([1, "台"], "-"),
        from_json(to_json(#{a: [1]})), match_regex("涨 4.2%", "([0-9.]+)%"), get_field(1, "x"), is_map(#{}), " a ".trim()]"#;
    assert_eq!(
        output(World::new().eval(source, "")),
        json!(["茅台", "贵州", 2, ["a", "b"], "1-台", {"a": [1]}, ["4.2"], null, true, "a"])
    );
    assert_eq!(output(World::new().eval(r#"set_output(1); set_output_json(`{"b": 2}`); 3"#, "")), json!({"b": 2}));
}

#[test]
fn a_script_as_windows_saves_it_runs() {
    let world = World::new();
    world.skill("w", "x", "").bundled("w/skill.rhai", "\u{FEFF}// 注释\r\n`a\r\nb`\r\n");
    assert_eq!(output(world.json(&["run", "w"])), "a\nb");
}

#[test]
fn a_runaway_script_is_stopped() {
    let world = World::new();
    for source in ["loop {}", "sleep(600)", "loop { try { sleep_ms(600000) } catch {} }"] {
        failed(&world.script("a", "", source).json(&["run", "a", "--timeout", "0.2"]), "timeout", "--timeout");
    }
    for (source, words) in [
        (r#"let s = "x"; loop { s += s; }"#, "MiB"),
        (r#"let a = []; let s = ""; s.pad(900000, 'x'); loop { a.push(s + a.len()); }"#, "128 MiB"),
        ("let a = []; a.pad(1000000000, 1)", "32 MiB"),
        ("fn f(n) { f(n + 1) } f(0)", "64 deep"),
        (r#"loop { call_tool("storage", #{action: "list"}) }"#, "1000 tool calls"),
    ] {
        failed(&world.eval(source, "storage"), "limit_exceeded", words);
    }
}

#[test]
fn a_script_reaches_nothing_by_itself() {
    let world = World::new();
    world.file("project/other.rhai", "export const X = 1;");
    failed(&world.eval(r#"import "other" as o; o::X"#, ""), "script_failed", "cannot import");
    failed(&world.eval(r#"eval("1")"#, ""), "script_invalid", "eval");
}

#[test]
fn check_points_at_what_would_stop_a_script() {
    let world = World::new();
    world.script(
        "a",
        "permissions: [network, internet]",
        "web_fetch(\"x\");\nset_ouptut(1);\ncall_tool(\"web_fecth\", #{});\nmessage(\"x\");",
    );
    world.script("b", "", "let x = 1;\nlet = 2;");
    let found = world.json(&["check", "../home/.jineng/skills"])["diagnostics"].clone();
    assert_eq!(
        column(&found, "code"),
        ["unknown-permission", "unknown-function", "unknown-tool", "undeclared-permission", "script-syntax"]
    );
    assert_eq!(Vec::from_iter(found.as_array().unwrap().iter().map(|found| found["line"].clone())), [1, 2, 3, 4, 2]);
    assert!(column(&found, "message")[1].contains("did you mean `set_output`?"));
}
