//! Tests ranking through the crate's public interface.

use jineng_route::{AnalysedQuery, Index, SearchDocument, fold};

const LIBRARY: [[&str; 3]; 5] = [
    ["kiln-log", "Records kiln firings and temperatures.", "Mention the glaze once."],
    ["glaze-mixer", "Scales glaze recipes.", "Weigh the powders."],
    ["rota", "Plans who opens the studio.", "Ask about holidays."],
    ["clay-order", "订购陶土并跟踪快递", "先查库存。"],
    ["price-tags", "打印作品的价格标签", "用A4纸。"],
];

fn ranked(query: &str) -> Vec<&'static str> {
    let documents = LIBRARY.map(|[title, summary, body]| SearchDocument::new(title, summary, body));
    let top = Index::new(&documents.each_ref()).rank(&AnalysedQuery::new(query)).top(5, |_| true);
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
fn stop_words_and_an_empty_request_match_nothing() {
    assert!(ranked("the who and about").is_empty() && ranked("").is_empty());
    assert!(Index::new(&[]).rank(&AnalysedQuery::new("kiln")).top(5, |_| true).is_empty());
}

#[test]
fn a_library_of_one_still_scores() {
    let document = SearchDocument::new("kiln", "Logs firings.", "");
    assert_eq!(Index::new(&[&document]).rank(&AnalysedQuery::new("kiln")).top(5, |_| true), [(0, 1.0)]);
}

#[test]
fn shared_words_are_spelt_as_in_the_request() {
    let document = SearchDocument::new("price-tags", "打印作品的尺码吊牌", "Uses printers.");
    let query = AnalysedQuery::new("Tag: 尺码吊牌 printer 吧");
    assert_eq!(Index::new(&[&document]).rank(&query).shared_words(0), [["tag"], ["尺码吊牌"], ["printer"]]);
}

#[test]
fn a_phrase_is_not_found_inside_a_longer_word() {
    let query = AnalysedQuery::new("Stock prices 的股价 rapid");
    let stands_alone =
        |phrase: &str| query.text().find(&fold(phrase)).is_some_and(|at| query.stands_alone(at..at + phrase.len()));
    assert_eq!(["stock price", "股价", "api", "sto", ""].map(stands_alone), [true, true, false, false, false]);
}

#[test]
fn each_language_finds_the_other_in_either_script_and_through_a_typo() {
    for (request, first) in [
        ("溫度記錄", "kiln-log"),
        ("print a label", "price-tags"),
        ("追蹤快遞", "clay-order"),
        ("temperatrues", "kiln-log"),
        ("studoi", "rota"),
    ] {
        assert_eq!(ranked(request).first(), Some(&first), "{request}");
    }
}

#[test]
fn chinese_documents_do_not_outrank_a_relevant_english_one() {
    let chinese =
        (0..30).map(|number| SearchDocument::new("", &format!("帮我把这个东西做一下{}", "的".repeat(number)), ""));
    let english = (0..30)
        .map(|number| SearchDocument::new("", if number == 0 { "Translates subtitles." } else { "Fires pots." }, ""));
    let documents = Vec::from_iter(chinese.chain(english));
    assert_eq!(
        Index::new(&Vec::from_iter(&documents)).rank(&AnalysedQuery::new("帮我把这个字幕做一下")).top(1, |_| true)[0].0,
        30
    );
}

#[test]
fn embedding_similarity_finds_a_document_with_no_shared_word() {
    let documents = LIBRARY.map(|[title, summary, body]| SearchDocument::new(title, summary, body));
    let index = Index::new(&documents.each_ref());
    let query = AnalysedQuery::new("shifts");
    assert_eq!(index.rank_with(&query, Some(vec![0.81, f32::NAN, 0.9, 0.8, 0.82])).top(1, |_| true), [(2, 1.0)]);
}

#[test]
fn near_duplicates_come_as_groups() {
    let texts = [
        "Scales glaze recipes by weight for any kiln batch.",
        "Plans shifts.",
        "Scale a glaze recipe by weight, for any kiln batch size",
        "",
        "",
        "Scales clay.",
    ];
    assert_eq!(jineng_route::near_duplicates(&texts), [[0, 2]]);
}

mod segments {
    use std::collections::HashMap;
    use std::sync::Mutex;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use jineng_route::{Corpus, SegmentCache};

    use super::*;

    /// Holds each document's name and version, and counts how many documents were analysed.
    struct NumberedCorpus(Vec<(String, u64)>, AtomicUsize);

    impl Corpus for NumberedCorpus {
        fn identities(&self) -> Vec<(&str, u64)> {
            self.0.iter().map(|(name, version)| (name.as_str(), *version)).collect()
        }

