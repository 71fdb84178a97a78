//! Results that stand in for tools.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::canonical_name;

/// What answers in place of tools. The gate still applies.
#[derive(Debug, Clone, Default)]
pub struct Mocks {
    /// Each answers one call, and the first that fits is used.
    pub replies: Vec<Reply>,
    /// By tool, for any call that no reply fits.
    pub results: Map<String, Value>,
}

/// The result of one call.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    /// The tool.
    pub tool: String,
    /// The call must have at least these.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub arguments: Value,
    /// What it returns. `{"error": "..."}` is a failure.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub result: Value,
}

impl Reply {
    /// Whether this is about that call.
    pub fn fits(&self, tool: &str, arguments: &Value) -> bool {
        is_same_tool(&self.tool, tool) && (self.arguments.is_null() || contains(arguments, &self.arguments))
    }
}

impl Mocks {
    /// Whether every tool is real.
    pub fn is_empty(&self) -> bool {
        self.replies.is_empty() && self.results.is_empty()
    }

    pub(crate) fn has(&self, tool: &str) -> bool {
        self.results.keys().chain(self.replies.iter().map(|reply| &reply.tool)).any(|name| is_same_tool(name, tool))
    }

    pub(crate) fn answer(&mut self, tool: &str, arguments: &Value) -> Option<Value> {
        match self.replies.iter().position(|reply| reply.fits(tool, arguments)) {
            Some(at) => Some(self.replies.remove(at).result),
            None => self.results.iter().find(|(name, _)| is_same_tool(name, tool)).map(|(_, result)| result.clone()),
        }
    }
}

fn is_same_tool(written: &str, tool: &str) -> bool {
    canonical_name(written) == tool || tool.split_once('/').is_some_and(|(_, bare)| bare == written)
}

/// Whether `actual` equals `expected`, leaving aside keys that `expected` does not mention. 5 equals 5.0.
pub fn contains(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(_), Value::Object(expected)) => {
            expected.iter().all(|(key, value)| contains(&actual[key], value))
        }
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| contains(a, b))
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        _ => actual == expected,
    }
}
