//! `run_skill`, `run_script` and `call_tool`. None of them takes a permission as an argument, so a model can never
//! get more than the user has granted.

use jineng_action::{Outcome, Task};
use jineng_text::{clip, tokens};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::definition::{ModelTool, ToolError};
use crate::{ActOptions, RunSession};

/// How many characters are shown from the end of a program's standard error, or of a script's log.
const MAX_LOG: usize = 3_000;

#[derive(Deserialize, JsonSchema)]
pub(super) struct RunSkill {
    /// The skill's name.
    skill: String,
    /// As its skill_parameters say.
    #[serde(default, alias = "arguments")]
    args: Map<String, Value>,
}

impl ModelTool for RunSkill {
    const NAME: &'static str = "run_skill";
    const READ_ONLY: bool = false;

    fn description(_: &RunSession) -> String {
        "After search_skills and load_skill, runs the skill's fixed steps (its SKILL.rhai) and gives their result."
            .into()
    }

    fn call(self, session: &RunSession) -> Result<String, ToolError> {
        require_loaded(session, &self.skill)?;
        let outcome = session.act(&self.skill, Task::Script(self.args), ActOptions::default())?;
        let logs = outcome.logs.iter().filter(|log| log.level == "warn" || !outcome.ok || outcome.output.is_null());
        let mut log_text: String = logs.map(|log| format!("[{}] {}\n", log.level, log.message)).collect();
        if let Some((other, cause)) =
            outcome.fallback.as_ref().and_then(|fallback| Some((fallback.skill.as_ref()?, &fallback.cause)))
        {
            log_text += &format!("[`{other}` ran instead, because {}]", cause.message);
        }
        report(session, &outcome, &text(&outcome.output), &log_text)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct RunScript {
    /// The skill's name.
    skill: String,
    /// Its path in the skill, such as scripts/fill.py.
    script: String,
    /// One item for each word.
    #[serde(default, alias = "arguments", deserialize_with = "words")]
    args: Vec<String>,
    /// Give it no network, whatever was granted.
    #[serde(default)]
    offline: bool,
}

impl ModelTool for RunScript {
    const NAME: &'static str = "run_script";
    const READ_ONLY: bool = false;

    fn description(_: &RunSession) -> String {
        "After search_skills and load_skill, runs a Python, shell or Node script of the skill in a sandbox, and gives its \
         output. It sees the user's files and the network only if they granted that."
            .into()
    }

    fn call(self, session: &RunSession) -> Result<String, ToolError> {
        require_loaded(session, &self.skill)?;
        let options = ActOptions { offline: self.offline, ..ActOptions::default() };
        let outcome = session.exec(&self.skill, &self.script, &self.args, options)?;
        report(session, &outcome, &text(&outcome.output["stdout"]), &text(&outcome.output["stderr"]))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct CallTool {
    /// The skill's name.
    skill: String,
    /// A name from its skill_tools.
    tool: String,
    #[serde(default, alias = "args")]
    arguments: Map<String, Value>,
}

impl ModelTool for CallTool {
    const NAME: &'static str = "call_tool";
    const READ_ONLY: bool = false;

    fn description(_: &RunSession) -> String {
        "After search_skills and load_skill, calls one of the tools that the skill uses, in that skill's name.".into()
    }

    fn call(self, session: &RunSession) -> Result<String, ToolError> {
        require_loaded(session, &self.skill)?;
        let outcome = session.act(&self.skill, Task::Tool(self.tool, self.arguments.into()), ActOptions::default())?;
        report(session, &outcome, &text(&outcome.output), "")
    }
}

/// Fails if the session requires a model to read a skill's instructions before it acts, and the model has not.
fn require_loaded(session: &RunSession, skill: &str) -> Result<(), ToolError> {
    if !session.policy.requires_load || session.has_loaded(skill) {
        return Ok(());
    }
    Err(ToolError(format!("`{}` is not loaded; call load_skill and read its instructions first", clip(skill, 100))))
}

/// Returns the output within the budget, then the end of the log, and last the failure, which says what to try.
fn report(session: &RunSession, outcome: &Outcome, output: &str, log_text: &str) -> Result<String, ToolError> {
    let budget = session.executor.library().config().budget.run;
    // The first cut falls at the end of a line. The second adds the start of the next, which may be the only line.
    let lines = tokens::head(output, budget);
    let partial_line = tokens::head(&output[lines.len()..], budget.saturating_sub(tokens::at_most(lines, budget)));
    let shown = &output[..lines.len() + partial_line.len()];
    let cut = match output[shown.len()..].chars().count() {
        0 => String::new(),
        left => format!(
            "[Cut to the token budget: {left} more characters. For the rest, ask for less at once, unless that would repeat a change.]"
        ),
    };
    let start = log_text.char_indices().rev().nth(MAX_LOG).map(|(at, _)| at);
    let log_text = start.map_or(log_text.into(), |start| format!("…{}", &log_text[start..]));
    let failure = outcome.error.as_ref().map(|fault| {
        let line = fault.line.map(|line| format!(" at line {line}")).unwrap_or_default();
        format!("[{}{line}] {}", fault.code, clip(&fault.to_string(), 2 * MAX_LOG))
    });
    let parts = [shown, &cut, &log_text, failure.as_deref().unwrap_or_default()].map(str::trim_end);
    match parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n") {
        text if !outcome.ok => Err(ToolError(text)),
        text if text.is_empty() => Ok("[done, with no output]".into()),
        text => Ok(text),
    }
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Reads command-line arguments. Some models send numbers among them, or send all of them as one string.
fn words<'de, D: Deserializer<'de>>(given: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(given)? {
        Value::Array(items) => Some(items.iter().map(text).collect()),
        Value::String(line) => shlex::split(&line),
        _ => None,
    }
    .ok_or_else(|| serde::de::Error::custom("`args` must be an array of words"))
}
