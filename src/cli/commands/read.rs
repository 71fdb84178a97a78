use std::io::IsTerminal;

use jineng_core::{Content, Lines};
use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::{Global, Role};
use crate::cli::output;

/// Print a skill's files, or list one of its folders
#[derive(clap::Args)]
pub struct ReadCommand {
    /// The skill
    name: String,
    /// The files or folders, relative to the skill
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
    /// Only these lines, counted from 1: `10:40`, `41:` or `:20`
    #[arg(long, value_name = "A:B")]
    lines: Option<Lines>,
    /// The most tokens for all the files together [default: no limit; 10000 for a model]
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
    /// See the skills as a user or as a model does
    #[arg(long = "as", value_name = "WHO", default_value = "user")]
    role: Role,
}

impl ReadCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let session = global.session(self.role)?;
        let reads = session.read(&self.name, &self.paths, self.lines.unwrap_or(Lines::ALL), self.budget)?;
        if global.json {
            output::json(&json!({"files": reads}))?;
        }
        for (index, read) in reads.iter().enumerate().filter(|_| !global.json) {
            if reads.len() > 1 && read.error.is_none() {
                output::raw(format!("{}==> {} <==\n", if index > 0 { "\n" } else { "" }, read.path))?;
            }
            match &read.content {
                Some(Content::Text(text)) => output::raw(text)?,
                Some(Content::Bytes(bytes)) if !std::io::stdout().is_terminal() => output::raw(bytes)?,
                Some(_) => output::aside(&format!("`{}` is binary; redirect the output to save it", read.path)),
                None => read.error.iter().for_each(output::error),
            }
            read.note.iter().for_each(|note| output::aside(&format!("[{note}]")));
        }
        exit_with(reads.iter().all(|read| read.error.is_none()))
    }
}
