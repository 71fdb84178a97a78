//! What the commands that change installed skills have in common: their flags, and how a change is shown.

use std::fmt::Write;

use jineng_authoring::{Destination, InstallPlan, InstallReport};
use jineng_package::describe_request;
use jineng_package::install::{Change, ChangeKind};
use jineng_text::{clip, one_line};

use super::global::Global;
use super::output::{self, ERROR, FAINT, GOOD, NAME, WARNING};

#[derive(clap::Args)]
pub struct DestinationFlags {
    /// Work in ~/.agents/skills, for all projects
    #[arg(long, short)]
    global: bool,
    /// Work in $JINENG_HOME/skills, where only jineng looks
    #[arg(long, conflicts_with = "global")]
    library: bool,
}

#[derive(clap::Args)]
pub struct InstallFlags {
    #[command(flatten)]
    pub destination: DestinationFlags,
    /// Replace local edits, keeping a backup of them
    #[arg(long)]
    force: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl DestinationFlags {
    pub fn get(&self) -> Destination {
        match (self.global, self.library) {
            (true, _) => Destination::Global,
            (_, true) => Destination::Library,
            _ => Destination::Project,
        }
    }
}

impl InstallFlags {
    /// Applies a plan, or with `--dry-run` only previews it, and prints the result. With `confirm`, a person at a terminal
    /// is shown the changes and asked first. Returns whether every step succeeded, or would.
    pub fn carry_out(&self, plan: InstallPlan<'_>, confirm: bool, global: &Global) -> anyhow::Result<bool> {
        let plan = plan.force(self.force);
        if self.dry_run {
            return print_report(&plan.preview()?, true, global);
        }
        let preview = (confirm && output::can_ask()).then(|| plan.preview()).transpose()?;
        let preview = preview.filter(InstallReport::has_changes);
        if let Some(preview) = &preview {
            output::aside(
                preview.skills.iter().map(|change| describe(change, false, true)).collect::<String>().trim_end(),
            );
            if !matches!(output::ask("Go on? [y]es, [N]o: ").as_str(), "y" | "yes") {
                return Ok(false);
            }
        }
        print_report(&plan.apply()?, preview.is_none(), global)
    }
}

/// Prints what was done, or would be. Returns whether every step succeeded, or would.
pub fn print_report(report: &InstallReport, in_detail: bool, global: &Global) -> anyhow::Result<bool> {
    if global.json {
        output::json(report)?;
    } else {
        let succeeded = || report.skills.iter().filter(|change| change.error.is_none() && !report.is_blocked);
        output::styled(&succeeded().map(|change| describe(change, report.applied, in_detail)).collect::<String>())?;
        report.errors().for_each(|error| output::error(&error));
        if report.skills.is_empty() {
            output::aside("No skill is installed here.");
        } else if report.applied && succeeded().any(|change| !change.new_asks.is_empty()) {
            output::aside("Nothing was granted. `jineng grant NAME` shows how to.");
        }
        let is_new =
            |change: &&Change| report.applied && !matches!(change.action, ChangeKind::None | ChangeKind::Remove);
        let folders =
            Vec::from_iter(succeeded().filter(is_new).map(|change| change.path.clone()).filter(|path| path.is_dir()));
        for note in global.missing_packages(&jineng_library::Scanner::default().scan(&folders).entries) {
            output::aside(&format!("{WARNING}note{WARNING:#}: {}", one_line(&note)));
        }
    }
    Ok(report.errors().next().is_none())
}

fn describe(change: &Change, is_done: bool, in_detail: bool) -> String {
    let (done, planned) = match change.action {
        ChangeKind::None => ("Unchanged", "Unchanged"),
        ChangeKind::Install => ("Installed", "Would install"),
        ChangeKind::Update => ("Updated", "Would update"),
        ChangeKind::Restore => ("Restored", "Would restore"),
        ChangeKind::Remove => ("Removed", "Would remove"),
    };
    if let Some(error) = &change.error {
        return format!("{ERROR}Skipping{ERROR:#} {NAME}{}{NAME:#}: {}\n", change.name, error.message);
    }
    let style = if change.action == ChangeKind::None { FAINT } else { GOOD };
    let from = change.from.iter().filter(|_| change.from != change.to);
    let versions = Vec::from_iter(from.chain(&change.to).map(String::as_str)).join(" → ");
    let verb = if is_done { done } else { planned };
    let mut text = format!("{style}{verb}{style:#} {NAME}{}{NAME:#}", change.name);
    // An upload has no folder.
    if !change.path.as_os_str().is_empty() {
        let _ = write!(text, " {versions}  {FAINT}{}{FAINT:#}", output::relative(&change.path));
    }
    text.push('\n');
    let kept = if change.action == ChangeKind::None { &[][..] } else { &change.kept };
    let asks: Vec<String> = change.new_asks.iter().map(|ask| describe_request(ask)).collect();
    for (style, label, items) in [
        (WARNING, if change.from.is_some() { "now asks for" } else { "asks for" }, &asks[..]),
        (FAINT, "changed", &change.changed),
        (FAINT, "added", &change.added),
        (FAINT, "removed", &change.removed),
        (FAINT, "yours, and kept", kept),
        (WARNING, "replaces your edits to", &change.edits),
        (WARNING, "note", change.note.as_slice()),
    ] {
        if in_detail && !items.is_empty() {
            let limit = if style == WARNING { usize::MAX } else { 400 };
            let _ = writeln!(text, "  {style}{label}{style:#}: {}", clip(&one_line(&items.join(", ")), limit));
        }
    }
    if in_detail && change.ends_state {
        let _ = writeln!(text, "  {FAINT}with any grants, storage and schedules{FAINT:#}");
    }
    text.extend(change.backup.iter().map(|backup| format!("  {WARNING}backup{WARNING:#}: {backup}\n")));
    text
}
