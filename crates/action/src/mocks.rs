//! Mock results that replace real tool calls.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::tool_name::canonical_name;

/// The mock results of a run. A mocked call still has to pass the gate.
#[derive(Debug, Clone, Default)]
pub struct Mocks {
    /// Results that each answer one call. The first one that matches the call is used.
    pub replies: Vec<MockReply>,
    /// Results by tool name, for any call that none of `replies` matches.
    pub results: Map<String, Value>,
}

/// The mock result of one call.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct MockReply {
    /// The name of the tool.
    pub tool: String,
    /// Arguments that the call must have. It may have others too.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub arguments: Value,
    /// The result to return. `{"error": "..."}` makes the call fail.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub result: Value,
}

impl MockReply {
    /// Returns whether this reply matches a call of `tool` with `arguments`.
    pub fn fits(&self, tool: &str, arguments: &Value) -> bool {
        is_same_tool(&self.tool, tool) && (self.arguments.is_null() || contains(arguments, &self.arguments))
    }
}

impl Mocks {
    /// Returns whether no tool is mocked.
    pub fn is_empty(&self) -> bool {
        self.replies.is_empty() && self.results.is_empty()
    }

    /// Returns a name in `results` that is spelt like this tool's, if the tool has no mock.
    pub fn misspelling_of(&self, tool: &str) -> Option<&str> {
        let written = self.results.keys().map(String::as_str).filter(|_| !self.covers(tool));
        jineng_text::nearest(tool, written).first().copied()
    }

    pub(crate) fn covers(&self, tool: &str) -> bool {
        self.results.keys().chain(self.replies.iter().map(|reply| &reply.tool)).any(|name| is_same_tool(name, tool))
    }

    /// Returns the mock result for a call, if there is one. A matching reply is used up.
    pub(crate) fn take_result(&mut self, tool: &str, arguments: &Value) -> Option<Value> {
        match self.replies.iter().position(|reply| reply.fits(tool, arguments)) {
            Some(index) => Some(self.replies.remove(index).result),
            None => self.results.iter().find(|(name, _)| is_same_tool(name, tool)).map(|(_, result)| result.clone()),
        }
    }
}

fn is_same_tool(written: &str, tool: &str) -> bool {
    canonical_name(written) == tool || tool.split_once('/').is_some_and(|(_, bare)| bare == written)
}

/// Returns whether `actual` equals `expected`, ignoring keys that `expected` does not have. 5 equals 5.0.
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
