use std::path::PathBuf;

use jineng_text::counted;

use super::{Global, Outcome, answer};
use crate::cli::output;

/// Check skills, and exit 1 on any error
#[derive(clap::Args)]
pub struct Check {
    /// A skill, or a folder with skills below it
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Whose rules to apply. Without it, only what stops jineng from using a skill is an error
    #[arg(long)]
    target: Option<Target>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    /// The Agent Skills standard
    Spec,
}

impl Check {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let target = match self.target {
            None => jineng_runtime::Target::Jineng,
            Some(Target::Spec) => jineng_runtime::Target::Spec,
        };
        let report = jineng_runtime::check(&self.paths, target)?;
        if global.json {
            output::json(&report)?;
        } else {
            let findings: String = report.diagnostics.iter().map(output::diagnostic).collect();
            let (skills, tally) = (counted(report.checked, "skill"), output::tally(&report.diagnostics));
            output::styled(&format!("{findings}Checked {skills}: {tally}\n"))?;
        }
        answer(report.passed())
    }
}
