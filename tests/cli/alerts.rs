//! Monitors send each alert once, and say when they cannot do their job.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use serde_json::json;

use crate::markets::{has, markets, messages, refused, run};
use crate::serve::{Server, eventually};
use crate::stand_in::Reply;
use crate::world::{World, output};

const ALERT: &str = "stock-monitor symbol=600519 action=alert";

fn granted() -> World {
    let world = World::new();
    world.run(&["grant", "stock-monitor", "notify"]);
    world
}

#[test]
fn a_price_level_alerts_only_once_it_is_reached() {
    let world = granted();
    let services = markets(&world, |_| None);
    for (level, alerted) in
        [("below=1500", false), ("above=1700", false), ("below=1600", true), ("below=1600.0", false)]
    {
        has(&output(run(&world, &format!("{ALERT} {level}")))["checked"][0], json!({"alerted": alerted}));
    }
    assert_eq!(messages(&services), ["贵州茅台 600519: -4.20%, 1,600 CNY 2026-03-02, at or below 1,600"]);
}

#[test]
fn a_refused_alert_is_tried_again_and_one_whose_reply_was_lost_is_not() {
    let world = granted();
    let status = Arc::new(AtomicU16::new(400));
    let telegram = status.clone();
    let services = markets(&world, move |asked| {
        asked.path.ends_with("/sendMessage").then(|| Reply::new(telegram.load(Ordering::SeqCst), ""))
    });
    refused(&run(&world, ALERT), "400");
    status.store(504, Ordering::SeqCst);
    refused(&run(&world, ALERT), "504");
    output(run(&world, ALERT));
    assert_eq!(messages(&services).len(), 2);
}

#[test]
fn runs_at_the_same_time_send_one_alert() {
    let world = granted();
    let services = markets(&world, |_| None);
    std::thread::scope(|scope| (0..6).for_each(|_| _ = scope.spawn(|| output(run(&world, ALERT)))));
    assert_eq!(messages(&services).len(), 1);
}

#[test]
fn an_argument_that_is_no_parameter_is_named_by_a_run_and_by_a_new_schedule() {
    let world = granted();
    let _services = markets(&world, |_| None);
    let arguments = ["stock-monitor", "--arg", "symbol=600519", "--arg", "target_price=1500"];
    for command in [&["run"][..], &["schedule", "add", "--every", "1h"]] {
        world.run(&[command, &arguments].concat()).says(0, "`target_price` is not a parameter");
    }
}

#[test]
fn a_schedule_that_notifies_says_once_that_it_has_started_to_fail() {
    let world = granted();
    let services = markets(&world, |_| None);
    for symbol in ["symbol=ZZZZ", "symbol=YYYY"] {
        world.run(&["schedule", "add", "stock-monitor", "--every", "1s", "--arg", "action=alert", "--arg", symbol]);
    }
    world.run(&["schedule", "add", "crypto-research", "--every", "1s", "--arg", "symbol=CAT"]);
    let _server = Server::start(&world);
    let runs = |skill| world.json(&["runs", skill])["runs"].as_array().unwrap().len();
    eventually(|| runs("stock-monitor") >= 6 && runs("crypto-research") >= 2 && messages(&services).len() >= 2);
    let sent = messages(&services);
    assert!(sent.len() == 2 && sent.iter().all(|text| text.contains("of `stock-monitor` failed")), "{sent:?}");
}
