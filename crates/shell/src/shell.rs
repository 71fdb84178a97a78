//! Running a command line: on a thread of its own, under a clock, keeping its output whatever becomes of it.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use bashkit::{Error, LimitExceeded};

use crate::interpreter::interpreter_builder;
use crate::limits::{MAX_OUTPUT, find_limit_message};
use crate::output::budget::{fit_stderr, fit_stdout};
use crate::output::capture::OutputCapture;
use crate::resources::ShellResources;
use crate::vfs::filesystem::Vfs;
use crate::vfs::journal::JournalRecord;
use crate::vfs::mount::Mount;
use crate::worker::{WorkerEvent, WorkerJob, spawn_worker};

/// The name of the threads that run commands. A panic on such a thread is caught, and is reported as a failure of the
/// command.
pub const THREAD_NAME: &str = jineng_documents::THREAD_NAME;
/// How long past its time a command gets to notice, before its thread is abandoned.
const GRACE: Duration = Duration::from_millis(500);
const MAX_NOTES: usize = 3;
const TIMED_OUT: i32 = 124;
const OVER_LIMIT: i32 = 125;

/// How a [`Shell`] behaves.
#[derive(Debug, Clone)]
pub struct ShellSettings {
    /// How long one command line may run.
    pub timeout: Duration,
    /// Whether files keep their byte order marks and carriage returns, as they do in bash.
    pub exact: bool,
    /// A folder for converted documents, which can always be deleted.
    pub cache: Option<PathBuf>,
}

/// What a command line printed, made to fit a budget.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Answer {
    /// Standard output, with table rows labelled. If it was cut, it ends by saying how to get the rest.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
    /// The command's exit code; 124 if its time ran out, and 125 if it met another limit.
    pub exit_code: i32,
    /// Whether the budget cut the output.
    pub truncated: bool,
}

/// A shell, which keeps its folder and variables from one command line to the next.
pub struct Shell {
    world: Arc<ShellResources>,
    worker: Option<Sender<WorkerJob>>,
    folder: String,
}

impl Shell {
    /// A shell that starts in the first mount.
    pub fn new(mounts: Vec<Mount>, settings: ShellSettings) -> Self {
        let vfs = Arc::new(Vfs::new(mounts, !settings.exact, settings.cache));
        let folder = vfs.start();
        let world = Arc::new(ShellResources { vfs, timeout: settings.timeout, interpreter_builder });
        Self { world, worker: None, folder }
    }

    /// The folder that the next command line starts in.
    pub fn folder(&self) -> &str {
        &self.folder
    }

    /// Runs a command line, passing on its output as it comes. Fails only if `out` or `err` does.
    pub fn stream(&mut self, command: &str, out: &mut dyn Write, err: &mut dyn Write) -> io::Result<i32> {
        self.run(command, out, err).map(|(code, _)| code)
    }

    /// Runs a command line for a reader who pays by the token.
    pub fn answer(&mut self, command: &str, budget: usize) -> Answer {
        let mut out = OutputCapture::for_budget(budget);
        let mut err = OutputCapture::for_budget(budget);
        let (exit_code, record) = self.run(command, &mut out, &mut err).unwrap_or_else(|error| {
            let _ = writeln!(err, "jineng: the shell cannot start: {error}");
            (OVER_LIMIT, JournalRecord::default())
        });
        let stderr = fit_stderr(&err, budget / 4);
        let left = budget - jineng_text::tokens::at_most(&stderr, budget / 4);
        let (stdout, truncated) = fit_stdout(&self.world.vfs, command, &out, &record, left);
        self.world.vfs.journal.take();
        Answer { stdout, stderr, exit_code, truncated }
    }

    fn run(&mut self, command: &str, out: &mut dyn Write, err: &mut dyn Write) -> io::Result<(i32, JournalRecord)> {
        let events = self.submit(command)?;
        let ending = self.relay(&events, out, err)?;
        let record = self.world.vfs.journal.take();
        for note in record.notes.iter().take(MAX_NOTES) {
            writeln!(err, "jineng: {note}")?;
        }
        if let Some(more @ 1..) = record.notes.len().checked_sub(MAX_NOTES) {
            writeln!(err, "jineng: and {more} more like that")?;
        }
        let (code, message) = match (ending, &record.limit) {
            (Err(stopped), _) => stopped,
            (Ok(_), Some(limit)) => {
                (OVER_LIMIT, format!("the output is incomplete, because a limit was met ({limit})"))
            }
            (Ok(code), None) => return Ok((code, record)),
        };
        writeln!(err, "jineng: {message}")?;
        Ok((code, record))
    }

    fn submit(&mut self, command: &str) -> io::Result<Receiver<WorkerEvent>> {
        let worker = match self.worker.take() {
            Some(worker) => worker,
            None => spawn_worker(self.world.clone(), self.folder.clone())?,
        };
        let (sender, events) = mpsc::sync_channel(64);
        worker.send((command.to_owned(), sender)).map_err(io::Error::other)?;
        self.worker = Some(worker);
        Ok(events)
    }

    /// The exit code, or else the code and the reason for which the command line was stopped.
    fn relay(
        &mut self,
        events: &Receiver<WorkerEvent>,
        out: &mut dyn Write,
        err: &mut dyn Write,
    ) -> io::Result<Result<i32, (i32, String)>> {
        let timeout = self.world.timeout;
        let timed_out =
            || (TIMED_OUT, format!("stopped after {timeout:?}; narrow the command to fewer files or lines"));
        let deadline = Instant::now() + timeout + GRACE;
        let mut printed = 0;
        let stopped = loop {
            match events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(WorkerEvent::Out(bytes)) if printed + bytes.len() > MAX_OUTPUT => {
                    break (OVER_LIMIT, format!("stopped after {} MiB of output", MAX_OUTPUT >> 20));
                }
                Ok(WorkerEvent::Out(bytes)) => {
                    printed += bytes.len();
                    out.write_all(&bytes)?;
                }
                Ok(WorkerEvent::Err(bytes)) => {
                    if let Some(message) = find_limit_message(&bytes) {
                        self.world.vfs.journal.limit(&message);
                    }
                    out.flush()?;
                    err.write_all(&bytes)?;
                }
                Ok(WorkerEvent::Done(result, folder)) => {
                    self.folder = folder;
                    return Ok(result.map_err(|error| match error {
                        Error::ResourceLimit(LimitExceeded::Timeout(_)) => timed_out(),
                        Error::Parse { .. } => (2, error.to_string()),
                        Error::Io(error) => (1, error.to_string()),
                        _ => (OVER_LIMIT, format!("stopped: {error}")),
                    }));
                }
                Err(RecvTimeoutError::Timeout) => break timed_out(),
                Err(RecvTimeoutError::Disconnected) => break (1, "the command failed unexpectedly".into()),
            }
        };
        // That worker ends when it next prints or looks at the clock. The next command line gets a new one.
        self.worker = None;
        Ok(Err(stopped))
    }
}
