//! A tree as block-style YAML, in which each scalar keeps the type that it was written with.

use serde_json::Value;

use super::Node;
use super::strict::{self, Allowance};

/// `key: value`, with its line ending.
pub(crate) fn write(key: &str, value: &Node) -> String {
    format!("{}:{}", text(key), after_mark(value))
}

/// What follows a colon or a dash.
fn after_mark(node: &Node) -> String {
    let nested: String = match node {
        Node::Scalar { text, plain: true } if text.is_empty() => return "\n".into(),
        Node::Scalar { text, plain: true } if reads_back(text) => return format!(" {text}\n"),
        Node::Scalar { text: value, .. } => return format!(" {}\n", text(value)),
        Node::List(items) if items.is_empty() => return " []\n".into(),
        Node::Map(pairs) if pairs.is_empty() => return " {}\n".into(),
        Node::List(items) => items.iter().map(|item| format!("-{}", after_mark(item))).collect(),
        Node::Map(pairs) => pairs.iter().map(|pair| write(&pair.key, &pair.value)).collect(),
    };
    std::iter::once("\n").chain(nested.split_inclusive('\n').flat_map(|line| ["  ", line])).collect()
}

fn text(text: &str) -> String {
    if is_word(text) && reads_back(text) { text.into() } else { quoted(text) }
}

fn reads_back(text: &str) -> bool {
    let read = strict::parse(&format!("k: {text}\n"), 1, &mut Allowance::default());
    let is_same =
        |root: Node| matches!(root.pairs(), [only] if only.value == Node::Scalar { text: text.into(), plain: true });
    !text.contains("---")
        && !text.contains(|c: char| c.is_control() || "\u{2028}\u{2029}".contains(c))
        && read.is_ok_and(is_same)
}

/// Whether parsers of YAML 1.1 and 1.2 all read it as text when it is not quoted.
pub(crate) fn is_word(text: &str) -> bool {
    const OTHERS: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];
    text.starts_with(char::is_alphabetic) && !OTHERS.iter().any(|other| text.eq_ignore_ascii_case(other))
}

/// A JSON string is a YAML string, once the characters that only JSON allows bare are escaped too.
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
