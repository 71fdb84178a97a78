//! Finds secrets that only the text around them gives away. A saved skill keeps its turn's calls and results for good, so
//! this looks further than the redaction of a log does.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::vary::leaves;

static IN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let assignment = r#"(?:password|passwd|secret|[_-]token|api[_-]?key|access[_-]?key|密码|口令)["']? *[=:：] *["']?([!#-%(-+\--:<-~]{6,})"#;
    let parameter = r"[?&](?:app_?id|app_?key|ak|auth|sig|sign|signature)=([\w%+/=-]{16,})";
    let webhook = r"(?:/(?:web)?hooks?/|/services/|/bot)(?:[\w-]+/){0,3}?([\w:-]{20,})";
    Regex::new(&format!("(?i){assignment}|{parameter}|{webhook}")).expect("the pattern is valid")
});

/// Returns the likely secrets in the texts of a value.
pub(crate) fn secrets_in_texts(value: &Value) -> Vec<String> {
    let in_text = |text: &String| {
        let found = IN_TEXT.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
        // A word with no digit is more often prose or the name of a page.
        Vec::from_iter(
            found
                .map(|secret| secret.as_str().to_owned())
                .filter(|secret| secret.contains(|c: char| c.is_ascii_digit())),
        )
    };
    leaves(value).iter().flat_map(in_text).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_secret_is_found_by_the_words_around_it() {
        let texts = serde_json::json!([
            "user=a&password=one111one&x=1",
            "DB_PASSWORD=two222two\nPORT=543210",
            "https://example.com/w?q=paris&appid=three333three333three",
            "https://example.com/open-apis/bot/v2/hook/4444-four-4444-four-4444",
            "Password: required. See https://example.com/services/professional-consulting-page?appid=7",
        ]);
        assert_eq!(
            super::secrets_in_texts(&texts),
            ["one111one", "two222two", "three333three333three", "4444-four-4444-four-4444"]
        );
    }
}
