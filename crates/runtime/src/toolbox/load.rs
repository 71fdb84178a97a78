//! `load_skill`, whose description carries as much of the catalog as fits.

use jineng_library::catalog::Format;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Failure, MAX_DESCRIPTION, Tool};
use crate::Session;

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

impl Tool for LoadSkill {
    const NAME: &'static str = "load_skill";
    const COMES_FIRST: bool = true;

    fn description(session: &Session) -> String {
        let format = Format::Compact(MAX_DESCRIPTION - INTRODUCTION.len());
        let catalog = session.catalog_as(format, None, "Find them with search_skills.");
        format!("{INTRODUCTION}{}", catalog.text).trim_end().to_owned()
    }

    fn call(self, session: &Session) -> Result<String, Failure> {
        Ok(session.load_and_count(&self.skill, &self.arguments, None)?.content)
    }
}
