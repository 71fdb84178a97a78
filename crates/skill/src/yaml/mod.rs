//! YAML as a tree that remembers lines and keeps scalars as they were written.

mod repair;
mod strict;
mod write;

use serde_json::{Number, Value};

pub(crate) use repair::{Lenient, read};
pub(crate) use strict::Fault;
pub(crate) use write::{is_word, quoted, write};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Node {
    /// `plain` is false for quoted and block scalars, which are always text.
    Scalar {
        text: String,
        plain: bool,
    },
    List(Vec<Node>),
    Map(Vec<Pair>),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Pair {
    pub key: String,
    pub line: usize,
    pub value: Node,
}

impl Node {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Scalar { text, plain: true } if matches!(&**text, "" | "~" | "null" | "Null" | "NULL"))
    }

    /// The text of a scalar that has a value.
    pub fn scalar(&self) -> Option<&str> {
        match self {
            Self::Scalar { text, .. } if !self.is_null() => Some(text),
            _ => None,
        }
    }

    /// The pairs of a map; none for anything else.
    pub fn pairs(&self) -> &[Pair] {
        match self {
            Self::Map(pairs) => pairs,
            _ => &[],
        }
    }

    /// The value under `key`, however the key's case and separators were typed.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.pairs().iter().rfind(|pair| same_key(&pair.key, key)).map(|pair| &pair.value)
    }

    /// The node in flow style. Authors write `[file]` and mean the brackets, not a list.
    pub fn as_typed(&self) -> String {
        let pair = |pair: &Pair| match pair.value.is_null() {
            true => pair.key.clone(),
            false => format!("{}: {}", pair.key, pair.value.as_typed()),
        };
        match self {
            Self::Scalar { text, .. } => text.clone(),
            Self::List(items) => format!("[{}]", items.iter().map(Self::as_typed).collect::<Vec<_>>().join(", ")),
            Self::Map(pairs) => format!("{{{}}}", pairs.iter().map(pair).collect::<Vec<_>>().join(", ")),
        }
    }

    /// The node as JSON. A number stays text unless JSON writes it the same way, so `1.10` and `007` survive.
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

/// `displayName`, `display_name` and `Display-Name` are one key.
pub(crate) fn same_key(a: &str, b: &str) -> bool {
    fn folded(key: &str) -> impl Iterator<Item = u8> {
        key.bytes().filter(|byte| !matches!(byte, b'-' | b'_')).map(|byte| byte.to_ascii_lowercase())
    }
    folded(a).eq(folded(b))
}
