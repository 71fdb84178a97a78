//! Runs one of this crate's commands, which are blocking functions, as an async bashkit command.

use std::io::{BufWriter, ErrorKind, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bashkit::{Command, CommandContext, CommandOutput, CommandStatus, async_trait};
use tokio::runtime::Handle;

use super::call::CommandCall;
use super::error::{CommandError, CommandResult};
use super::streams::CommandWriter;
use crate::resources::ShellResources;
use crate::vfs::error::unix_message;

/// The function that implements a command.
pub(crate) type CommandFn = fn(&mut CommandCall) -> CommandResult;

/// A bashkit command that calls `run` on a blocking thread.
pub(crate) struct CommandAdapter {
    pub run: CommandFn,
    pub resources: Arc<ShellResources>,
    /// How many commands enclose the interpreter that this command is registered in.
    pub depth: usize,
}

#[async_trait]
impl Command for CommandAdapter {
    async fn execute(&self, context: CommandContext<'_>) -> bashkit::Result<CommandStatus> {
        let stop = StopOnDrop::default();
        let handle = Handle::current();
        let run = self.run;
        let sink = |output: &CommandOutput| CommandWriter { output: output.clone(), handle: handle.clone() };
        let mut call = CommandCall {
            name: context.name.to_owned(),
            args: context.args.to_vec(),
            env: context.env.clone(),
            out: BufWriter::with_capacity(16 << 10, sink(&context.stdout)),
            err: sink(&context.stderr),
            folder: context.cwd.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            stdin: context.stdin.clone(),
            devices: context.fs.clone(),
            stopped: stop.0.clone(),
            resources: self.resources.clone(),
            depth: self.depth,
            handle: handle.clone(),
        };
        match tokio::task::spawn_blocking(move || run_to_exit_code(&mut call, run)).await {
            Ok(code) => Ok(CommandStatus::with_code(code)),
            Err(_) => {
                let message = format!("{}: failed unexpectedly", context.name);
                self.resources.vfs.journal.report_limit(&message);
                context.stderr.write_all((message + "\n").as_bytes()).await.map(|()| CommandStatus::with_code(2))
            }
        }
    }
}

/// Sets a flag when it is dropped. bashkit stops a command by dropping its future, and without the flag the command's
/// thread would not notice that.
#[derive(Default)]
struct StopOnDrop(Arc<AtomicBool>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Runs a command, prints its error if it fails, and returns its exit code.
fn run_to_exit_code(call: &mut CommandCall, run: CommandFn) -> i32 {
    let outcome = run(call);
    let (code, message) = match outcome.and_then(|code| Ok(call.out.flush().map(|()| code)?)) {
        Ok(code) => return code,
        Err(CommandError::HelpPrinted) => return 0,
        Err(CommandError::Io(error)) if error.kind() == ErrorKind::BrokenPipe => return 141,
        Err(CommandError::Io(error)) => (2, unix_message(&error)),
        Err(CommandError::Invalid(message)) => (2, message),
        Err(CommandError::Limit(message)) => {
            call.vfs().journal.report_limit(&format!("{}: {message}", call.name));
            (2, message)
        }
    };
    call.print_error(&message);
    code
}
