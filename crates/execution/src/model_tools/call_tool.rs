//! `call_tool`, which calls one of a skill's tools.

use jineng_action::Task;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::definition::{ModelTool, ToolError, ToolOutput};
use super::report::{report, require_loaded, text};
use crate::{ActOptions, RunSession};

#[derive(Deserialize, JsonSchema)]
pub(super) struct CallTool {
    /// The skill's name.
    skill: String,
    /// A tool that its skill_tools list.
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

    fn call(self, session: &RunSession) -> Result<ToolOutput, ToolError> {
        require_loaded(session, &self.skill)?;
        let outcome = session.act(&self.skill, Task::Tool(self.tool, self.arguments.into()), ActOptions::default())?;
        report(session, &outcome, &text(&outcome.output), "", &[])
    }
}
