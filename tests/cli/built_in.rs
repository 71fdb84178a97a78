//! What holds for the built-in skills as a whole.

use crate::world::{World, column};

#[test]
fn they_meet_the_standard_and_pass_their_own_tests() {
    let (world, skills) = (World::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/skills"));
    world.run(&["check", skills]).says(0, " 0 errors, 0 warnings");
    world.run(&["check", "--target", "spec", skills]).says(0, " 0 errors, 0 warnings");
    world.run(&["test", skills]).says(0, " 0 failed");
}

#[test]
fn each_loads_in_under_700_tokens() {
    let world = World::new();
    let listed = world.json(&["list"]);
    let costs = column(&listed["skills"], "name")
        .into_iter()
        .map(|name| (name, jineng_text::tokens::count(&world.run(&["load", name]).says(0, "").out)));
    assert_eq!(Vec::from_iter(costs.filter(|(_, tokens)| *tokens >= 700)), []);
}

#[test]
fn a_skill_is_shown_only_the_actions_that_it_uses() {
    let loaded = World::new().run(&["load", "stock-monitor"]).says(0, "stock_history").out;
    assert!(!loaded.contains("defi_yields") && !loaded.contains("min_tvl"), "{loaded}");
}

#[test]
fn a_group_is_switched_off_and_on_with_one_command_and_spares_a_users_namesake() {
    let world = World::new();
    world.skill("bond-monitor", "My own bonds.", "");
    let names = || column(&world.json(&["list"])["skills"], "name").join(" ");
    let all = names();
    world.run(&["disable", "--group", "finance"]).says(0, "whale-tracker");
    assert_eq!(
        names(),
        "app-control bond-monitor camera chrome-control rag-knowledge-explorer skill-creator wechat-local"
    );
    world.run(&["disable", "--group", "built-in"]);
    assert_eq!(names(), "bond-monitor");
    world.run(&["enable", "--group", "built-in"]);
    assert_eq!(names(), all);
    world.run(&["disable", "--group", "stocks"]).says(2, "the groups are built-in, crypto, devices, finance");
}

#[cfg(unix)]
#[test]
fn a_terminal_gets_the_text_of_a_result_and_a_pipe_gets_its_data() {
    let world = World::new();
    let _services = crate::markets::markets(&world, |_| None);
    let arguments = ["run", "stock-monitor", "--arg", "symbol=600519", "--color", "never"];
    let shown = rexpect::session::spawn_command(world.command(&arguments), Some(60_000)).unwrap().exp_eof().unwrap();
    assert!(shown.contains("600519: -4.20%, 1,600 CNY") && !shown.contains("change_pct"), "{shown}");
    world.run(&arguments).says(0, "\"change_pct\": -4.2");
}
