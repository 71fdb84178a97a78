//! How a change to the installed skills is shown.

use std::fmt::Write;

use jineng_authoring::{ChangeReview, InstallReport};
use jineng_package::describe_request;
use jineng_package::install::{Change, ChangeKind};
use jineng_text::{clip, counted, one_line};

use super::facts;
use super::global::Global;
use super::output::{self, ERROR, FAINT, GOOD, NAME, WARNING};

/// The most lines of one skill's diff that are shown without `--full-diff`.
const DIFF_LINES: usize = 60;
/// With more new versions than this, only what deserves a look is shown of their audits.
const MAX_SUMMARIES: usize = 10;

/// How much of each change is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Names,
    Usual,
    WholeDiff,
}

/// Prints what was done, or would be. Returns whether every step succeeded, or would.
pub fn print_report(report: &InstallReport, detail: Detail, global: &Global) -> anyhow::Result<bool> {
    if global.json {
        output::json(report)?;
    } else {
        let succeeded = || report.skills.iter().filter(|change| change.error.is_none() && !report.is_blocked);
        output::styled(&describe_all(report, succeeded(), detail))?;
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

/// Describes some of a report's changes, and then what was left out of the source.
pub fn describe_all<'a>(report: &InstallReport, changes: impl Iterator<Item = &'a Change>, detail: Detail) -> String {
    let in_detail = detail != Detail::Names;
    let mut text = String::new();
    for change in changes {
        text += &describe(change, report.applied, in_detail);
        let review =
            report.reviews.iter().find(|review| in_detail && change.error.is_none() && review.name == change.name);
        text.extend(review.map(|review| describe_review(review, report.reviews.len() <= MAX_SUMMARIES, detail)));
    }
    text.extend(report.notes.iter().filter(|_| in_detail).map(|note| format!("{WARNING}note{WARNING:#}: {note}\n")));
    text
}

fn describe_review(review: &ChangeReview, with_summary: bool, detail: Detail) -> String {
    let mut text = facts::warnings(&review.facts, 8);
    text.extend(with_summary.then(|| facts::summary(&review.facts, review.diff.is_some())));
    let diff = output::harmless(review.diff.as_deref().unwrap_or_default());
    let limit = if detail == Detail::WholeDiff { usize::MAX } else { DIFF_LINES };
    for line in diff.lines().take(limit) {
        let style = match line.chars().next() {
            Some('+') => GOOD,
            Some('-') => ERROR,
            _ => FAINT,
        };
        let _ = writeln!(text, "  {style}{}{style:#}", clip(line, limit.saturating_mul(5)));
    }
    if let hidden @ 1.. = diff.lines().count().saturating_sub(limit) {
        let _ = writeln!(text, "  {FAINT}and {}; `--full-diff` shows all{FAINT:#}", counted(hidden, "more line"));
    }
    text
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
        (FAINT, "needed by", &change.needed_by),
        (FAINT, "changed", &change.changed),
        (FAINT, "added", &change.added),
        (FAINT, "removed", &change.removed),
        (FAINT, "yours, and kept", kept),
        (WARNING, "replaces your edits to", &change.edits),
    ] {
        if in_detail && !items.is_empty() {
            let limit = if style == WARNING { usize::MAX } else { 400 };
            let _ = writeln!(text, "  {style}{label}{style:#}: {}", clip(&one_line(&items.join(", ")), limit));
        }
    }
    for note in change.note.iter().filter(|_| in_detail).flat_map(|notes| notes.lines()) {
        let _ = writeln!(text, "  {WARNING}note{WARNING:#}: {note}");
    }
    if in_detail && change.ends_state {
        let _ = writeln!(text, "  {FAINT}with any grants, storage and schedules{FAINT:#}");
    }
    text.extend(change.backup.iter().map(|backup| format!("  {WARNING}backup{WARNING:#}: {backup}\n")));
    text
}
