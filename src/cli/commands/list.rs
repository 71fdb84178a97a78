use jineng_api::{Diagnostic, SkillInfo, Status};
use jineng_text::counted;
use unicode_width::UnicodeWidthStr;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output::{self, FAINT, NAME, WARNING};

/// More warnings than this would bury the list.
const MAX_WARNINGS: usize = 5;
const MAX_NAME_COLUMN: usize = 36;

/// List the skills, and any problems in loading them
#[derive(clap::Args)]
pub struct ListCommand {
    /// Add shadowed and disabled skills, and show every warning
    #[arg(long)]
    all: bool,
}

impl ListCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let runtime = global.runtime()?;
        let listing = runtime.library.list(self.all);
        if global.json {
            output::json(&listing)?;
            return exit_with(true);
        }
        let width = listing.skills.iter().map(|skill| skill.name.width()).max().unwrap_or(0).min(MAX_NAME_COLUMN);
        output::styled(&listing.skills.iter().map(|skill| row(skill, width)).collect::<String>())?;
        let (errors, warnings): (Vec<&Diagnostic>, Vec<_>) =
            listing.diagnostics.iter().partition(|found| found.is_error());
        let shows_warnings = self.all || warnings.len() <= MAX_WARNINGS;
        let shown = warnings.into_iter().filter(|_| shows_warnings).chain(errors).map(output::diagnostic);
        let more = if shows_warnings { "" } else { " (`--all` shows them)" };
        let skills = counted(listing.skills.len(), "skill");
        let tally = output::tally(&listing.diagnostics);
        output::aside(&format!("\n{}{skills}, {tally}{more}", shown.collect::<String>()));
        if listing.skills.iter().all(|skill| skill.built_in) {
            let roots: String = runtime.library.roots().iter().map(|root| format!("\n  {}", root.display())).collect();
            output::aside(&format!("Name a folder of skills with `--skills DIR`. These were searched:{roots}"));
        }
        exit_with(true)
    }
}

fn row(skill: &SkillInfo, width: usize) -> String {
    let marks = [
        (skill.status == Status::Shadowed).then(|| format!("shadowed: {}", output::relative(&skill.path))),
        (skill.status == Status::Disabled).then(|| "disabled".into()),
        skill.built_in.then(|| "built in".into()),
        skill.disable_model_invocation.then(|| "users only".into()),
        (!skill.user_invocable).then(|| "models only".into()),
        skill.unavailable.as_ref().map(|reason| format!("unavailable: {}", jineng_text::one_line(reason))),
    ];
    let marks: String = marks.into_iter().flatten().map(|mark| format!("[{mark}] ")).collect();
    let name = output::pad(&skill.name, width);
    let style = if skill.status == Status::Active { NAME } else { FAINT };
    let description = output::fit(&skill.description, name.width() + 2 + marks.width());
    format!("{style}{name}{style:#}  {WARNING}{marks}{WARNING:#}{description}\n")
}
