//! Recognises the numbers that open clauses, chapters and list items, such as `第三条`, `（二）` and `1.2.3`.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

const NUMERAL: &str = "[0-9０-９零〇一二三四五六七八九十百千两]+";
const BULLETS: &str = "•·●○■□◆◇▪▫◦‣▸►➢✓*–-";

/// The ways to number a heading, from the outermost to the innermost.
static HEADING_NUMBERS: LazyLock<RegexSet> = LazyLock::new(|| {
    let patterns = [
        format!(r"^(第 ?{NUMERAL} ?(编|篇|部分)|(?i:part) [0-9IVX]+\b)"),
        format!(r"^(第 ?{NUMERAL} ?章|(?i:chapter) [0-9IVX]+\b)"),
        format!(r"^第 ?{NUMERAL} ?[节節]"),
        format!(r"^(第 ?{NUMERAL} ?[条條]|(?i:article|section|clause) [0-9IVX]+\b)"),
        "^[一二三四五六七八九十]+、".into(),
        "^[（(][一二三四五六七八九十]+[）)]".into(),
        r"^[0-9]{1,2}([.、．] ?| )[^0-9]".into(),
        r"^[0-9]{1,2}\.[0-9]{1,2}\.?[^0-9.]".into(),
        r"^[0-9]{1,2}(\.[0-9]{1,2}){2,}".into(),
    ];
    RegexSet::new(patterns).expect("the patterns are valid")
});

/// Returns how deep a heading is by the style of its number. A heading without a number has depth 0.
pub(crate) fn heading_depth(text: &str) -> usize {
    HEADING_NUMBERS.matches(text).iter().next().map_or(0, |index| index + 1)
}

/// Returns true if the text opens a part or a chapter, as in `第二章 保险责任`.
pub(crate) fn opens_chapter(text: &str) -> bool {
    text.starts_with('第') && (1..=3).contains(&heading_depth(text))
}

/// Returns the number by which the clause that starts this line is cited.
pub fn clause_number(line: &str) -> Option<&str> {
    static CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
        let dotted = r"[1-9][0-9]?(?:\.[0-9]{1,2})+";
        let pattern = format!(
            r"^[#* ]*(?:(第 ?{NUMERAL} ?[条條](?:之[一二三四五六七八九十]+)?)|((?i:article|section|clause) [0-9]+(?:\.[0-9]+)*)\b|({dotted})\.? [\p{{Lu}}\p{{Han}}--[万亿元倍]])"
        );
        Regex::new(&pattern).expect("the pattern is valid")
    });
    if !CLAUSE.is_match(line) {
        return None;
    }
    CLAUSE.captures(line)?.iter().skip(1).flatten().next().map(|number| number.as_str())
}

/// Returns the bullet or number that starts a list item or a clause.
pub fn list_marker(text: &str) -> Option<&str> {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| {
        let counter = "(?:[0-9]{1,3}|[a-zA-Z]|[ivxIVX]{1,4}|[一二三四五六七八九十]{1,3})";
        let spaced = format!(r"[{BULLETS}]|{counter}[.)]|[0-9]{{1,2}}(?:\.[0-9]{{1,2}})+\.?|\[[0-9]{{1,3}}\]");
        let tight = format!(r"第 ?{NUMERAL} ?[条條章节]|[（(]{counter}[）)]|{counter}[、）．]|[①-⑳•●■◆]");
        Regex::new(&format!(r"^(?:({spaced})(?:\s|$)|({tight})|([0-9]{{1,2}}\.)\p{{Han}})"))
            .expect("the pattern is valid")
    });
    MARKER.captures(text)?.iter().skip(1).flatten().next().map(|marker| marker.as_str())
}

/// Returns true if the marker is a bullet, and not a number.
pub(crate) fn is_bullet(marker: &str) -> bool {
    !marker.is_empty() && BULLETS.contains(marker)
}

/// Returns true if the text ends as a sentence does, or as a part of one.
pub(crate) fn ends_sentence(text: &str) -> bool {
    text.trim_end_matches(['"', '”', '’', ')', '）']).ends_with(['.', '。', ';', '；', '!', '！', ',', '，', '、'])
}
