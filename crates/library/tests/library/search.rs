use jineng_library::{Caller, Decision, Found};

use crate::TestTree;

fn search(request: &str, caller: Caller) -> Found {
    let tree = TestTree::new();
    tree.skill("glaze-mixer", "Scales glaze recipes by weight.")
        .skill("kiln_log", "记录每次烧窑的温度\ntriggers: [cone chart, 开窑]")
        .skill("charts", "Draws a chart of any cone or any other solid.")
        .skill("ship", "Ships finished pots to buyers.\ndisable-model-invocation: true")
        .skill("style", "House style for labels.\nuser-invocable: false")
        .skill("plotter", "Plots heating curves.\nrequires: {bins: [no-such-plotter]}");
    tree.snapshot(&["."]).search(request, 3, caller)
}

fn verdict(request: &str, caller: Caller) -> (Decision, String) {
    let found = search(request, caller);
    (found.decision, found.matches[0].name.clone())
}

#[test]
fn a_clear_request_activates_and_says_why() {
    let found = search("scale my glaze recipe", Caller::Model);
    assert_eq!(
        (found.decision, &*found.matches[0].why),
        (Decision::Activate, "name matches glaze; description matches scale, recipe")
    );
    assert_eq!(verdict("帮我记录烧窑温度", Caller::Model), (Decision::Activate, "kiln_log".into()));
}

#[test]
fn a_trigger_outweighs_words() {
    let found = search("draw the cone chart", Caller::Model);
    assert_eq!(found.matches[0].name, "kiln_log");
    assert!(found.matches[0].why.starts_with("trigger \"cone chart\""));
}

#[test]
fn an_explicit_name_wins_however_it_is_typed() {
    for request in
        ["/KILN-LOG scale the glaze recipe", "use /kiln_log, please", "用/kiln-log查一下", "run `/kiln-log`."]
    {
        let found = search(request, Caller::User);
        assert_eq!((found.decision, found.confidence, &*found.matches[0].name), (Decision::Activate, 1.0, "kiln_log"));
    }
}

#[test]
fn each_invocation_flag_restricts_only_its_own_kind_of_caller() {
    assert!(search("/ship finished pots", Caller::Model).matches.iter().all(|found| found.name != "ship"));
    assert_eq!(verdict("/ship", Caller::User), (Decision::Activate, "ship".into()));
    assert_eq!(verdict("ship finished pots", Caller::User), (Decision::Shortlist, "ship".into()));
    assert_eq!(verdict("/style", Caller::User), (Decision::Shortlist, "style".into()));
    assert_eq!(verdict("house style for labels", Caller::User), (Decision::Activate, "style".into()));
}

#[test]
fn an_unavailable_skill_is_found_with_the_reason_but_not_activated() {
    let found = search("plot heating curves", Caller::Model);
    assert_eq!(found.decision, Decision::Shortlist);
    assert_eq!(found.matches[0].unavailable.as_deref(), Some("needs the program `no-such-plotter`"));
}

#[test]
fn an_unrelated_request_decides_none() {
    let found = search("why is the sky blue", Caller::Model);
    assert_eq!((found.decision, found.confidence, found.matches.len()), (Decision::None, 0.0, 3));
}

#[test]
fn a_path_is_not_an_explicit_name() {
    for request in
        ["fix the /charts bug", "GET /charts fails", "see docs/charts", "open /charts/a.svg", "修复 /charts 接口"]
    {
        assert!(!search(request, Caller::User).matches[0].why.contains("named"), "{request}");
    }
}
