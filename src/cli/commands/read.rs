use std::io::IsTerminal;

use jineng_runtime::{Content, Lines};
use serde_json::json;

use super::{Global, Outcome, answer};
use crate::cli::{Role, output};

/// Print files bundled with a skill. A folder lists its files
#[derive(clap::Args)]
pub struct Read {
    /// The skill
    name: String,
    /// Relative to the skill
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
    /// Only these lines, counted from 1: `10:40`, `41:` or `:20`
    #[arg(long, value_name = "A:B")]
    lines: Option<Lines>,
    /// The most tokens for all the files together [default: no limit; 10000 for a model]
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
    /// Whose view to take
    #[arg(long = "as", value_name = "WHO", default_value = "user")]
    role: Role,
}

impl Read {
    pub(super) fn run(self, global: &Global) -> Outcome {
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
        answer(reads.iter().all(|read| read.error.is_none()))
    }
}
