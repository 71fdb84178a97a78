//! What the commands that change installed skills have in common: their flags, and how a change is shown.

use std::fmt::Write;

use jineng_runtime::{Action, Change, Destination, Installer, Step, in_words};
use jineng_text::{clip, one_line};
use serde_json::json;

use super::Global;
use super::output::{self, ERROR, FAINT, GOOD, NAME, WARNING};

#[derive(clap::Args)]
pub struct Place {
    /// In ~/.agents/skills, for all projects
    #[arg(long, short)]
    global: bool,
    /// In $JINENG_HOME/skills, where only jineng looks
    #[arg(long, conflicts_with = "global")]
    library: bool,
}

#[derive(clap::Args)]
pub struct Manner {
    #[command(flatten)]
    pub place: Place,
    /// Replace local edits, keeping a backup of them
    #[arg(long)]
    force: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

/// When a plan is carried out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    /// Only if every step can be.
    AllOrNone,
    /// Each step that can be.
    EachAlone,
    /// The same, once a person at a terminal has seen it and agreed.
    AskFirst,
}

impl Place {
    pub fn destination(&self) -> Destination {
        match (self.global, self.library) {
            (true, _) => Destination::Global,
            (_, true) => Destination::Library,
            _ => Destination::Project,
        }
    }
}

impl Manner {
    /// Returns whether all of it was done, or with `--dry-run` could be.
    pub(super) fn carry_out(
        &self,
        installer: &Installer<'_>,
        steps: &[Step],
        policy: Policy,
        global: &Global,
    ) -> anyhow::Result<bool> {
        let planned = installer.preview(steps, self.force)?;
        let is_blocked = policy == Policy::AllOrNone && planned.iter().any(|change| change.error.is_some());
        let has_work = planned.iter().any(|change| change.action != Action::None && change.error.is_none());
        let asks = policy == Policy::AskFirst && has_work && !self.dry_run && output::can_ask();
        if asks {
            output::aside(planned.iter().map(|change| describe(change, false, true)).collect::<String>().trim_end());
            if !matches!(output::ask("Go on? [y]es, [N]o: ").as_str(), "y" | "yes") {
                return Ok(false);
            }
        }
        if is_blocked && !global.json {
            let refused: Vec<Change> = planned.into_iter().filter(|change| change.error.is_some()).collect();
            return report(&refused, false, true, global);
        }
        let is_done = !self.dry_run && !is_blocked;
        let changes = if is_done { installer.apply(steps, self.force)? } else { planned };
        report(&changes, is_done, !asks, global)
    }
}

/// Shows what was done, or would be. Returns whether all of it was, or could be.
pub(super) fn report(changes: &[Change], is_done: bool, in_detail: bool, global: &Global) -> anyhow::Result<bool> {
    if global.json {
        output::json(&json!({"applied": is_done, "skills": changes}))?;
    } else {
        let shown = changes.iter().filter(|change| change.error.is_none());
        output::styled(&shown.map(|change| describe(change, is_done, in_detail)).collect::<String>())?;
        changes.iter().filter_map(|change| change.error.clone()).for_each(|error| output::error(&error.into()));
        if changes.is_empty() {
            output::aside("No skill is installed here.");
        } else if is_done && changes.iter().any(|change| change.error.is_none() && !change.new_asks.is_empty()) {
            output::aside("Nothing was granted. `jineng grant NAME` shows how to.");
        }
    }
    Ok(changes.iter().all(|change| change.error.is_none()))
}

fn describe(change: &Change, is_done: bool, in_detail: bool) -> String {
    let (done, planned) = match change.action {
        Action::None => ("Unchanged", "Unchanged"),
        Action::Install => ("Installed", "Would install"),
        Action::Update => ("Updated", "Would update"),
        Action::Restore => ("Restored", "Would restore"),
        Action::Remove => ("Removed", "Would remove"),
    };
    if let Some(error) = &change.error {
        return format!("{ERROR}Skipping{ERROR:#} {NAME}{}{NAME:#}: {}\n", change.name, error.message);
    }
    let style = if change.action == Action::None { FAINT } else { GOOD };
    let from = change.from.iter().filter(|_| change.from != change.to);
    let versions = Vec::from_iter(from.chain(&change.to).map(String::as_str)).join(" → ");
    let verb = if is_done { done } else { planned };
    let mut text = format!("{style}{verb}{style:#} {NAME}{}{NAME:#}", change.name);
    // An upload has no folder.
    if !change.path.as_os_str().is_empty() {
        let _ = write!(text, " {versions}  {FAINT}{}{FAINT:#}", output::relative(&change.path));
    }
    text.push('\n');
    let kept = if change.action == Action::None { &[][..] } else { &change.kept };
    let asks: Vec<String> = change.new_asks.iter().map(|ask| in_words(ask)).collect();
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
