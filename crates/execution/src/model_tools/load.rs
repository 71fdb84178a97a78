//! `load_skill`, whose description carries as much of the catalog as fits.

use jineng_library::catalog::CatalogFormat;
use schemars::JsonSchema;
use serde::Deserialize;

use super::definition::{ModelTool, ToolError, ToolOutput};
use crate::RunSession;

/// Claude Code cuts a description at 2,048 characters.
const MAX_DESCRIPTION: usize = 1_990;
const INTRODUCTION: &str = "Use search_skills first unless a skill below clearly fits the task. Loads one skill's \
    instructions and lists its files; then follow the instructions.\n";

#[derive(Deserialize, JsonSchema)]
pub(super) struct LoadSkill {
    /// The skill's name.
    skill: String,
    /// What the skill should work on, as one text.
    #[serde(default)]
    arguments: String,
}

impl ModelTool for LoadSkill {
    const NAME: &'static str = "load_skill";
    const ALWAYS_SHOW: bool = true;

    fn description(session: &RunSession) -> String {
        let format = CatalogFormat::Compact(MAX_DESCRIPTION - INTRODUCTION.len());
        let catalog = session.catalog_as(format, None, "Find them with search_skills.");
        format!("{INTRODUCTION}{}", catalog.text).trim_end().to_owned()
    }

    fn call(self, session: &RunSession) -> Result<ToolOutput, ToolError> {
        Ok(session.load_and_count(&self.skill, &self.arguments, None)?.content.into())
    }
}
