//! Skills that are written in blockcell's way.

use crate::markets::markets;
use crate::world::{World, failed, output};

fn skill(world: &World, tools: &str, source: &str) {
    world.script("rates", "", source).bundled("rates/meta.yaml", format!("permissions: []\ntools: [{tools}]\n"));
}

#[test]
fn no_permissions_beside_a_list_of_tools_allows_those_tools_once_they_are_granted() {
    let world = World::new();
    let _services = markets(&world, |_| None);
    skill(&world, "finance_api", r#"call_tool("finance_api", #{action: "stock_quote", symbol: "600519"}).price"#);
    failed(&world.json(&["run", "rates"]), "permission_denied", "jineng grant rates network");
    assert_eq!(output(world.json(&["run", "rates", "--allow", "network"])), 1600.0);
    skill(&world, "finance_api", r#"message("hello")"#);
    failed(&world.json(&["run", "rates", "--allow", "notify"]), "permission_denied", "`tools`");
    skill(&world, "", r#"call_tool("storage", #{action: "get", key: "a"})"#);
    assert_eq!(world.json(&["run", "rates", "--allow", "storage"])["error"]["code"], "permission_denied");
}

#[test]
fn a_mock_stands_in_for_a_tool_that_jineng_lacks() {
    let world = World::new();
    skill(&world, "browse", r#"call_tool("browse", #{url: "a"}).title"#);
    failed(&world.json(&["run", "rates"]), "tool_failed", "there is no tool `browse`");
    world.file("project/mocks.json", r#"{"browse": {"title": "Kiln"}}"#);
    assert_eq!(output(world.json(&["run", "rates", "--mock", "mocks.json"])), "Kiln");
}

#[test]
fn check_names_an_action_that_the_tool_does_not_have() {
    let world = World::new();
    skill(&world, "finance_api", r#"call_tool("finance_api", #{action: "forex_rates", from_currency: ctx.from})"#);
    world
        .run(&["check", "../home/.jineng/skills/rates"])
        .says(1, "has no action `forex_rates`; did you mean `forex_rate`?");
}

#[test]
fn an_argument_that_the_tool_does_not_have_is_named() {
    let world = World::new();
    let _services = markets(&world, |_| None);
    skill(
        &world,
        "finance_api",
        r#"call_tool("finance_api", #{action: "stock_history", symbol: "600519", interval: "1y"})"#,
    );
    world.run(&["run", "rates", "--allow", "network"]).says(0, "`finance_api` has no argument `interval`");
}
