use std::fmt::Write;

use jiff::Timestamp;
use jineng_core::{SkillUsage, UsageReport};
use jineng_text::{counted, one_line};
use unicode_width::UnicodeWidthStr;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::{Global, user_session};
use crate::cli::output::{self, FAINT, GOOD, NAME};

/// Without `--all`, how many unused skills and how many requests are shown.
const MAX_UNUSED: usize = 40;
const MAX_UNMATCHED: usize = 10;

/// Show which skills are used, and which requests found none
#[derive(clap::Args)]
pub struct UsageCommand {
    /// Count only from then on: 12h, 30d, 2w or a date
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Show every unused skill and every request, as `--json` does
    #[arg(long)]
    all: bool,
}

impl UsageCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let usage = user_session(&global.runtime_with_uploads()?).usage(self.since.as_deref())?;
        output::either(global.json, &usage, &self.present(&usage))?;
        exit_with(true)
    }

    fn present(&self, usage: &UsageReport) -> String {
        let (used, unused): (Vec<&SkillUsage>, Vec<_>) =
            usage.skills.iter().partition(|skill| skill.last_used.is_some());
        let width = used.iter().map(|skill| skill.name.width()).max().unwrap_or(0).max("Skill".len());
        let mut text = match used.is_empty() {
            true => {
                "No skill has been loaded yet. `jineng learn --from CLIENT` counts a client's past conversations.\n"
                    .into()
            }
            false => format!("{GOOD}{}   Uses  Last used{GOOD:#}\n", output::pad("Skill", width)),
        };
        for skill in used {
            let name = output::pad(&one_line(&skill.name), width);
            let last = skill.last_used.map(local).unwrap_or_default();
            let _ = writeln!(text, "{NAME}{name}{NAME:#}  {:5}  {FAINT}{last}{FAINT:#}", skill.uses);
        }
        let (built_in, own): (Vec<&SkillUsage>, Vec<_>) = unused.into_iter().partition(|skill| skill.built_in);
        for (skills, kind) in
            [(own, "skill"), (built_in, "built-in skill")].iter().filter(|(skills, _)| !skills.is_empty())
        {
            let (shown, rest) = self.cut(skills, MAX_UNUSED);
            let names = Vec::from_iter(shown.iter().map(|skill| one_line(&skill.name))).join(", ");
            let _ = write!(text, "\n{GOOD}Never used{GOOD:#} ({})\n{names}\n{rest}", counted(skills.len(), kind));
        }
        if !usage.unmatched.is_empty() {
            let (shown, rest) = self.cut(&usage.unmatched, MAX_UNMATCHED);
            let _ =
                writeln!(text, "\n{GOOD}No skill was found{GOOD:#} ({})", counted(usage.unmatched.len(), "request"));
            for request in shown {
                let _ =
                    writeln!(text, "{FAINT}{}{FAINT:#}  {}", local(request.asked_at), output::fit(&request.query, 18));
            }
            text += &rest;
        }
        text
    }

    /// Returns the items to show, and a line about the rest.
    fn cut<'a, T>(&self, items: &'a [T], most: usize) -> (&'a [T], String) {
        match items.split_at_checked(most).filter(|(_, rest)| !self.all && !rest.is_empty()) {
            Some((shown, rest)) => (shown, format!("{FAINT}and {} more, which `--all` shows{FAINT:#}\n", rest.len())),
            None => (items, String::new()),
        }
    }
}

fn local(time: Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %R").to_string()
}
