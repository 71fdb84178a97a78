use std::path::PathBuf;

use jineng_authoring::{Template, WrittenSkill};
use jineng_text::{counted, one_line};
use serde_json::json;

use super::check::TargetFlag;
use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output;

/// Write a skill to start from, with a test and trigger evals
#[derive(clap::Args)]
pub struct NewCommand {
    /// The name of the skill, and of its folder
    name: String,
    /// The kind of skill to start from
    #[arg(long, default_value = "plain")]
    kind: TemplateFlag,
    /// Where to put its folder
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TemplateFlag {
    /// Instructions only
    Plain,
    /// Fixed steps in a SKILL.rhai
    Rhai,
    /// Documents to explore in the shell
    Knowledge,
}

/// Rewrite skills for another client
///
/// The keys that the client does not support are moved to meta.yaml, so nothing is lost.
#[derive(clap::Args)]
pub struct ConvertCommand {
    /// A skill's folder or name, a folder with skills below it, or an archive
    path: PathBuf,
    /// The client or standard to write for
    #[arg(long)]
    target: TargetFlag,
    /// Each skill is written to its own folder in here
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

/// Make a reproducible ZIP of skills
///
/// Files that hold credentials are left out, and so are caches and other files that tools generate.
#[derive(clap::Args)]
pub struct PackCommand {
    /// A skill's folder or name, or a folder with skills below it
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The .zip or .skill file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl NewCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let template = match self.kind {
            TemplateFlag::Plain => Template::Plain,
            TemplateFlag::Rhai => Template::Rhai,
            TemplateFlag::Knowledge => Template::Knowledge,
        };
        let folder = jineng_authoring::scaffold(&self.name, template, &self.output)?;
        let shown = output::relative(&folder);
        let install = match global.runtime_without_skills().is_ok_and(|runtime| runtime.library.searches(&folder)) {
            true => format!("It is in a folder that jineng searches, so `jineng load {}` finds it.", self.name),
            false => format!(
                "To use it, install a copy with `jineng add {shown}`. After an edit, `jineng update` renews the copy."
            ),
        };
        match global.json {
            true => output::json(&json!({"path": folder.to_string_lossy()}))?,
            false => output::raw(format!(
                "Wrote {shown}. Edit its SKILL.md, then:\n  jineng check {shown}\n  jineng test {shown}\n{install}\n"
            ))?,
        }
        exit_with(true)
    }
}

impl ConvertCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let written = jineng_authoring::convert(&global.locate(&self.path)?, self.target.into(), &self.output)?;
        match global.json {
            true => output::json(&json!({"skills": written}))?,
            false => output::raw(
                written
                    .iter()
                    .map(|skill| describe(skill, &format!("Wrote {}", output::relative(&skill.path))))
                    .collect::<String>(),
            )?,
        }
        exit_with(true)
    }
}

impl PackCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        // Packing needs no settings, so it also works where there are none or they are broken.
        let library = global.runtime_without_skills().ok().map(|runtime| runtime.library);
        let packed = jineng_authoring::pack(&global.locate(&self.folder)?, &self.output, library.as_ref())?;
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
        exit_with(true)
    }
}

fn describe(skill: &WrittenSkill, lead: &str) -> String {
    let left_out = if skill.left_out.is_empty() {
        String::new()
    } else {
        format!("; left out as credentials: {}", one_line(&skill.left_out.join(", ")))
    };
    format!("{lead}: {}{left_out}\n", counted(skill.files, "file"))
}
