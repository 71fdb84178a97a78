//! `shell`, which runs one command line over a skill's documents.

use jineng_core::ShellOptions;
use schemars::JsonSchema;
use serde::Deserialize;

use super::definition::{ModelTool, Source, ToolError, ToolOutput};
use crate::RunSession;

#[derive(Deserialize, JsonSchema)]
pub(super) struct RunShell {
    /// The skill's name.
    skill: String,
    /// A bash command line.
    command: String,
}

impl ModelTool for RunShell {
    const NAME: &'static str = "shell";
    const IS_SLOW: bool = true;

    fn description(_: &RunSession) -> String {
        "After search_skills and load_skill, explores a skill's documents in a read-only bash. Each call starts in \
         /knowledge (the skill is at /skill). Has pipes, loops, ls, tree, find, cat, head, grep, rg, sed, awk, jq, \
         sort, bc. Office, HTML and PDF files read as text. Output is capped, so prefer these to cat:\n\
         - grep: a table row comes with its heading and header\n\
         - search WORDS [DIR/]: the best sections, with page or clause\n\
         - outline FILE, then section FILE HEADING...\n\
         - sql: lists all tables. sql \"select file, [10 years] from t where age=58 and heading='Men'\" \
         queries them all (SQLite; 11,964 is a number)\n\
         - inventory: what could not be read"
            .into()
    }

    fn call(self, session: &RunSession) -> Result<ToolOutput, ToolError> {
        let answer = session.shell(&self.skill, ShellOptions::default())?.answer(&self.command)?;
        let code = if answer.exit_code == 0 { String::new() } else { format!("[exit {}]", answer.exit_code) };
        let parts = [&answer.stdout, &answer.stderr, &code].map(|part| part.trim_end_matches('\n'));
        let text = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
        match answer.exit_code {
            0 if text.is_empty() => Ok(String::from("[no output]").into()),
            // Exit code 1 with no message is an answer and not a failure: grep found nothing, or a test was false.
            code if code == 0 || code == 1 && answer.stderr.is_empty() => {
                let sources = answer.sources.iter().filter_map(|path| Source::in_shell(session, &self.skill, path));
                Ok(ToolOutput { sources: sources.collect(), ..text.into() })
            }
            _ => Err(ToolError(text)),
        }
    }
}
