use jineng_library::{Caller, Decision, Found, Lesson, LessonIndex, SearchQuery};

use crate::TestTree;

fn search(request: &str, lessons: &[(&str, &str)], is_weak: bool) -> Found {
    let tree = TestTree::new();
    tree.skill("tides", "Looks up tide tables.").skill("leave", "Books annual leave.").skill("knots", "Teaches knots.");
    let learned =
        LessonIndex::new(&Vec::from_iter(lessons.iter().map(|&(text, skill)| Lesson { text, skill, is_weak })));
    tree.snapshot(&["."]).search(SearchQuery { learned: Some(&learned), ..request.into() }, 3, Caller::Model)
}

const DINGHY: &str = "when can my dinghy leave the slipway";

#[test]
fn one_correction_holds_for_that_request_and_for_others_like_it() {
    assert_eq!(search(DINGHY, &[], false).matches[0].name, "leave");
    let lessons = [(DINGHY, "tides"), (DINGHY, "removed-since")];
    let found = search(DINGHY, &lessons, false);
    assert_eq!((&*found.matches[0].name, &*found.matches[0].why), ("tides", "like earlier requests"));
    assert_ne!(found.decision, Decision::None);
    assert_eq!(search("is the slipway usable", &lessons, false).matches[0].name, "tides");
    assert_eq!(search("I am taking leave in May", &lessons, false).matches[0].name, "leave");
}

#[test]
fn a_much_used_skill_is_still_found_by_its_description() {
    let texts = Vec::from_iter((0..50).map(|number| format!("launch boat b{number}")));
    let lessons = Vec::from_iter(texts.iter().map(|text| (text.as_str(), "tides")));
    assert_eq!(search("show the tide tables", &lessons, false).matches[0].name, "tides");
}

#[test]
fn repeated_weak_evidence_neither_beats_a_clear_match_nor_adds_confidence() {
    let texts = Vec::from_iter((0..50).map(|number| format!("book annual leave {number} dinghy")));
    let lessons = Vec::from_iter(texts.iter().map(|text| (text.as_str(), "knots")));
    assert_eq!(search("book annual leave", &lessons, true).matches[0].name, "leave");
    let found = search("dinghy", &lessons, true);
    assert_eq!((&*found.matches[0].name, found.decision, found.confidence), ("knots", Decision::None, 0.0));
}
