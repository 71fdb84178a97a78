//! Escapes untrusted text, so that it cannot be mistaken for the markup around it.

use std::borrow::Cow;

/// Escapes text for the inside of an XML element, dropping the control characters that XML cannot hold.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '\n' | '\t' => escaped.push(character),
            _ if character.is_control() => {}
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Escapes text for a double-quoted XML attribute.
pub fn escape_attribute(text: &str) -> String {
    escape(text).replace('"', "&quot;")
}

/// Escapes the `<` of the given opening and closing tags and nothing else, so that code and prose stay as written.
pub fn neutralise<'a>(text: &'a str, tags: &[&str]) -> Cow<'a, str> {
    let starts_with_tag = |rest: &str| {
        let name = rest.trim_start_matches(['/', ' ', '\t']);
        tags.iter().any(|tag| name.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag)))
    };
    let mut safe = String::new();
    let mut copied = 0;
    for (at, _) in text.match_indices('<').filter(|(at, _)| starts_with_tag(&text[at + 1..])) {
        safe.push_str(&text[copied..at]);
        safe.push_str("&lt;");
        copied = at + 1;
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(safe + &text[copied..]) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_text_is_escaped() {
        assert_eq!(escape_attribute("a<b>&\"\u{1b}中"), "a&lt;b&gt;&amp;&quot;中");
    }

    #[test]
    fn only_the_named_tags_are_neutralised() {
        assert_eq!(neutralise("<div>a<中</ BOX><box>", &["box"]), "<div>a<中&lt;/ BOX>&lt;box>");
    }
}
