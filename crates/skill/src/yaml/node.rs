//! A YAML tree that records the line of each key and keeps scalars as they were written.

use serde_json::{Number, Value};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum YamlNode {
    /// `plain` is false for quoted and block scalars, which are always text.
    Scalar {
        text: String,
        plain: bool,
    },
    List(Vec<YamlNode>),
    Map(Vec<YamlPair>),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct YamlPair {
    pub key: String,
    pub line: usize,
    pub value: YamlNode,
}

impl YamlNode {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Scalar { text, plain: true } if matches!(&**text, "" | "~" | "null" | "Null" | "NULL"))
    }

    /// Returns the text of a scalar that is not null.
    pub fn scalar(&self) -> Option<&str> {
        match self {
            Self::Scalar { text, .. } if !self.is_null() => Some(text),
            _ => None,
        }
    }

    /// Returns the pairs of a map, or an empty slice for any other node.
    pub fn pairs(&self) -> &[YamlPair] {
        match self {
            Self::Map(pairs) => pairs,
            _ => &[],
        }
    }

    /// Returns the value of `key`, ignoring case and the separators `-` and `_`.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.pairs().iter().rfind(|pair| same_key(&pair.key, key)).map(|pair| &pair.value)
    }

    /// Returns the node as text in flow style. This recovers a value such as `[file]`, where the author meant literal
    /// brackets and not a list.
    pub fn as_typed(&self) -> String {
        let pair = |pair: &YamlPair| match pair.value.is_null() {
            true => pair.key.clone(),
            false => format!("{}: {}", pair.key, pair.value.as_typed()),
        };
        match self {
            Self::Scalar { text, .. } => text.clone(),
            Self::List(items) => format!("[{}]", items.iter().map(Self::as_typed).collect::<Vec<_>>().join(", ")),
            Self::Map(pairs) => format!("{{{}}}", pairs.iter().map(pair).collect::<Vec<_>>().join(", ")),
        }
    }

    /// Converts the node to JSON. A number stays a string unless JSON writes it the same way, so `1.10` and `007` are
    /// preserved.
    pub fn to_json(&self) -> Value {
        match self {
            _ if self.is_null() => Value::Null,
            Self::Scalar { text, plain: false } => Value::from(text.as_str()),
            Self::Scalar { text, .. } => match text.as_str() {
                "true" | "True" | "TRUE" => Value::Bool(true),
                "false" | "False" | "FALSE" => Value::Bool(false),
                _ => match text.parse::<Number>() {
                    Ok(number) if number.to_string() == *text => Value::Number(number),
                    _ => Value::from(text.as_str()),
                },
            },
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(pairs) => pairs.iter().map(|pair| (pair.key.clone(), pair.value.to_json())).collect(),
        }
    }
}

/// Compares keys loosely, so that `displayName`, `display_name` and `Display-Name` are the same key.
pub(crate) fn same_key(a: &str, b: &str) -> bool {
    fn folded(key: &str) -> impl Iterator<Item = u8> {
        key.bytes().filter(|byte| !matches!(byte, b'-' | b'_')).map(|byte| byte.to_ascii_lowercase())
    }
    folded(a).eq(folded(b))
}
