//! Runs a command line on the worker thread, with a time limit. The output so far is kept even if the command line
//! fails or is stopped.

use std::fs::File;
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
use crate::output::sources::sources;
use crate::resources::{EmbedderFn, ShellResources};
use crate::vfs::filesystem::Vfs;
use crate::vfs::journal::JournalRecord;
use crate::vfs::mount::Mount;
use crate::vfs::path::join;
use crate::worker::{WorkerEvent, WorkerJob, spawn_worker};

/// The name of the threads that run commands. A panic on such a thread is caught, and is reported as a failure of the
/// command.
pub const THREAD_NAME: &str = jineng_documents::THREAD_NAME;
/// How long to wait after the timeout for a command to stop by itself. After that, its thread is abandoned.
const GRACE_PERIOD: Duration = Duration::from_millis(500);
const EXIT_TIMED_OUT: i32 = 124;
const EXIT_OVER_LIMIT: i32 = 125;

/// The settings of a [`Shell`].
#[derive(Clone)]
pub struct ShellSettings {
    /// How long one command line may run.
    pub timeout: Duration,
    /// Whether files keep their byte order marks and carriage returns, as they do in bash.
    pub exact: bool,
    /// The folder in which converted documents are cached. It can be deleted at any time.
    pub cache: Option<PathBuf>,
    /// The folder for the search index and the tables. It can be deleted at any time. Shells that mount other folders or
    /// hide other files should each have their own, next to this one.
    pub index_folder: Option<PathBuf>,
    /// The embedding model with which `search` also goes by meaning.
    pub embedder: Option<EmbedderFn>,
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
    /// The files that the output came from, by their paths in the shell.
    pub sources: Vec<String>,
}

/// A shell, which keeps its folder and variables from one command line to the next.
pub struct Shell {
    resources: Arc<ShellResources>,
    worker: Option<Sender<WorkerJob>>,
    folder: String,
}

impl Shell {
    /// Creates a shell that starts in the first mount.
    pub fn new(mounts: Vec<Mount>, settings: ShellSettings) -> Self {
        let ShellSettings { timeout, exact, cache, index_folder, embedder } = settings;
        let vfs = Arc::new(Vfs::new(mounts, !exact, cache));
        let folder = vfs.start_folder();
        let resources = Arc::new(ShellResources { vfs, timeout, index_folder, embedder, interpreter_builder });
        Self { resources, worker: None, folder }
    }

    /// Returns the folder that the next command line starts in.
    pub fn folder(&self) -> &str {
        &self.folder
    }

    /// Opens a file as it is stored, with no conversion. `path` is absolute, or relative to the current folder. A file
    /// that commands cannot see is not found here either.
    pub fn open_original(&self, path: &str) -> io::Result<File> {
        let vfs = &self.resources.vfs;
        vfs.open_original(&vfs.find(&join(&self.folder, path))?).map(|(file, _)| file.into_std())
    }

    /// Runs a command line, writes its output as it arrives, and returns its exit code.
    ///
    /// Fails only if writing to `out` or `err` fails, or if the worker thread cannot be started.
    pub fn stream(&mut self, command: &str, out: &mut dyn Write, err: &mut dyn Write) -> io::Result<i32> {
        self.run(command, out, err).map(|(code, _)| code)
    }

    /// Runs a command line for a model, and fits its output into `budget` tokens.
    pub fn answer(&mut self, command: &str, budget: usize) -> Answer {
        let mut out = OutputCapture::for_budget(budget);
        let mut err = OutputCapture::for_budget(budget);
        let (exit_code, record) = self.run(command, &mut out, &mut err).unwrap_or_else(|error| {
            let _ = writeln!(err, "jineng: the shell cannot start: {error}");
            (EXIT_OVER_LIMIT, JournalRecord::default())
        });
        let stderr = fit_stderr(&err, budget / 4);
        let stdout_budget = budget - jineng_text::tokens::at_most(&stderr, budget / 4);
        let (stdout, truncated) = fit_stdout(&self.resources.vfs, command, &out, &record, stdout_budget);
        let sources = sources(&self.resources.vfs, &self.folder, &stdout, &record);
        self.resources.vfs.journal.take();
        Answer { stdout, stderr, exit_code, truncated, sources }
    }

    /// Runs a command line. Afterwards it prints the journal's notes, and the reason if the command line was stopped.
    fn run(&mut self, command: &str, out: &mut dyn Write, err: &mut dyn Write) -> io::Result<(i32, JournalRecord)> {
        self.resources.vfs.journal.record().started = Some(Instant::now());
        let events = self.submit(command)?;
        let ending = self.forward_output(&events, out, err)?;
        let record = self.resources.vfs.journal.take();
        for message in record.messages() {
            writeln!(err, "jineng: {message}")?;
        }
        let (code, message) = match (ending, &record.limit) {
            (Err(stopped), _) => stopped,
            (Ok(_), Some(limit)) => {
                (EXIT_OVER_LIMIT, format!("the output is incomplete, because a limit was reached ({limit})"))
            }
            (Ok(code), None) => return Ok((code, record)),
        };
        writeln!(err, "jineng: {message}")?;
        Ok((code, record))
    }

    /// Sends a command line to the worker thread, which is started if there is none.
    fn submit(&mut self, command: &str) -> io::Result<Receiver<WorkerEvent>> {
        let worker = match self.worker.take() {
            Some(worker) => worker,
            None => spawn_worker(self.resources.clone(), self.folder.clone())?,
        };
        let (sender, events) = mpsc::sync_channel(16);
        worker.send((command.to_owned(), sender)).map_err(io::Error::other)?;
        self.worker = Some(worker);
        Ok(events)
    }

    /// Copies the worker's output to `out` and `err` until the command line ends.
    ///
    /// The inner result is the exit code. If the command line was stopped, it is an error with an exit code and the
    /// reason.
    fn forward_output(
        &mut self,
        events: &Receiver<WorkerEvent>,
        out: &mut dyn Write,
        err: &mut dyn Write,
    ) -> io::Result<Result<i32, (i32, String)>> {
        let timeout = self.resources.timeout;
        let timed_out =
            || (EXIT_TIMED_OUT, format!("stopped after {timeout:?}; narrow the command to fewer files or lines"));
        let deadline = Instant::now() + timeout + GRACE_PERIOD;
        let mut printed = 0;
        let stopped = loop {
            match events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(WorkerEvent::Out(bytes)) if printed + bytes.len() > MAX_OUTPUT => {
                    break (EXIT_OVER_LIMIT, format!("stopped after {} MiB of output", MAX_OUTPUT >> 20));
                }
                Ok(WorkerEvent::Out(bytes)) => {
                    printed += bytes.len();
                    out.write_all(&bytes)?;
                }
                Ok(WorkerEvent::Err(bytes)) => {
                    if let Some(message) = find_limit_message(&bytes) {
                        self.resources.vfs.journal.report_limit(&message);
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
                        _ => (EXIT_OVER_LIMIT, format!("stopped: {error}")),
                    }));
                }
                Err(RecvTimeoutError::Timeout) => break timed_out(),
                Err(RecvTimeoutError::Disconnected) => break (1, "the command failed unexpectedly".into()),
            }
        };
        // The abandoned worker ends when it next prints or checks the time. The next command line starts a new worker.
        self.worker = None;
        Ok(Err(stopped))
    }
}
