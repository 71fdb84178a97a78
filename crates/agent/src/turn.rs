//! What a turn reports while it runs, and when it ends. A turn is the work on one request from the user.

use std::collections::BTreeMap;
use std::time::Duration;

use jineng_api::{Source, ToolOutput};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::message::ToolCall;

/// Something that happens on the way to an answer.
#[derive(Debug, Clone, Copy)]
pub enum TurnEvent<'a> {
    /// The skill with this name was loaded for the request.
    Skill(&'a str),
    /// The model has written more text.
    Text(&'a str),
    /// The tool with this name is about to be called, with these arguments.
    Call(&'a str, &'a Value),
    /// That call has failed, with this message.
    Failed(&'a str),
    /// The request to the model will be sent again. The text since the last call no longer counts.
    Retry {
        /// What went wrong.
        cause: &'a str,
        /// How long to wait before the retry.
        pause: Duration,
    },
}

/// An answer, and what it took to get it.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Turn {
    /// The model's last text.
    pub answer: String,
    /// Whether the answer was cut at the model's own limit on output.
    pub truncated: bool,
    /// The tool calls, in order.
    pub calls: Vec<CallMade>,
    /// The skills' files and documents that the model read.
    pub sources: Vec<Source>,
    /// The tokens of all the turn's requests together.
    pub tokens: TokenUsage,
    /// The error of each action whose last attempt failed. An action is a skill with one of its tools or scripts.
    #[serde(skip)]
    failures: BTreeMap<String, String>,
}

/// A tool call that the model made.
#[derive(Debug, Clone, Serialize)]
pub struct CallMade {
    /// The tool's name.
    pub tool: String,
    /// The arguments, as the model gave them.
    pub arguments: Value,
    /// Whether the call succeeded.
    pub ok: bool,
}

/// Tokens, as the server counts them. A number that it does not report is 0.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct TokenUsage {
    /// The tokens that were sent to the model.
    pub input: u64,
    /// How many of those were read from the server's cache.
    pub cached: u64,
    /// The tokens that the model wrote.
    pub output: u64,
}

impl Turn {
    /// Returns the error of an action that failed, and that the model did not then repeat with success.
    pub fn unresolved_failure(&self) -> Option<&str> {
        self.failures.values().next().map(String::as_str)
    }

    /// Records a call. `is_action` says whether the tool can change anything.
    pub(crate) fn record(&mut self, call: &ToolCall, result: &Result<ToolOutput, String>, is_action: bool) {
        self.calls.push(CallMade { tool: call.name.clone(), arguments: call.arguments.clone(), ok: result.is_ok() });
        for source in result.iter().flat_map(|output| &output.sources) {
            if !self.sources.contains(source) {
                self.sources.push(source.clone());
            }
        }
        if is_action {
            let action = ["skill", "tool", "script"].map(|key| call.arguments[key].to_string()).concat();
            match result {
                Err(cause) => self.failures.insert(action, cause.clone()),
                Ok(_) => self.failures.remove(&action),
            };
        }
    }
}

impl std::ops::AddAssign for TokenUsage {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.cached += other.cached;
        self.output += other.output;
    }
}
