//! The thread that owns a shell's interpreter, and runs its command lines one at a time.

use std::io;
use std::sync::mpsc::{self, Sender, SyncSender};
use std::sync::{Arc, LazyLock};

use bashkit::Error;
use jineng_documents::THREAD_NAME;
use regex::Regex;

use crate::interpreter::interpreter_builder;
use crate::resources::{InterpreterOptions, ShellResources};

/// The stack size of the shell's threads. It is large because the parsers recurse, and unused stack costs no memory.
const STACK_SIZE: usize = 64 << 20;

/// A command line, and the channel on which its events are sent.
pub(crate) type WorkerJob = (String, SyncSender<WorkerEvent>);

/// What the worker reports while it runs a command line.
pub(crate) enum WorkerEvent {
    Out(Vec<u8>),
    Err(Vec<u8>),
    /// The command line has ended. This holds its exit code, and the shell's current folder.
    Done(bashkit::Result<i32>, String),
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
            let send = |event: WorkerEvent| std::future::ready(events.send(event).map_err(|_| Error::Cancelled));
            let execution = bash
                .execute(&command)
                .stdout_fn(|bytes| send(WorkerEvent::Out(bytes)))
                .stderr_fn(|bytes| send(WorkerEvent::Err(bytes)));
            let result = executor.block_on(execution.into_future());
            if result.as_ref().is_ok_and(|result| result.stdout_truncated) {
                resources.vfs.journal.report_limit("output size");
            }
            folder = bash.shell_state_view().cwd.to_string_lossy().into_owned();
            let _ = events.send(WorkerEvent::Done(result.map(|result| result.exit_code), folder.clone()));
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
