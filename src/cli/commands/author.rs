use std::path::PathBuf;

use jineng_runtime::{Template, Written};
use jineng_text::{counted, one_line};
use serde_json::json;

use super::check::Target;
use super::{Global, Outcome, answer};
use crate::cli::output;

/// Write a skill to start from, with a test and trigger evals
#[derive(clap::Args)]
pub struct New {
    /// Its name, and its folder's
    name: String,
    /// What it starts as
    #[arg(long, default_value = "plain")]
    kind: Kind,
    /// Where to put its folder
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Instructions only
    Plain,
    /// Fixed steps in a SKILL.rhai
    Rhai,
    /// Documents to explore in the shell
    Knowledge,
}

/// Rewrite skills for another client. Keys that it lacks move to meta.yaml, so nothing is lost
#[derive(clap::Args)]
pub struct Convert {
    /// A skill's folder or name, a folder with skills below it, or an archive
    path: PathBuf,
    /// Whose dialect to write
    #[arg(long)]
    target: Target,
    /// Each skill is written to its own folder in here
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

/// Make a reproducible ZIP of skills, without junk or credential files
#[derive(clap::Args)]
pub struct Pack {
    /// A skill's folder or name, or a folder with skills below it
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The .zip or .skill file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl New {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let template = match self.kind {
            Kind::Plain => Template::Plain,
            Kind::Rhai => Template::Rhai,
            Kind::Knowledge => Template::Knowledge,
        };
        let folder = jineng_runtime::scaffold(&self.name, template, &self.output)?;
        let shown = output::relative(&folder);
        match global.json {
            true => output::json(&json!({"path": folder.to_string_lossy()}))?,
            false => output::raw(format!(
                "Wrote {shown}. Edit its SKILL.md, then:\n  jineng check {shown}\n  jineng test {shown}\n  jineng add {shown}\n"
            ))?,
        }
        answer(true)
    }
}

impl Convert {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let written = jineng_runtime::convert(&global.locate(&self.path)?, self.target.into(), &self.output)?;
        match global.json {
            true => output::json(&json!({"skills": written}))?,
            false => output::raw(
                written
                    .iter()
                    .map(|skill| describe(skill, &format!("Wrote {}", output::relative(&skill.path))))
                    .collect::<String>(),
            )?,
        }
        answer(true)
    }
}

impl Pack {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let packed = jineng_runtime::pack(&global.locate(&self.folder)?, &self.output)?;
        if global.json {
            output::json(&packed)?;
        } else {
            let lines = packed
                .diagnostics
                .iter()
                .map(output::diagnostic)
                .chain(packed.skills.iter().map(|skill| describe(skill, &skill.name)));
            output::styled(&format!(
                "{}Wrote {}: {} bytes, {}\n",
                lines.collect::<String>(),
                self.output.display(),
                packed.bytes,
                packed.digest
            ))?;
        }
        answer(true)
    }
}

fn describe(skill: &Written, lead: &str) -> String {
    let left_out = if skill.left_out.is_empty() {
        String::new()
    } else {
        format!("; left out as credentials: {}", one_line(&skill.left_out.join(", ")))
    };
    format!("{lead}: {}{left_out}\n", counted(skill.files, "file"))
}
