//! Ranking, through the crate's own interface.

use jineng_route::{Document, Index, Query, fold};

const LIBRARY: [[&str; 3]; 5] = [
    ["kiln-log", "Records kiln firings and temperatures.", "Mention the glaze once."],
    ["glaze-mixer", "Scales glaze recipes.", "Weigh the powders."],
    ["rota", "Plans who opens the studio.", "Ask about holidays."],
    ["clay-order", "订购陶土并跟踪快递", "先查库存。"],
    ["price-tags", "打印作品的价格标签", "用A4纸。"],
];

fn ranked(query: &str) -> Vec<&'static str> {
    let documents = LIBRARY.map(|[title, summary, body]| Document::new(title, summary, body));
    let top = Index::new(&documents.each_ref()).rank(&Query::new(query)).top(5, |_| true);
    top.into_iter().filter(|&(_, score)| score > 0.0).map(|(at, _)| LIBRARY[at][0]).collect()
}

#[test]
fn words_match_by_stem_and_a_title_beats_a_body() {
    assert_eq!(ranked("recording the FIRING"), ["kiln-log"]);
    assert_eq!(ranked("glazes"), ["glaze-mixer", "kiln-log"]);
}

#[test]
fn chinese_needs_no_spaces_and_full_width_letters_are_letters() {
    assert_eq!(ranked("帮我订一些陶土")[0], "clay-order");
    assert_eq!(ranked("用ｋｉｌｎ")[0], "kiln-log");
}

#[test]
fn stop_words_and_nothing_match_nothing() {
    assert!(ranked("the who and about").is_empty() && ranked("").is_empty());
    assert!(Index::new(&[]).rank(&Query::new("kiln")).top(5, |_| true).is_empty());
}

#[test]
fn a_library_of_one_still_scores() {
    let document = Document::new("kiln", "Logs firings.", "");
    assert_eq!(Index::new(&[&document]).rank(&Query::new("kiln")).top(5, |_| true), [(0, 1.0)]);
}

#[test]
fn shared_words_are_given_as_the_request_had_them() {
    let document = Document::new("price-tags", "打印作品的价格标签", "Uses printers.");
    assert_eq!(Query::new("Tag: 价格标签 printer 吧").shared_words(&document), [["tag"], ["价格标签"], ["printer"]]);
}

#[test]
fn a_phrase_is_not_found_inside_a_longer_word() {
    let query = Query::new("Stock prices 的股价 rapid");
    assert_eq!(
        ["stock price", "股价", "api", "sto", ""].map(|phrase| query.contains(&fold(phrase))),
        [true, true, false, false, false]
    );
}
