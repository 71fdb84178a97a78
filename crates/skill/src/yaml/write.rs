//! Writes a tree as block-style YAML. Each scalar keeps the type that it was written with.

use serde_json::Value;

use super::node::YamlNode;
use super::strict::{self, ExpansionBudget};

/// Returns `key: value` as YAML, with its line ending.
pub(crate) fn write(key: &str, value: &YamlNode) -> String {
    format!("{}:{}", text(key), format_value(value))
}

/// Formats a node as the text that follows a key's colon or a list item's dash.
fn format_value(node: &YamlNode) -> String {
    let nested: String = match node {
        YamlNode::Scalar { text, plain: true } if text.is_empty() => return "\n".into(),
        YamlNode::Scalar { text, plain: true } if round_trips_unquoted(text) => return format!(" {text}\n"),
        YamlNode::Scalar { text: value, .. } => return format!(" {}\n", text(value)),
        YamlNode::List(items) if items.is_empty() => return " []\n".into(),
        YamlNode::Map(pairs) if pairs.is_empty() => return " {}\n".into(),
        YamlNode::List(items) => items.iter().map(|item| format!("-{}", format_value(item))).collect(),
        YamlNode::Map(pairs) => pairs.iter().map(|pair| write(&pair.key, &pair.value)).collect(),
    };
    std::iter::once("\n").chain(nested.split_inclusive('\n').flat_map(|line| ["  ", line])).collect()
}

fn text(text: &str) -> String {
    if is_unambiguous_text(text) && round_trips_unquoted(text) { text.into() } else { quoted(text) }
}

fn round_trips_unquoted(text: &str) -> bool {
    let read = strict::parse(&format!("k: {text}\n"), 1, &mut ExpansionBudget::default());
    let expected = YamlNode::Scalar { text: text.into(), plain: true };
    let is_same = |root: YamlNode| matches!(root.pairs(), [only] if only.value == expected);
    !text.contains("---")
        && !text.contains(|c: char| c.is_control() || "\u{2028}\u{2029}".contains(c))
        && read.is_ok_and(is_same)
}

/// Returns whether YAML 1.1 and 1.2 parsers all read the unquoted text as a string, and not as a number, boolean or
/// null.
pub(crate) fn is_unambiguous_text(text: &str) -> bool {
    const KEYWORDS: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];
    text.starts_with(char::is_alphabetic) && !KEYWORDS.iter().any(|keyword| text.eq_ignore_ascii_case(keyword))
}

/// Returns the text as a double-quoted YAML string. That is the same as a JSON string, except that YAML requires a few
/// more characters to be escaped.
pub(crate) fn quoted(text: &str) -> String {
    let mut quoted = String::new();
    for character in Value::from(text).to_string().chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                quoted += &format!("\\u{:04x}", u32::from(character));
            }
            _ => quoted.push(character),
        }
    }
    // Some clients end the frontmatter at any three dashes.
    quoted.replace("---", r"-\u002d-")
}
