//! `runs`: reading the records of past runs.

use std::path::Path;

use jineng_core::{Error, MAX_FILE, parse_past_time};
use jineng_library::{Bundle, HiddenPaths};
use jineng_store::RunSelection;
use jineng_text::ErrorCode;

use crate::{RunRecord, RunSession};

/// The fewest and the most records that are read from the database at once.
const BATCH: (u32, u32) = (50, 1_000);

/// Which runs to list. The default is all of them.
#[derive(Debug, Clone, Default)]
pub struct RunFilter {
    /// The name of the skill.
    pub skill: Option<String>,
    /// Whether the run succeeded.
    pub ok: Option<bool>,
    /// The earliest start, as a time, a date or a length of time such as `2d`.
    pub since: Option<String>,
    /// The time before which the run started, in the same forms.
    pub until: Option<String>,
    /// The id of the schedule that started it.
    pub schedule: Option<i64>,
}

impl RunSession {
    /// Returns up to `limit` runs that have ended, that this session may see and whose id is below `before`, newest first.
    /// Also returns the value of `before` for the next page, if there is one.
    pub fn runs(
        &self,
        filter: &RunFilter,
        before: Option<i64>,
        limit: u32,
    ) -> Result<(Vec<RunRecord>, Option<i64>), Error> {
        let database = self.executor.library().database();
        let key = filter.skill.as_ref().map(|name| self.stored_key(name));
        let origin = filter.skill.as_ref().and_then(|name| self.origin_of_qualified(name));
        let selection = RunSelection {
            skill: key.as_deref(),
            ok: filter.ok,
            since: filter.since.as_deref().map(parse_past_time).transpose()?,
            until: filter.until.as_deref().map(parse_past_time).transpose()?,
            containing: &filter.schedule.map(|id| format!("\"schedule\":{id},")).unwrap_or_default(),
        };
        let is_wanted = |run: &RunRecord| {
            self.can_see(&run.skill, &run.origin)
                && origin.as_ref().is_none_or(|only| *only == run.origin)
                && filter.ok.is_none_or(|ok| ok == run.ok)
                && filter.schedule.is_none_or(|id| run.schedule == Some(id))
        };
        let batch = limit.saturating_add(1).clamp(BATCH.0, BATCH.1);
        let limit = limit as usize;
        let mut runs = Vec::new();
        let mut next = Some(before.unwrap_or(i64::MAX));
        while let Some(before) = next.filter(|_| runs.len() <= limit) {
            let page = database.read(async |store| store.runs_before(selection, before, batch).await)?;
            next = page.last().filter(|_| page.len() == batch as usize).map(|run| run.id);
            runs.extend(page.into_iter().filter_map(|run| self.executor.runs().if_ended(run)).filter(is_wanted));
        }
        let has_more = runs.len() > limit;
        runs.truncate(limit);
        let next = runs.last().filter(|_| has_more).map(|run| run.id);
        Ok((runs, next))
    }

    /// Returns one run, if it has ended and this session may see it.
    pub fn recorded_run(&self, id: i64) -> Result<RunRecord, Error> {
        let stored = self.executor.library().database().read(async |store| store.run(id).await)?;
        let run = stored.and_then(|run| self.executor.runs().if_ended(run));
        run.filter(|run| self.can_see(&run.skill, &run.origin)).ok_or_else(|| {
            Error::not_found(ErrorCode::UnknownRun, format!("run {id} is not on the record"), "see `jineng runs`")
        })
    }

    /// Returns the path and the content of a file that one call of a run created, if this machine still has it. That is
    /// the call's `file`, or the one at `position` among its `files`.
    pub fn run_file(&self, id: i64, call: usize, position: Option<usize>) -> Result<(String, Vec<u8>), Error> {
        let run = self.recorded_run(id)?;
        let outputs = self.executor.library().paths().outputs();
        let read = || {
            let call = run.calls.get(call)?;
            let path = position.map_or(&call["file"], |at| &call["files"][at]).as_str()?;
            let relative = Path::new(path).strip_prefix(&outputs).ok()?;
            let bytes = Bundle::open(&outputs, HiddenPaths::default()).ok()?.read(relative, MAX_FILE).ok()?;
            Some((path.to_owned(), bytes, call["tool"] == "chart_generate"))
        };
        match read() {
            // A photo or a report is only for those who could have made it.
            Some((.., false)) if self.policy.is_read_only => {
                let hint = "ask an admin for one with the run scope";
                Err(Error::refused(ErrorCode::ScopeTooLow, "this token may see only the charts of a run", hint))
            }
            Some((path, bytes, _)) => Ok((path, bytes)),
            None => {
                let hint = "old files are deleted, and each replica has only its own";
                Err(Error::not_found(ErrorCode::NoSuchFile, "that call has no file on this server", hint))
            }
        }
    }
}
