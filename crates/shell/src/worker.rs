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

pub(crate) type WorkerJob = (String, SyncSender<WorkerEvent>);

pub(crate) enum WorkerEvent {
    Out(Vec<u8>),
    Err(Vec<u8>),
    /// The exit code, and the folder that the shell is then in.
    Done(bashkit::Result<i32>, String),
}

pub(crate) fn spawn_worker(world: Arc<ShellResources>, mut folder: String) -> io::Result<Sender<WorkerJob>> {
    let (sender, jobs) = mpsc::channel::<WorkerJob>();
    let executor = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .thread_name(THREAD_NAME)
        .thread_stack_size(STACK_SIZE)
        .build()?;
    std::thread::Builder::new().name(THREAD_NAME.into()).stack_size(STACK_SIZE).spawn(move || {
        let build = |folder: &str, streams| {
            interpreter_builder(&world, &InterpreterOptions { folder, depth: 0, guards: true, streams }).build()
        };
        let mut bash = build(&folder, true);
        let mut streams = true;
        for (command, events) in jobs {
            // It stays off, because a function defined now may be used later.
            if streams && !can_stream(&command) {
                let state = bash.shell_state();
                bash = build(&folder, false);
                streams = false;
                bash.restore_shell_state(&state);
            }
            let send = |event: WorkerEvent| std::future::ready(events.send(event).map_err(|_| Error::Cancelled));
            let execution = bash
                .execute(&command)
                .stdout_fn(|bytes| send(WorkerEvent::Out(bytes)))
                .stderr_fn(|bytes| send(WorkerEvent::Err(bytes)));
            let result = executor.block_on(execution.into_future());
            if result.as_ref().is_ok_and(|result| result.stdout_truncated) {
                world.vfs.journal.limit("output size");
            }
            folder = bash.shell_state_view().cwd.to_string_lossy().into_owned();
            let _ = events.send(WorkerEvent::Done(result.map(|result| result.exit_code), folder.clone()));
        }
        executor.shutdown_background();
    })?;
    Ok(sender)
}

/// In a streaming pipe bashkit gives a command all of the input, even if it reads none, so
/// `ls | while read f; do cat $f; done` would stop after one turn. A command line that may share its input between
/// commands runs its stages one after another instead. A false alarm costs only memory.
fn can_stream(command: &str) -> bool {
    static SHARES_INPUT: LazyLock<Regex> = LazyLock::new(|| {
        let compound = r"\|&?\s*[{(]\s|\|&?\s*(?:while|until|for|if|case|eval|source|sh|bash)\s|\|\s*\([a-z]+[ ;]|\(\)\s*[{(]|\bfunction\s";
        Regex::new(compound).expect("the pattern is valid")
    });
    !command.contains('|') && !command.contains("()") || !SHARES_INPUT.is_match(command)
}
