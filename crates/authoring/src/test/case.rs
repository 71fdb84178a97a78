//! One test of a skill. The format is that of blockcell, another agent runtime, extended with mocked results and stricter expectations.

use jineng_action::{Call, CallStatus, MockReply, Mocks, Outcome, REDACTED, canonical_name, contains};
use jineng_text::clip;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// A test, as it is written in a JSON file.
#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct TestCase {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(super) name: String,
    #[serde(skip_serializing)]
    description: Value,
    /// Either the user's words, which the script sees as `user_input`, or an object of arguments.
    #[serde(skip_serializing_if = "Value::is_null")]
    input: Value,
    /// The arguments of the script.
    #[serde(alias = "args", alias = "params")]
    context: Map<String, Value>,
    /// Instead of running the script, render the instructions with these arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) load: Option<String>,
    /// Instead of running the script, run this command in the knowledge shell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) shell: Option<String>,
    /// What `timestamp()` returns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) now: Option<i64>,
    /// One result for each tool, which answers every call of it.
    #[serde(skip_serializing_if = "Map::is_empty")]
    mocks: Map<String, Value>,
    /// Results that each answer one call, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    replies: Vec<MockReply>,
    #[serde(skip_serializing_if = "Value::is_null")]
    expected_output: Value,
    /// Tools that must be called at least once, in any order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    expected_tools: Vec<String>,
    /// Exactly the calls that must be made, in order.
    #[serde(skip_serializing_if = "Option::is_none")]
    expected_calls: Option<Vec<ExpectedCall>>,
    /// The failure's code, or part of its message.
    #[serde(skip_serializing_if = "Option::is_none")]
    expected_error: Option<String>,
}

#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(untagged, expecting = "a tool's name, or {tool, arguments}")]
enum ExpectedCall {
    Name(String),
    Call(MockReply),
}

impl TestCase {
    /// Returns a test that repeats a run. The run's calls must have kept their results. `started` is in Unix seconds.
    pub fn recorded(arguments: Map<String, Value>, started: i64, outcome: &Outcome) -> Self {
        let calls = || outcome.calls.iter().filter(|call| call.status != CallStatus::Denied);
        let reply = |call: &Call, result: Value| MockReply {
            tool: call.tool.clone(),
            arguments: without_redacted(&call.arguments),
            result,
        };
        let answered = calls().filter(|call| call.tool != "secret");
        let mut arguments = Value::Object(arguments);
        jineng_action::redact_by_name(&mut arguments);
        Self {
            context: serde_json::from_value(arguments).unwrap_or_default(),
            now: Some(started),
            // The replies are used in order, whatever the arguments are. `expected_calls` checks the arguments.
            replies: answered
                .map(|call| MockReply {
                    arguments: Value::Null,
                    ..reply(call, call.result.clone().unwrap_or_default())
                })
                .collect(),
            expected_output: without_redacted(&outcome.output),
            expected_calls: Some(calls().map(|call| ExpectedCall::Call(reply(call, Value::Null))).collect()),
            expected_error: outcome.error.as_ref().map(|fault| fault.code.into()),
            ..Self::default()
        }
    }

    pub(super) fn arguments(&self) -> Map<String, Value> {
        let given = match &self.input {
            Value::Null => Map::new(),
            Value::Object(arguments) => arguments.clone(),
            words => Map::from_iter([("user_input".into(), words.clone())]),
        };
        given.into_iter().chain(self.context.clone()).collect()
    }

    pub(super) fn mocks(&self) -> Mocks {
        Mocks { replies: self.replies.clone(), results: self.mocks.clone() }
    }

    /// Returns each way in which the outcome differs from what the test expects.
    pub(super) fn judge(&self, outcome: &Outcome) -> Vec<String> {
        let show = |value: &Value| clip(&value.to_string(), 400).into_owned();
        let mut differences = Vec::new();
        match (&self.expected_error, &outcome.error) {
            (Some(wanted), Some(fault)) if fault.code == wanted || fault.message.contains(wanted) => {}
            (Some(wanted), None) => differences.push(format!("it should fail with `{wanted}`, and succeeded")),
            (_, Some(fault)) => {
                let line = fault.line.map(|line| format!(" at line {line}")).unwrap_or_default();
                return vec![format!("it failed{line} with `{}`: {fault}", fault.code)];
            }
            (None, None) => {}
        }
        let is_as_expected = match (&self.expected_output, &outcome.output) {
            (Value::Null, _) => true,
            (Value::String(part), Value::String(text)) => text.contains(part),
            (Value::String(part), other) => other.to_string().contains(part),
            (expected, actual) => contains(actual, expected),
        };
        if !is_as_expected {
            differences.push(format!(
                "the output should have {}, and is {}",
                show(&self.expected_output),
                show(&outcome.output)
            ));
        }
        let uncalled = self
            .expected_tools
            .iter()
            .filter(|name| !outcome.calls.iter().any(|call| ExpectedCall::Name((*name).clone()).fits(call)));
        differences.extend(uncalled.map(|name| format!("`{}` should be called, and was not", canonical_name(name))));
        if let Some(expected) = &self.expected_calls {
            let matching =
                expected.iter().zip(&outcome.calls).take_while(|(expected, call)| expected.fits(call)).count();
            if matching < expected.len().max(outcome.calls.len()) {
                let wanted =
                    expected.get(matching).map_or("not be made".into(), |call| format!("be {}", show(&json!(call))));
                let made = outcome
                    .calls
                    .get(matching)
                    .map(|call| format!("is `{}` with {}", call.tool, show(&call.arguments)));
                differences.push(format!(
                    "call {} should {wanted}, and {}",
                    matching + 1,
                    made.as_deref().unwrap_or("was not made")
                ));
            }
        }
        differences
    }
}

impl ExpectedCall {
    fn fits(&self, call: &Call) -> bool {
        match self {
            Self::Name(tool) => MockReply { tool: tool.clone(), arguments: Value::Null, result: Value::Null }
                .fits(&call.tool, &call.arguments),
            Self::Call(reply) => reply.fits(&call.tool, &call.arguments),
        }
    }
}

/// Returns the value without its redacted parts, since a test cannot expect those.
fn without_redacted(value: &Value) -> Value {
    let is_clean = |value: &Value| !value.to_string().contains(REDACTED);
    match value {
        _ if is_clean(value) => value.clone(),
        Value::Object(fields) => {
            let kept =
                fields.iter().filter(|(key, field)| !key.contains(REDACTED) && (field.is_object() || is_clean(field)));
            kept.map(|(key, field)| (key.clone(), without_redacted(field))).collect::<Map<_, _>>().into()
        }
        _ => Value::Null,
    }
}
