//! Configures bashkit: it keeps only the commands that read, adds this crate's commands, and sets the limits.

use std::sync::Arc;
use std::time::Duration;

use bashkit::{
    Bash, Builtin, BuiltinContext, CommandResolver, ExecResult, ExecutionLimits, MemoryLimits, PosixFs, SessionLimits,
    async_trait,
};

use crate::commands;
use crate::invocation::adapter::CommandAdapter;
use crate::limits::MAX_OUTPUT;
use crate::resources::{InterpreterOptions, ShellResources};
use crate::vfs::backend::VfsBackend;

const MAX_VARIABLE_BYTES: usize = 64 << 20;
const MAX_JQ_VALUE_BYTES: usize = 48 << 20;
/// The most array entries, and the most words that one expansion may produce.
const MAX_WORDS: usize = 1_000_000;

/// The parts of the bash language that bashkit implements as commands.
const SHELL_BUILTINS: &str = ". : [ alias bash break builtin cd command continue declare dirs echo eval exec exit export \
    false getopts let local mapfile popd printf pushd pwd read readarray readonly return set sh shift shopt source \
    test trap true type typeset unalias unset wait";
/// The utilities of bashkit that are kept, because they only read.
const UTILITIES: &str = "base64 basename cksum cmp comm cut date diff dirname du env expand expr file find \
    fmt fold hexdump iconv join jq md5sum nl numfmt od paste printenv readlink realpath rev rg sed sha1sum sha256sum \
    shuf sleep sort stat strings tac tail tee timeout tr tree unexpand uniq wc which xxd";
/// The commands that are refused with a message that the shell is read-only.
const WRITING_COMMANDS: &str = "chmod chown cp dd install ln mkdir mktemp mv patch rm rmdir touch truncate";

/// Returns a builder for a read-only interpreter over the shell's mounts.
pub(crate) fn interpreter_builder(
    resources: &Arc<ShellResources>,
    options: &InterpreterOptions<'_>,
) -> bashkit::BashBuilder {
    let mut builder = Bash::builder()
        .fs(Arc::new(PosixFs::new(VfsBackend(resources.vfs.clone()))))
        .readonly_filesystem(true)
        .rootfs(false)
        .follow_symlinks(false)
        .cwd(options.folder)
        .concurrent_jobs(options.concurrent_pipes)
        .env("HOME", resources.vfs.start_folder())
        .env("LANG", "C.UTF-8")
        .limits(limits(resources.timeout, options))
        .session_limits(SessionLimits::unlimited())
        .memory_limits(MemoryLimits {
            max_total_variable_bytes: MAX_VARIABLE_BYTES,
            max_array_entries: MAX_WORDS,
            ..MemoryLimits::default()
        })
        .builtin_filter(|name| is_listed(SHELL_BUILTINS, name) || is_listed(UTILITIES, name))
        .command_resolver(Arc::new(UnknownCommandResolver));
    for (name, run) in commands::all(options.use_guards) {
        builder = builder.command(name, CommandAdapter { run, resources: resources.clone(), depth: options.depth });
    }
    builder
}

/// Returns bashkit's limits. The timeout limits the work, so the numbers of commands and loop iterations are unlimited.
fn limits(timeout: Duration, options: &InterpreterOptions<'_>) -> ExecutionLimits {
    const UNBOUNDED: usize = usize::MAX / 4;
    ExecutionLimits {
        timeout,
        max_work_units: UNBOUNDED as u64,
        max_aggregate_input_bytes: UNBOUNDED as u64,
        max_commands: UNBOUNDED,
        max_loop_iterations: UNBOUNDED,
        max_total_loop_iterations: UNBOUNDED,
        // This is just above the shell's own limit, so that the shell's clearer message is the one that is shown.
        max_stdout_bytes: MAX_OUTPUT + (1 << 20),
        max_live_intermediate_bytes: if options.use_guards { 2 * MAX_OUTPUT } else { MAX_JQ_VALUE_BYTES } as u64,
        max_word_split_fields: MAX_WORDS,
        max_word_split_bytes: MAX_VARIABLE_BYTES,
        ..ExecutionLimits::default()
    }
}

/// Returns whether `name` is in a list of names that are separated by spaces.
fn is_listed(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

/// Supplies an error message for every command that does not exist.
struct UnknownCommandResolver;

impl CommandResolver for UnknownCommandResolver {
    fn resolve(&self, name: &str) -> Option<Arc<dyn Builtin>> {
        if is_listed(WRITING_COMMANDS, name) {
            let message = format!("{name}: this shell is read-only\n");
            return Some(Arc::new(RefusedCommand { message, exit_code: 1 }));
        }
        let mut names: Vec<&str> = commands::all(false).map(|(name, _)| name).chain(UTILITIES.split(' ')).collect();
        names.sort_unstable();
        names.dedup();
        let message = format!("{name}: command not found. This shell runs no programs. It has bash's builtins and: ");
        Some(Arc::new(RefusedCommand { message: message + &names.join(" ") + "\n", exit_code: 127 }))
    }
}

/// A command that only prints an error.
struct RefusedCommand {
    message: String,
    exit_code: i32,
}

#[async_trait]
impl Builtin for RefusedCommand {
    async fn execute(&self, _: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        Ok(ExecResult::err(self.message.clone(), self.exit_code))
    }
}
