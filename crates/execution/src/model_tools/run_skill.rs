//! `run_skill`, which runs a skill's SKILL.rhai.

use jineng_action::Task;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::definition::{ModelTool, ToolError, ToolOutput};
use super::report::{report, require_loaded, text};
use crate::script_result::describe_kept_files;
use crate::{ActOptions, RunSession};

#[derive(Deserialize, JsonSchema)]
pub(super) struct RunSkill {
    /// The skill's name.
    skill: String,
    /// The arguments that its skill_parameters describe.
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

    fn call(self, session: &RunSession) -> Result<ToolOutput, ToolError> {
        require_loaded(session, &self.skill)?;
        let outcome = session.act(&self.skill, Task::Script(self.args), ActOptions::default())?;
        let logs = outcome.logs.iter().filter(|log| log.level == "warn" || !outcome.ok || outcome.output.is_null());
        let mut log_text: String = logs.map(|log| format!("[{}] {}\n", log.level, log.message)).collect();
        if let Some((other, cause)) =
            outcome.fallback.as_ref().and_then(|fallback| Some((fallback.skill.as_ref()?, &fallback.cause)))
        {
            log_text += &format!("[`{other}` ran instead, because {}]", cause.message);
        }
        report(
            session,
            &outcome,
            &text(&outcome.output),
            &log_text,
            &describe_kept_files(&outcome, "read_skill_files can read"),
        )
    }
}
