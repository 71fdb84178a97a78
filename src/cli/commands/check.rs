use std::fmt::Write;
use std::path::PathBuf;

use jineng_runtime::Cost;
use jineng_text::{counted, one_line};
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::{Global, Outcome, answer};
use crate::cli::output::{self, FAINT};

const COSTS_SHOWN: usize = 20;

/// Check skills, and exit 1 on any error
#[derive(clap::Args)]
pub struct Check {
    /// A skill's folder or name, a folder with skills below it, or an archive
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Whose rules to apply. Without it, only what stops jineng from using a skill is an error
    #[arg(long)]
    target: Option<Target>,
    /// First make the repairs that change no meaning, keeping comments and order
    #[arg(long)]
    fix: bool,
    /// Exit 1 on a warning too
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Target {
    /// The Agent Skills standard
    Spec,
    ClaudeCode,
    Codex,
    Dolphinx,
    Blockcell,
}

impl From<Target> for jineng_runtime::Target {
    fn from(target: Target) -> Self {
        match target {
            Target::Spec => Self::Spec,
            Target::ClaudeCode => Self::ClaudeCode,
            Target::Codex => Self::Codex,
            Target::Dolphinx => Self::DolphinX,
            Target::Blockcell => Self::Blockcell,
        }
    }
}

impl Check {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let paths = jineng_runtime::locate(&self.paths, global.options())?;
        let fixed = if self.fix { jineng_runtime::fix(&paths)? } else { Vec::new() };
        let report = jineng_runtime::check(&paths, self.target.map(Into::into).unwrap_or_default())?;
        if global.json && self.fix {
            let mut value = json!(report);
            value["fixed"] = fixed.iter().map(|path| path.to_string_lossy()).collect();
            output::json(&value)?;
        } else if global.json {
            output::json(&report)?;
        } else {
            let mut text: String = fixed.iter().map(|path| format!("Mended {}\n", output::relative(path))).collect();
            text.extend(report.diagnostics.iter().map(output::diagnostic).chain([costs(report.tokens.clone())]));
            writeln!(text, "Checked {}: {}", counted(report.checked, "skill"), output::tally(&report.diagnostics))?;
            output::styled(&text)?;
        }
        answer(report.passed() && (!self.strict || report.diagnostics.is_empty()))
    }
}

/// The dearest first.
fn costs(mut costs: Vec<Cost>) -> String {
    costs.sort_by_key(|cost| std::cmp::Reverse(cost.instructions));
    costs.truncate(COSTS_SHOWN);
    let Some(width) = costs.iter().map(|cost| cost.name.width().max(6)).max() else { return String::new() };
    let row = |cost: &Cost| {
        format!(
            "{}  {:7}  {:12}  {:7}\n",
            output::pad(&one_line(&cost.name), width),
            cost.catalog,
            cost.instructions,
            cost.files
        )
    };
    format!(
        "{FAINT}{:width$}  catalog  instructions    files{FAINT:#}\n{}\n",
        "tokens",
        costs.iter().map(row).collect::<String>()
    )
}
