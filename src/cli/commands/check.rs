use std::fmt::Write;
use std::path::PathBuf;

use jineng_api::Diagnostic;
use jineng_authoring::TokenCost;
use jineng_text::{counted, one_line};
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output::{self, FAINT};

const COSTS_SHOWN: usize = 20;

/// Check skills, and exit 1 on any error
#[derive(clap::Args)]
pub struct CheckCommand {
    /// A skill's folder or name, a folder with skills below it, or an archive
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Apply the rules of this client or standard. Without it, only what stops jineng from using a skill is an error
    #[arg(long)]
    target: Option<TargetFlag>,
    /// First make the repairs that change no meaning, keeping comments and order
    #[arg(long)]
    fix: bool,
    /// Exit 1 on a warning too
    #[arg(long)]
    strict: bool,
    /// How to print the diagnostics
    #[arg(long, default_value = "text")]
    format: DiagnosticFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DiagnosticFormat {
    /// With the lines that they are about
    Text,
    /// As annotations for GitHub Actions
    Github,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum TargetFlag {
    /// The Agent Skills standard
    Spec,
    ClaudeCode,
    Codex,
    Dolphinx,
    Blockcell,
}

impl From<TargetFlag> for jineng_skill::TargetDialect {
    fn from(target: TargetFlag) -> Self {
        match target {
            TargetFlag::Spec => Self::Spec,
            TargetFlag::ClaudeCode => Self::ClaudeCode,
            TargetFlag::Codex => Self::Codex,
            TargetFlag::Dolphinx => Self::DolphinX,
            TargetFlag::Blockcell => Self::Blockcell,
        }
    }
}

impl CheckCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let paths = jineng_core::locate(&self.paths, global.options())?;
        let fixed = if self.fix { jineng_authoring::fix(&paths)? } else { Vec::new() };
        let target = self.target.map(Into::into).unwrap_or_default();
        let mut report = jineng_runtime::check(&paths, target)?;
        report.notes.extend(global.missing_packages(&report.skills));
        if global.json && self.fix {
            let mut value = json!(report);
            value["fixed"] = fixed.iter().map(|path| path.to_string_lossy()).collect();
            output::json(&value)?;
        } else if global.json {
            output::json(&report)?;
        } else {
            let mut text: String = fixed.iter().map(|path| format!("Fixed {}\n", output::relative(path))).collect();
            text.extend(report.diagnostics.iter().map(match self.format {
                DiagnosticFormat::Text => output::diagnostic,
                DiagnosticFormat::Github => annotation,
            }));
            text.extend(report.notes.iter().map(|note| format!("{FAINT}note{FAINT:#}: {}\n", one_line(note))));
            // A row starts with a skill's name, which GitHub would obey if it were written as a command.
            text.extend(matches!(self.format, DiagnosticFormat::Text).then(|| costs(report.tokens.clone())));
            writeln!(text, "Checked {}: {}", counted(report.checked, "skill"), output::tally(&report.diagnostics))?;
            output::styled(&text)?;
        }
        exit_with(report.passed() && (!self.strict || report.diagnostics.is_empty()))
    }
}

/// Formats a diagnostic as a workflow command. GitHub wants its path relative to the root of the repository.
fn annotation(found: &Diagnostic) -> String {
    let data = |text: &str| output::harmless(text).replace('%', "%25").replace('\n', "%0A");
    let root = std::env::var_os("GITHUB_WORKSPACE");
    let path = output::relative(root.and_then(|root| found.path.strip_prefix(root).ok()).unwrap_or(&found.path));
    let path = data(&path.replace(std::path::MAIN_SEPARATOR, "/")).replace(':', "%3A").replace(',', "%2C");
    let level = if found.is_error() { "error" } else { "warning" };
    format!("::{level} file={path},line={},title={}::{}\n", found.line, found.code, data(&found.message))
}

/// Formats the costs as a table, the longest instructions first.
fn costs(mut costs: Vec<TokenCost>) -> String {
    costs.sort_by_key(|cost| std::cmp::Reverse(cost.instructions));
    costs.truncate(COSTS_SHOWN);
    let Some(width) = costs.iter().map(|cost| cost.name.width().max(6)).max() else { return String::new() };
    let row = |cost: &TokenCost| {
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
