//! Running a command line: on a thread of its own, under a clock, keeping its output whatever becomes of it.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use bashkit::{Error, LimitExceeded};
use regex::bytes::Regex;

use crate::help;
use crate::interpreter::{MAX_OUTPUT, Place, World, can_stream, interpreter};
use crate::vfs::{Mount, Record, Vfs};

/// The name of the threads that run commands. A panic on one fails its command and is reported as that.
pub const THREAD_NAME: &str = jineng_documents::THREAD_NAME;
/// Parsers recurse; untouched stack costs nothing.
const STACK: usize = 64 << 20;
/// How long past its time a command gets to notice, before its thread is abandoned.
const GRACE: Duration = Duration::from_millis(500);
const MAX_NOTES: usize = 3;
const TIMED_OUT: i32 = 124;
const OVER_LIMIT: i32 = 125;

/// How bashkit's commands say that they gave up. In a pipe, their exit code would be lost.
pub(crate) static LIMIT_MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"(?m)^\w+: .*(?:limit.* (?:exceeded|reached)|exceeds limit|execution timed out|output truncated).*";
    Regex::new(words).expect("the pattern is valid")
});

/// How a [`Shell`] behaves.
#[derive(Debug, Clone)]
pub struct Settings {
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
    world: Arc<World>,
    worker: Option<Sender<Job>>,
    folder: String,
}

type Job = (String, SyncSender<Event>);

enum Event {
    Out(Vec<u8>),
    Err(Vec<u8>),
    /// The exit code, and the folder that the shell is then in.
    Done(bashkit::Result<i32>, String),
}

impl Shell {
    /// A shell that starts in the first mount.
    pub fn new(mounts: Vec<Mount>, settings: Settings) -> Self {
        let vfs = Arc::new(Vfs::new(mounts, !settings.exact, settings.cache));
        Self { folder: vfs.start(), world: Arc::new(World { vfs, timeout: settings.timeout }), worker: None }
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
        let (mut out, mut err) = (help::Capture::for_budget(budget), help::Capture::for_budget(budget));
        let (exit_code, record) = self.run(command, &mut out, &mut err).unwrap_or_else(|error| {
            let _ = writeln!(err, "jineng: the shell cannot start: {error}");
            (OVER_LIMIT, Record::default())
        });
        let stderr = help::errors(&err, budget / 4);
        let left = budget - jineng_text::tokens::at_most(&stderr, budget / 4);
        let (stdout, truncated) = help::output(&self.world.vfs, command, &out, &record, left);
        self.world.vfs.journal.take();
        Answer { stdout, stderr, exit_code, truncated }
    }

    fn run(&mut self, command: &str, out: &mut dyn Write, err: &mut dyn Write) -> io::Result<(i32, Record)> {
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

    fn submit(&mut self, command: &str) -> io::Result<Receiver<Event>> {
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
        events: &Receiver<Event>,
        out: &mut dyn Write,
        err: &mut dyn Write,
    ) -> io::Result<Result<i32, (i32, String)>> {
        let timeout = self.world.timeout;
        let timed_out =
            || (TIMED_OUT, format!("stopped after {timeout:?}; narrow the command to fewer files or lines"));
        let (deadline, mut printed) = (Instant::now() + timeout + GRACE, 0);
        let stopped = loop {
            match events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Event::Out(bytes)) if printed + bytes.len() > MAX_OUTPUT => {
                    break (OVER_LIMIT, format!("stopped after {} MiB of output", MAX_OUTPUT >> 20));
                }
                Ok(Event::Out(bytes)) => {
                    printed += bytes.len();
                    out.write_all(&bytes)?;
                }
                Ok(Event::Err(bytes)) => {
                    if let Some(found) = LIMIT_MESSAGE.find(&bytes) {
                        self.world.vfs.journal.limit(&String::from_utf8_lossy(found.as_bytes()));
                    }
                    out.flush()?;
                    err.write_all(&bytes)?;
                }
                Ok(Event::Done(result, folder)) => {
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

fn spawn_worker(world: Arc<World>, mut folder: String) -> io::Result<Sender<Job>> {
    let (sender, jobs) = mpsc::channel::<Job>();
    let executor = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .thread_name(THREAD_NAME)
        .thread_stack_size(STACK)
        .build()?;
    std::thread::Builder::new().name(THREAD_NAME.into()).stack_size(STACK).spawn(move || {
        let build =
            |folder: &str, streams| interpreter(&world, &Place { folder, depth: 0, guards: true, streams }).build();
        let (mut bash, mut streams) = (build(&folder, true), true);
        for (command, events) in jobs {
            // It stays off, because a function defined now may be used later.
            if streams && !can_stream(&command) {
                let state = bash.shell_state();
                (bash, streams) = (build(&folder, false), false);
                bash.restore_shell_state(&state);
            }
            let send = |event: Event| std::future::ready(events.send(event).map_err(|_| Error::Cancelled));
            let execution = bash
                .execute(&command)
                .stdout_fn(|bytes| send(Event::Out(bytes)))
                .stderr_fn(|bytes| send(Event::Err(bytes)));
            let result = executor.block_on(execution.into_future());
            if result.as_ref().is_ok_and(|result| result.stdout_truncated) {
                world.vfs.journal.limit("output size");
            }
            folder = bash.shell_state_view().cwd.to_string_lossy().into_owned();
            let _ = events.send(Event::Done(result.map(|result| result.exit_code), folder.clone()));
        }
        executor.shutdown_background();
    })?;
    Ok(sender)
}
