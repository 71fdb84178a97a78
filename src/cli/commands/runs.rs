use std::fmt::Write;

use jineng_execution::{RunFilter, RunRecord};
use jineng_text::{counted, one_line};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::{Global, user_session};
use crate::cli::output::{self, ERROR, FAINT, GOOD, NAME};

/// Show what skills have done, newest first
#[derive(clap::Args)]
pub struct RunsCommand {
    /// Only the skill of this name
    name: Option<String>,
    /// How many to show
    #[arg(long, value_name = "N", default_value = "50")]
    limit: u32,
    /// Only the runs that failed
    #[arg(long, conflicts_with = "ok")]
    failed: bool,
    /// Only the runs that succeeded
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    ok: Option<bool>,
    /// Only those that started at or after this time, as in 2d or 2026-11-01
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only those that started before this time
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// Only those of this schedule
    #[arg(long, value_name = "ID")]
    schedule: Option<i64>,
    /// Show one run, with its calls and what allowed each
    #[arg(long, conflicts_with = "name")]
    id: Option<i64>,
}

impl RunsCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        // Only the library can tell which skill a qualified name means.
        let runtime = match self.name.as_ref().is_some_and(|name| name.contains(':')) {
            true => global.runtime()?.clone(),
            false => global.runtime_without_skills()?,
        };
        let session = user_session(&runtime);
        let ok = self.ok.or(self.failed.then_some(false));
        let is_filtered = ok.is_some() || self.since.is_some() || self.until.is_some() || self.schedule.is_some();
        let filter =
            RunFilter { skill: self.name.clone(), ok, since: self.since, until: self.until, schedule: self.schedule };
        let (runs, more) = match self.id {
            Some(id) => (vec![session.recorded_run(id)?], None),
            None => session.runs(&filter, None, self.limit)?,
        };
        let width = runs.iter().map(|run| run.skill.width()).max().unwrap_or(0);
        match &runs[..] {
            _ if global.json => output::json(&json!({"runs": runs}))?,
            [] if is_filtered => output::aside("No run on the record matches."),
            [] if self.name.is_some() => {
                output::aside("No run of that skill is on the record. `--id N` shows a run by its number.")
            }
            [] => output::aside("No run is on the record."),
            [run] if self.id.is_some() => output::styled(&(summary(run, width) + details(run).as_str()))?,
            _ => output::styled(&runs.iter().map(|run| summary(run, width)).collect::<String>())?,
        }
        if more.is_some() && !global.json {
            output::aside("There are older ones; raise `--limit` to see them.");
        }
        exit_with(true)
    }
}

pub(super) fn summary(run: &RunRecord, width: usize) -> String {
    let time = run.started_at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %T").to_string();
    let (style, verdict) = if run.ok { (GOOD, "ok") } else { (ERROR, "failed") };
    let calls = format!("{} by {}, {}, {} ms", run.kind, run.by, counted(run.calls.len(), "call"), run.duration_ms);
    let about = output::fit(run.error["message"].as_str().unwrap_or(&calls), width + 38);
    let name = output::pad(&one_line(&run.skill), width);
    format!("{FAINT}{:5} {time}{FAINT:#}  {NAME}{name}{NAME:#}  {style}{verdict:6}{style:#} {about}\n", run.id)
}

pub(super) fn details(run: &RunRecord) -> String {
    let word = |value: &Value| one_line(value.as_str().unwrap_or_default());
    let mut text = format!("from {}\n", one_line(&run.origin));
    text.extend(run.schedule.map(|id| format!("by schedule {id}\n")));
    text.extend(
        run.args
            .as_object()
            .filter(|args| !args.is_empty())
            .map(|_| format!("with {}\n", one_line(&run.args.to_string()))),
    );
    for call in &run.calls {
        let mocked = if call["mocked"] == true { ", mocked" } else { "" };
        let tool = word(&call["tool"]);
        let status = word(&call["status"]);
        let _ = writeln!(
            text,
            "{NAME}{tool}{NAME:#} {}\n  {status}{mocked}, {} ms",
            call["arguments"], call["duration_ms"]
        );
        for decision in call["decisions"].as_array().into_iter().flatten() {
            let _ = writeln!(text, "  {FAINT}{} by {}{FAINT:#}", word(&decision["permission"]), word(&decision["by"]));
        }
        text.extend(call.get("error").map(|error| format!("  {}\n", word(error))));
    }
    text.extend(
        run.logs.iter().map(|log| format!("{FAINT}{}{FAINT:#} {}\n", word(&log["level"]), word(&log["message"]))),
    );
    text.extend(run.error.get("message").map(|message| format!("{ERROR}error{ERROR:#}: {}\n", word(message))));
    let notice = if run.output_cut {
        format!("{FAINT}Only a part of the output was recorded.{FAINT:#}\n")
    } else {
        String::new()
    };
    text + output::value(&run.output).as_str() + notice.as_str()
}
