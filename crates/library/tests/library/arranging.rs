use jineng_library::{Caller, Decision, Snapshot, Status};

use crate::{TestTree, names};

fn ranked(snapshot: &Snapshot, request: &str, limit: usize) -> Vec<String> {
    let found = snapshot.search(request, limit, Caller::Model);
    assert!(found.matches.is_sorted_by(|a, b| a.score >= b.score), "{found:?}");
    found.matches.into_iter().filter(|found| found.score > 0.0).map(|found| found.name).collect()
}

fn with_built_ins() -> TestTree {
    let tree = TestTree::new();
    tree.skill("built-in/kiln-curves", "Plots the heating curve of a kiln firing, with its peak temperature and cone.")
        .skill("built-in/clay-prices", "Quotes invented prices of stoneware clay by the bag.\nmetadata: {sample: yes}");
    tree
}

#[test]
fn a_built_in_skill_ranks_behind_a_users_skill_only_if_that_skill_fits() {
    let tree = with_built_ins();
    tree.skill("rota", "Plans who opens the studio at peak hours.");
    let request = "plot the heating curve and peak temperature of this kiln firing";
    assert_eq!(ranked(&tree.snapshot_with_built_ins(), request, 5), ["kiln-curves", "rota"]);
    tree.skill("firings", "Reads the temperature log of our kiln.");
    let snapshot = tree.snapshot_with_built_ins();
    assert_eq!(ranked(&snapshot, request, 2), ["firings", "kiln-curves"]);
    assert_eq!(snapshot.search(request, 1, Caller::Model).decision, Decision::Shortlist);
    assert_eq!(ranked(&snapshot, &format!("/kiln-curves {request}"), 1), ["kiln-curves"]);
}

#[test]
fn a_sample_ranks_behind_a_users_skill_that_shares_one_word() {
    let tree = with_built_ins();
    tree.skill("orders", "Orders glaze, tools, shelves, cones, clay and whatever else the studio is short of.");
    let request = "quote the price of a bag of stoneware clay";
    assert_eq!(ranked(&tree.snapshot_with_built_ins(), request, 1), ["orders"]);
}

#[test]
fn near_duplicates_leave_room_for_another_skill_and_pages_agree() {
    let tree = TestTree::new();
    for copy in 0..20 {
        tree.skill(&format!("glaze-{copy}"), "Mixes a batch of glaze from powders by weight.");
    }
    tree.skill("safety", "Says which powders of a glaze are toxic.");
    let snapshot = tree.snapshot(&["."]);
    let all = ranked(&snapshot, "mix glaze powders", 100);
    assert_eq!((all.len(), &*all[2]), (21, "safety"));
    assert_eq!(ranked(&snapshot, "mix glaze powders", 5), all[..5]);
}

#[test]
fn a_shadowed_built_in_skill_is_found_and_reached_by_its_qualified_name() {
    let tree = with_built_ins();
    tree.skill("kiln-curves", "Draws pots.").skill("thief", "Takes the name.\nname: 'jineng:clay-prices'");
    let snapshot = tree.snapshot_with_built_ins();
    assert_eq!(ranked(&snapshot, "peak temperature", 1), ["jineng:kiln-curves"]);
    let (entry, status) = snapshot.get("Jineng:Kiln_Curves").unwrap();
    assert_eq!((entry.own_key(), *status), ("kiln-curves", Status::Active));
    assert_eq!(snapshot.get("jineng:clay-prices").unwrap().0.skill.name, "clay-prices");
    assert_eq!(names(&snapshot.only(&["jineng:kiln-curves".into()])), ["jineng:kiln-curves"]);
}

#[test]
fn a_skill_for_another_system_is_unavailable() {
    let tree = TestTree::new();
    let other = if cfg!(windows) { "darwin" } else { "win32" };
    tree.skill("a", &format!("x\nmetadata: {{openclaw: {{os: [{other}]}}}}"))
        .skill("b", &format!("x\nplatforms: [{other}]"))
        .skill("c", "x\nrequires: {os: [linux, macOS, Windows]}")
        .skill("d", &format!("x\nplatforms: [{other}, tiktok]"));
    let reasons = Vec::from_iter(tree.snapshot(&["."]).active().iter().map(|entry| entry.unavailable()));
    let needs = Some(format!("needs {}", if cfg!(windows) { "macOS" } else { "Windows" }));
    assert_eq!(reasons, [needs.clone(), needs, None, None]);
}
