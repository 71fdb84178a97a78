use std::fmt::Write;

use jineng_authoring::audit::audit;
use jineng_text::{counted, one_line};
use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::facts;
use crate::cli::global::Global;
use crate::cli::output::{self, FAINT, NAME};

/// Show what skills say they do, against what they declare
///
/// It lists the hosts, programs, credentials and paths in their files, and exits with 1 if something deserves a person's
/// look. It matches patterns, and cannot show that a skill is safe.
#[derive(clap::Args)]
pub struct AuditCommand {
    /// Names, patterns, folders or archives [default: all skills that are not built in]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

/// With more skills than this, only what deserves a look is shown.
const MAX_DETAILED: usize = 10;

impl AuditCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let audits = audit(&global.runtime_with_uploads()?.library, &self.names)?;
        let flagged = audits.iter().filter(|audit| audit.is_flagged()).count();
        let in_detail = audits.len() <= MAX_DETAILED;
        let mut text = String::new();
        for audit in audits.iter().filter(|audit| in_detail || audit.is_flagged()) {
            writeln!(
                text,
                "{NAME}{}{NAME:#}  {FAINT}{}{FAINT:#}",
                one_line(&audit.name),
                output::relative(&audit.path)
            )?;
            text += &facts::warnings(&audit.facts, usize::MAX);
            if in_detail {
                let declares = match audit.declares.as_deref() {
                    None => "no limit on its permissions".into(),
                    Some([]) => "that it needs no permission".into(),
                    Some(permissions) => one_line(&permissions.join(", ")),
                };
                write!(text, "  declares: {declares}\n{}", facts::details(&audit.facts))?;
            }
        }
        writeln!(text, "Audited {}: {flagged} to look at.", counted(audits.len(), "skill"))?;
        text.extend((!in_detail).then_some("`jineng audit NAME` also lists a skill's hosts, programs and paths.\n"));
        writeln!(text, "{FAINT}Patterns can miss harmful skills. Read a skill before you trust it.{FAINT:#}")?;
        output::either(global.json, &json!({"flagged": flagged, "skills": audits}), &text)?;
        exit_with(flagged == 0)
    }
}