        fn analyse(&self, position: usize) -> SearchDocument {
            self.1.fetch_add(1, Ordering::Relaxed);
            SearchDocument::new(&self.0[position].0, &format!("v{} k{}", self.0[position].1, position % 7), "")
        }
    }

    #[derive(Default)]
    struct MemoryCache(Mutex<HashMap<u128, Vec<u8>>>);

    impl SegmentCache for MemoryCache {
        fn get(&self, id: u128) -> Option<bytes::Bytes> {
            self.0.lock().ok()?.get(&id).cloned().map(Into::into)
        }

        fn put(&self, id: u128, bytes: &[u8]) {
            self.0.lock().into_iter().for_each(|mut kept| drop(kept.insert(id, bytes.into())));
        }
    }

    #[test]
    fn only_what_changed_is_analysed_again_and_the_result_is_that_of_a_rebuild() {
        let mut corpus = NumberedCorpus((0..9_000).map(|number| (format!("d{number}"), number)).collect(), 0.into());
        let cache = MemoryCache::default();
        let top = |index: &Index| index.rank(&AnalysedQuery::new("v777777 k3")).top(50, |_| true);
        let first = Index::of(&corpus, None, Some(&cache));
        corpus.0[5].1 = 777_777;
        corpus.1 = 0.into();
        let edited = Index::of(&corpus, Some(&first), Some(&cache));
        assert!((1..3_000).contains(&corpus.1.swap(0, Ordering::Relaxed)));
        assert_eq!((top(&Index::of(&corpus, None, Some(&cache))), corpus.1.load(Ordering::Relaxed)), (top(&edited), 0));
        cache.0.lock().into_iter().for_each(|mut kept| kept.values_mut().for_each(|bytes| bytes[100] ^= 1));
        assert_eq!(
            (top(&Index::of(&corpus, None, Some(&cache))), corpus.1.load(Ordering::Relaxed)),
            (top(&edited), 9_000)
        );
        assert_eq!(top(&edited)[0].0, 5);
    }
}

#[test]
fn filler_words_match_nothing() {
    let chatty = SearchDocument::new("chatty", "帮我看看这个是什么，请问怎么办。Hey, thanks: actually something.", "");
    let index = Index::new(&[&chatty, &SearchDocument::new("goals", "梳理项目的目的", "")]);
    let matching = |request: &str| {
        let top = index.rank(&AnalysedQuery::new(request)).top(2, |_| true);
        Vec::from_iter(top.into_iter().filter(|(_, score)| *score > 0.0).map(|(at, _)| at))
    };
    assert!(
        matching("请问，帮我看看这个是什么").is_empty() && matching("hey, thanks, actually do something").is_empty()
    );
    assert_eq!(matching("帮我看看目的是什么"), [1]);
}

#[test]
fn an_english_word_finds_its_synonyms() {
    let slides = SearchDocument::new("pptx", "Edits .pptx files.", "");
    let index = Index::new(&[&SearchDocument::new("pots", "Edits pots.", ""), &slides]);
    for request in ["PPT", "帮我做个PPT", "a PowerPoint"] {
        assert_eq!(index.rank(&AnalysedQuery::new(request)).top(1, |_| true), [(1, 1.0)], "{request}");
    }
}

#[test]
fn a_description_is_split_into_what_it_is_for_and_what_it_is_not_for() {
    for (description, wanted, unwanted) in [
        ("Crops photos. Do NOT use for GIFs, e.g. memes. Fast.", "Crops photos. . Fast.", "for GIFs, e.g. memes"),
        ("Not for video; use for stills", "; use for stills", "video"),
        ("裁剪照片，不适用于动图。支持批量", "裁剪照片， 。支持批量", "于动图"),
        (
            "Use when asked \"do not use jargon\". I cannot use it",
            "Use when asked \"do not use jargon\". I cannot use it",
            "",
        ),
        ("Ties a knot for sailors", "Ties a knot for sailors", ""),
    ] {
        let (kept, dropped) = jineng_route::split_negated(description);
        let plain = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
        assert_eq!((&*plain(&kept), &*plain(&dropped)), (wanted, unwanted));
    }
}

#[test]
fn what_a_document_is_not_for_counts_against_it() {
    let still =
        SearchDocument::new("resize", "Resizes photos. Do not use for animated GIFs.", "## When not to use\nWebM\n");
    let index = Index::new(&[&still, &SearchDocument::new("resize", "Resizes moving pictures and videos.", "")]);
    let first = |request: &str| index.rank(&AnalysedQuery::new(request)).top(1, |_| true)[0];
    assert_eq!([first("resize it"), first("resize this animated GIF")], [(0, 1.0), (1, 1.0)]);
    assert_eq!(first("GIF or WebM").1, 0.0);
}
