use jineng_runtime::{Finding, Health};
use jineng_text::one_line;
use serde_json::json;

use super::{Global, Outcome, answer};
use crate::cli::output::{self, ERROR, FAINT, GOOD, NAME, WARNING};

/// Try the roots, the database, the sandbox, the connected clients, the MCP servers and the model, and exit 1 if one is broken
#[derive(clap::Args)]
pub struct Doctor {}

impl Doctor {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let (runtime, status) = (global.runtime()?, output::Status::new());
        let findings = runtime.diagnose(&|text| status.show(text));
        status.clear();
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
        answer(findings.iter().all(|finding| finding.status != Health::Error))
    }
}
