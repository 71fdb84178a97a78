//! `read_skill_files`, which returns each file in a `<skill_file>` block.

use std::path::Path;

use jineng_action::Image;
use jineng_core::{Content, FileRead};
use jineng_text::{counted, escape, escape_attribute, neutralise};
use schemars::JsonSchema;
use serde::Deserialize;

use super::definition::{ModelTool, Source, ToolError, ToolOutput};
use crate::RunSession;

#[derive(Deserialize, JsonSchema)]
pub(super) struct ReadSkillFiles {
    /// The skill's name.
    skill: String,
    /// Relative to the skill. A folder lists its files.
    paths: Vec<String>,
    /// FIRST:LAST, such as "40:80".
    #[serde(default)]
    lines: String,
}

impl ModelTool for ReadSkillFiles {
    const NAME: &'static str = "read_skill_files";

    fn description(_: &RunSession) -> String {
        "After search_skills and load_skill, reads files bundled with the skill. Read only those that its \
         instructions send you to."
            .into()
    }

    fn call(self, session: &RunSession) -> Result<ToolOutput, ToolError> {
        let reads = session.read(&self.skill, &self.paths, self.lines.parse()?, None)?;
        let mut images = Vec::new();
        let text = reads.iter().map(|read| present(read, &mut images)).collect::<Vec<_>>().join("\n");
        if reads.iter().all(|read| read.error.is_some()) {
            Err(ToolError(text))
        } else {
            let files = reads.iter().filter(|read| read.error.is_none() && Path::new(&read.path).extension().is_some());
            let in_shell = files.map(|read| format!("/skill/{}", read.path.trim_start_matches("./")));
            let sources = in_shell.filter_map(|path| Source::in_shell(session, &self.skill, &path)).collect();
            Ok(ToolOutput { text, images, sources })
        }
    }
}

/// Returns the block for one file. An image is added to `images` instead.
fn present(read: &FileRead, images: &mut Vec<Image>) -> String {
    let content = match (&read.content, &read.error) {
        (Some(Content::Text(text)), _) => neutralise(text.trim_end_matches('\n'), &["skill_file"]).into_owned(),
        (Some(Content::Bytes(bytes)), _) => match Image::from_bytes(bytes) {
            Some(image) if images.len() < Image::MAX_PER_RESULT => {
                images.push(image);
                format!("[Attached as image {}.]", images.len())
            }
            Some(_) => format!("[An image, not shown: at most {} can be read at once.]", Image::MAX_PER_RESULT),
            None => format!("[A binary file of {}, not shown.]", counted(bytes.len(), "byte")),
        },
        (_, error) => format!("[Error: {}]", escape(&error.as_ref().map(ToString::to_string).unwrap_or_default())),
    };
    let note = read.note.as_ref().map(|note| format!("\n[{}]", escape(note))).unwrap_or_default();
    format!("<skill_file path=\"{}\">\n{content}{note}\n</skill_file>", escape_attribute(&read.path))
}
