//! `runs`: reading the records of past runs.

use std::path::Path;

use jineng_core::{Error, MAX_FILE};
use jineng_library::{Bundle, HiddenPaths};
use jineng_text::ErrorCode;

use crate::{RunRecord, RunSession};

impl RunSession {
    /// Reads up to `limit` runs whose id is below `before`, newest first. Returns those that this session may see, and the
    /// value of `before` for the next page.
    pub fn runs(
        &self,
        skill: Option<&str>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<(Vec<RunRecord>, Option<i64>), Error> {
        let database = self.executor.library().database();
        let key = skill.map(|name| self.stored_key(name));
        let mut runs = Vec::new();
        let mut next = Some(before.unwrap_or(i64::MAX));
        let mut remaining = limit;
        // Runs that are still going are left out, and do not count towards the limit.
        while let Some(before) = next.filter(|_| remaining > 0) {
            let page = database.read(async |store| store.runs_before(key.as_deref(), before, remaining).await)?;
            next = page.last().filter(|_| page.len() == remaining as usize).map(|run| run.id);
            runs.extend(page.into_iter().filter_map(|run| self.executor.runs().if_ended(run)));
            remaining = limit - runs.len() as u32;
        }
        let origin = skill.and_then(|name| self.origin_of_qualified(name));
        runs.retain(|run| {
            self.can_see(&run.skill, &run.origin) && origin.as_ref().is_none_or(|only| *only == run.origin)
        });
        Ok((runs, next.filter(|_| limit > 0)))
    }

    /// Returns one run, if it has ended and this session may see it.
    pub fn recorded_run(&self, id: i64) -> Result<RunRecord, Error> {
        let stored = self.executor.library().database().read(async |store| store.run(id).await)?;
        let run = stored.and_then(|run| self.executor.runs().if_ended(run));
        run.filter(|run| self.can_see(&run.skill, &run.origin)).ok_or_else(|| {
            Error::not_found(ErrorCode::UnknownRun, format!("run {id} is not on the record"), "see `jineng runs`")
        })
    }

    /// Returns the file that one call of a run created, if this machine still has it.
    pub fn run_file(&self, id: i64, call: usize) -> Result<Vec<u8>, Error> {
        let run = self.recorded_run(id)?;
        let outputs = self.executor.library().paths().outputs();
        let path = run.calls.get(call).and_then(|call| Path::new(call["file"].as_str()?).strip_prefix(&outputs).ok());
        let bytes =
            path.and_then(|path| Bundle::open(&outputs, HiddenPaths::default()).ok()?.read(path, MAX_FILE).ok());
        bytes.ok_or_else(|| {
            let hint = "old charts are deleted, and each replica has only its own";
            Error::not_found(ErrorCode::NoSuchFile, "that call has no file on this server", hint)
        })
    }
}
