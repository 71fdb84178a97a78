//! Helpers for writing messages: shortening text, plurals and "did you mean" suggestions.

use std::borrow::Cow;

/// Cuts `text` to at most `limit` characters. If anything was cut, the last character is `…`.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return Cow::Borrowed(text);
    }
    let kept: String = text.chars().take(limit.saturating_sub(1)).collect();
    Cow::Owned(format!("{}…", kept.trim_end()))
}

/// Joins the words of `text` with single spaces, leaving out control characters.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// Formats a count with its noun, as in `1 skill` or `2 skills`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Returns up to three candidates of which `wanted` may be a misspelling or a part, the most similar first.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = clip(wanted, 256).to_lowercase();
    let similarity = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let is_part = wanted.chars().count() >= 2 && candidate.contains(&wanted);
        strsim::normalized_damerau_levenshtein(&wanted, &candidate).max(if is_part { 0.7 } else { 0.0 })
    };
    let mut near: Vec<_> =
        candidates.into_iter().map(|c| (similarity(c), c)).filter(|(score, _)| *score >= 0.6).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.len().cmp(&b.1.len())));
    near.into_iter().take(3).map(|(_, candidate)| candidate).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clip("浇花提醒", 4), "浇花提醒");
        assert_eq!(clip("浇花提醒", 3), "浇花…");
    }

    #[test]
    fn typos_and_partial_names_find_the_intended_name() {
        let names = ["kiln-log", "kiln-temperature-chart", "rota"];
        assert_eq!(nearest("Klin-log", names), ["kiln-log"]);
        assert_eq!(nearest("kiln", names), ["kiln-log", "kiln-temperature-chart"]);
        assert!(nearest("zebra", names).is_empty());
    }
}
