use jineng_core::{Finding, Health};
use jineng_text::one_line;
use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output::{self, ERROR, FAINT, GOOD, NAME, WARNING};

/// Try each part of the setup, and exit 1 if one is broken
///
/// It tries the skill folders, the database, the sandbox, the connected clients, the MCP servers and the model.
#[derive(clap::Args)]
pub struct DoctorCommand {}

impl DoctorCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let runtime = global.runtime()?;
        let spinner = output::Spinner::new();
        let findings = jineng_runtime::diagnose(runtime, &|text| spinner.show(text));
        spinner.clear();
        let line = |finding: &Finding| {
            let (style, mark) = match finding.status {
                Health::Ok => (GOOD, "ok"),
                Health::Off => (FAINT, "off"),
                Health::Warning => (WARNING, "warning"),
                Health::Error => (ERROR, "error"),
            };
            format!("{style}{mark:8}{style:#}{NAME}{:11}{NAME:#}{}\n", finding.part, one_line(&finding.message))
        };
        output::either(global.json, &json!({"findings": findings}), &findings.iter().map(line).collect::<String>())?;
        exit_with(findings.iter().all(|finding| finding.status != Health::Error))
    }
}
