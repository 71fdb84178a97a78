//! `run_script`, which runs a bundled script, or code that the model wrote, in the skill's sandbox.

use std::time::Duration;

use jineng_tools::CodeLanguage;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use super::definition::{ModelTool, ToolError, ToolOutput};
use super::report::{report, require_loaded, text};
use crate::script_result::describe_script_result;
use crate::{ActOptions, RunSession};

#[derive(Deserialize, JsonSchema)]
pub(super) struct RunScript {
    /// The skill's name.
    skill: String,
    /// Its path in the skill, such as scripts/fill.py.
    #[serde(default)]
    script: String,
    /// Your own code, instead of a script.
    #[serde(default)]
    code: String,
    language: Option<CodeLanguage>,
    /// Command-line arguments, one per item.
    #[serde(default, alias = "arguments", deserialize_with = "words")]
    args: Vec<String>,
    /// Give it no network, whatever was granted.
    #[serde(default)]
    offline: bool,
    /// If false, it runs in an empty folder.
    workspace: Option<bool>,
    /// In seconds.
    timeout: Option<u32>,
}

impl ModelTool for RunScript {
    const NAME: &'static str = "run_script";
    const READ_ONLY: bool = false;

    fn description(_: &RunSession) -> String {
        "After search_skills and load_skill, runs a Python, shell or Node script of the skill, or code that you write, in a \
         sandbox with the skill's packages. Gives its output and the files it wrote. It sees the user's files and the \
         network only if they granted that."
            .into()
    }

    fn call(self, session: &RunSession) -> Result<ToolOutput, ToolError> {
        require_loaded(session, &self.skill)?;
        let mut arguments = match (self.script.is_empty(), self.code.is_empty()) {
            (false, true) => json!({"script": self.script}),
            (true, false) => json!({"code": self.code, "language": self.language.unwrap_or(CodeLanguage::Python)}),
            _ => return Err(ToolError::new("give either `script` or `code`")),
        };
        arguments["args"] = json!(self.args);
        let limits = session.executor.library().config().run;
        // Some models fill every optional number with 0.
        let seconds = self
            .timeout
            .filter(|seconds| *seconds > 0)
            .map(|seconds| seconds.min(limits.max_timeout.max(limits.timeout).get()));
        let options = ActOptions {
            offline: self.offline,
            without_workspace: self.workspace == Some(false),
            timeout: seconds.map(|seconds| Duration::from_secs(seconds.into())),
            ..ActOptions::default()
        };
        let outcome = session.exec_program(&self.skill, arguments, options)?;
        let remarks = describe_script_result(&outcome.output, "read_skill_files and later scripts can read");
        report(session, &outcome, &text(&outcome.output["stdout"]), &text(&outcome.output["stderr"]), &remarks)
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
