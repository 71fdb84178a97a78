//! `run_skill`, `run_script` and `call_tool`. A model can ask for none of them more than the user has granted.

use jineng_action::{Outcome, Task};
use jineng_text::{clip, tokens};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use super::{Failure, Tool};
use crate::{RunOptions, Session};

/// In characters: the end of a program's standard error, or of a script's log.
const MAX_ASIDE: usize = 3_000;

#[derive(Deserialize, JsonSchema)]
pub(super) struct RunSkill {
    /// The skill's name.
    skill: String,
    /// As its skill_parameters say.
    #[serde(default, alias = "arguments")]
    args: Map<String, Value>,
}

impl Tool for RunSkill {
    const NAME: &'static str = "run_skill";
    const READ_ONLY: bool = false;

    fn description(_: &Session) -> String {
        "After search_skills and load_skill, runs the skill's fixed steps (its SKILL.rhai) and gives their result."
            .into()
    }

    fn call(self, session: &Session) -> Result<String, Failure> {
        let outcome = session.act(&self.skill, Task::Script(self.args), RunOptions::default())?;
        let logs = outcome.logs.iter().filter(|log| log.level == "warn" || !outcome.ok || outcome.output.is_null());
        let mut aside: String = logs.map(|log| format!("[{}] {}\n", log.level, log.message)).collect();
        if let Some((other, cause)) =
            outcome.fallback.as_ref().and_then(|fallen| Some((fallen.skill.as_ref()?, &fallen.cause)))
        {
            aside += &format!("[`{other}` ran instead, because {}]", cause.message);
        }
        report(session, &outcome, &text(&outcome.output), &aside)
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

impl Tool for RunScript {
    const NAME: &'static str = "run_script";
    const READ_ONLY: bool = false;

    fn description(_: &Session) -> String {
        "After search_skills and load_skill, runs a Python, shell or Node script of the skill in a sandbox, and gives its \
         output. It sees the user's files and the network only if they granted that."
            .into()
    }

    fn call(self, session: &Session) -> Result<String, Failure> {
        let task = Task::Exec(json!({"script": self.script, "args": self.args, "offline": self.offline}));
        let outcome = session.act(&self.skill, task, RunOptions::default())?;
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

impl Tool for CallTool {
    const NAME: &'static str = "call_tool";
    const READ_ONLY: bool = false;

    fn description(_: &Session) -> String {
        "After search_skills and load_skill, calls one of the tools that the skill uses, in that skill's name.".into()
    }

    fn call(self, session: &Session) -> Result<String, Failure> {
        let outcome = session.act(&self.skill, Task::Tool(self.tool, self.arguments.into()), RunOptions::default())?;
        report(session, &outcome, &text(&outcome.output), "")
    }
}

/// The output within the budget, the end of `aside`, and last the failure, which says what to try.
fn report(session: &Session, outcome: &Outcome, output: &str, aside: &str) -> Result<String, Failure> {
    let budget = session.runtime.config().budget.run;
    // A cut at the end of a line would drop all of one long line.
    let lines = tokens::head(output, budget);
    let shown = &output[..lines.len()
        + tokens::head(&output[lines.len()..], budget.saturating_sub(tokens::at_most(lines, budget))).len()];
    let cut = match output[shown.len()..].chars().count() {
        0 => String::new(),
        left => format!(
            "[Cut to the token budget: {left} more characters. For the rest, ask for less at once, unless that would repeat a change.]"
        ),
    };
    let start = aside.char_indices().rev().nth(MAX_ASIDE).map(|(at, _)| at);
    let aside = start.map_or(aside.into(), |start| format!("…{}", &aside[start..]));
    let failure = outcome.error.as_ref().map(|fault| {
        let line = fault.line.map(|line| format!(" at line {line}")).unwrap_or_default();
        format!("[{}{line}] {}", fault.code, clip(&fault.to_string(), 2 * MAX_ASIDE))
    });
    let parts = [shown, &cut, &aside, failure.as_deref().unwrap_or_default()].map(str::trim_end);
    match parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n") {
        text if !outcome.ok => Err(Failure(text)),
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

/// Some models send numbers among the words, or all of them as one text.
fn words<'de, D: Deserializer<'de>>(given: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(given)? {
        Value::Array(items) => Some(items.iter().map(text).collect()),
        Value::String(line) => shlex::split(&line),
        _ => None,
    }
    .ok_or_else(|| serde::de::Error::custom("`args` must be an array of words"))
}
