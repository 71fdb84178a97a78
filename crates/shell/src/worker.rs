//! The thread that owns a shell's interpreter, and runs its command lines one at a time.

use std::io;
use std::sync::mpsc::{self, Sender, SyncSender};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use bashkit::Error;
use jineng_documents::THREAD_NAME;
use regex::Regex;

use crate::interpreter::interpreter_builder;
use crate::resources::{InterpreterOptions, ShellResources};

/// The stack size of the shell's threads. It is large because the parsers recurse, and unused stack costs no memory.
const STACK_SIZE: usize = 64 << 20;

/// The most bytes that bashkit passes on at a time, and the most that are collected into one event.
const PIPE_BYTES: usize = 4 << 10;
const BATCH_BYTES: usize = 128 << 10;

/// A command line, and the channel on which its events are sent.
pub(crate) type WorkerJob = (String, SyncSender<WorkerEvent>);

/// What the worker reports while it runs a command line.
pub(crate) enum WorkerEvent {
    Out(Vec<u8>),
    Err(Vec<u8>),
    /// The command line has ended. This holds its exit code, and the shell's current folder.
    Done(bashkit::Result<i32>, String),
}

/// Collects standard output while it comes as fast as bashkit can pass it on, so that the receiver wakes less often.
struct OutputBatch<'a> {
    events: &'a SyncSender<WorkerEvent>,
    pending: Vec<u8>,
}

impl OutputBatch<'_> {
    fn add_stdout(&mut self, bytes: &[u8]) -> bashkit::Result<()> {
        let is_more_coming = bytes.len() == PIPE_BYTES;
        if is_more_coming && self.pending.is_empty() {
            self.pending.reserve(BATCH_BYTES);
        }
        self.pending.extend(bytes);
        if is_more_coming && self.pending.len() < BATCH_BYTES { Ok(()) } else { self.flush() }
    }

    /// Sends an event, after the output that came before it.
    fn send(&mut self, event: WorkerEvent) -> bashkit::Result<()> {
        self.flush()?;
        self.events.send(event).map_err(|_| Error::Cancelled)
    }

    fn flush(&mut self) -> bashkit::Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        self.events.send(WorkerEvent::Out(std::mem::take(&mut self.pending))).map_err(|_| Error::Cancelled)
    }
}

/// Starts a worker whose interpreter begins in `folder`. The worker ends when the returned sender is dropped.
pub(crate) fn spawn_worker(resources: Arc<ShellResources>, mut folder: String) -> io::Result<Sender<WorkerJob>> {
    let (sender, jobs) = mpsc::channel::<WorkerJob>();
    let executor = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .thread_name(THREAD_NAME)
        .thread_stack_size(STACK_SIZE)
        .build()?;
    std::thread::Builder::new().name(THREAD_NAME.into()).stack_size(STACK_SIZE).spawn(move || {
        let build = |folder: &str, concurrent_pipes| {
            interpreter_builder(
                &resources,
                &InterpreterOptions { folder, depth: 0, use_guards: true, concurrent_pipes },
            )
            .build()
        };
        let mut bash = build(&folder, true);
        let mut concurrent_pipes = true;
        for (command, events) in jobs {
            // Once concurrent pipes are turned off they stay off, because a function that is defined now may be used
            // later.
            if concurrent_pipes && !can_stream(&command) {
                let state = bash.shell_state();
                bash = build(&folder, false);
                concurrent_pipes = false;
                bash.restore_shell_state(&state);
            }
            let output = Mutex::new(OutputBatch { events: &events, pending: Vec::new() });
            let batch = || output.lock().unwrap_or_else(PoisonError::into_inner);
            let execution = bash
                .execute(&command)
                .stdout_fn(|bytes| std::future::ready(batch().add_stdout(&bytes)))
                .stderr_fn(|bytes| std::future::ready(batch().send(WorkerEvent::Err(bytes))));
            let result = executor.block_on(execution.into_future());
            if result.as_ref().is_ok_and(|result| result.stdout_truncated) {
                resources.vfs.journal.report_limit("output size");
            }
            folder = bash.shell_state_view().cwd.to_string_lossy().into_owned();
            let _ = batch().send(WorkerEvent::Done(result.map(|result| result.exit_code), folder.clone()));
        }
        executor.shutdown_background();
    })?;
    Ok(sender)
}

/// Returns whether the stages of this command line's pipes can safely run at the same time.
///
/// In a streaming pipe, bashkit gives a command all of the input even if the command reads none of it. So
/// `ls | while read f; do cat $f; done` would stop after one iteration. If several commands may share one input, the
/// stages must run one after another instead. Returning false unnecessarily only costs memory.
fn can_stream(command: &str) -> bool {
    static SHARES_INPUT: LazyLock<Regex> = LazyLock::new(|| {
        let compound = r"\|&?\s*[{(]\s|\|&?\s*(?:while|until|for|if|case|eval|source|sh|bash)\s|\|\s*\([a-z]+[ ;]|\(\)\s*[{(]|\bfunction\s";
        Regex::new(compound).expect("the pattern is valid")
    });
    !command.contains('|') && !command.contains("()") || !SHARES_INPUT.is_match(command)
}
