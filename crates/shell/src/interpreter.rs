//! bashkit, cut down to reading and given jineng's commands.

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

const MAX_VARIABLES: usize = 64 << 20;
const MAX_JQ_VALUES: usize = 48 << 20;
const MAX_WORDS: usize = 1_000_000;

/// The parts of the language that bashkit implements as commands.
const LANGUAGE: &str = ". : [ alias bash break builtin cd command continue declare dirs echo eval exec exit export \
    false getopts let local mapfile popd printf pushd pwd read readarray readonly return set sh shift shopt source \
    test trap true type typeset unalias unset wait";
/// bashkit's utilities that only read.
const UTILITIES: &str = "base64 basename cksum cmp column comm cut date diff dirname du env expand expr file find \
    fmt fold hexdump iconv join jq md5sum nl numfmt od paste printenv readlink realpath rev rg sed sha1sum sha256sum \
    shuf sleep sort stat strings tac tail tee timeout tr tree unexpand uniq wc which xxd";
const WRITERS: &str = "chmod chown cp dd install ln mkdir mktemp mv patch rm rmdir touch truncate";

pub(crate) fn interpreter_builder(world: &Arc<ShellResources>, place: &InterpreterOptions<'_>) -> bashkit::BashBuilder {
    let mut builder = Bash::builder()
        .fs(Arc::new(PosixFs::new(VfsBackend(world.vfs.clone()))))
        .readonly_filesystem(true)
        .rootfs(false)
        .follow_symlinks(false)
        .cwd(place.folder)
        .concurrent_jobs(place.streams)
        .env("HOME", world.vfs.start())
        .env("LANG", "C.UTF-8")
        .limits(limits(world.timeout, place))
        .session_limits(SessionLimits::unlimited())
        .memory_limits(MemoryLimits {
            max_total_variable_bytes: MAX_VARIABLES,
            max_array_entries: MAX_WORDS,
            ..MemoryLimits::default()
        })
        .builtin_filter(|name| is_among(LANGUAGE, name) || is_among(UTILITIES, name))
        .command_resolver(Arc::new(UnknownCommandResolver));
    for (name, run) in commands::table(place.guards) {
        builder = builder.command(name, CommandAdapter { run, world: world.clone(), depth: place.depth });
    }
    builder
}

/// Time bounds the work, so the counts of commands and loop turns need no bound of their own.
fn limits(timeout: Duration, place: &InterpreterOptions<'_>) -> ExecutionLimits {
    const UNBOUNDED: usize = usize::MAX / 4;
    ExecutionLimits {
        timeout,
        max_work_units: UNBOUNDED as u64,
        max_aggregate_input_bytes: UNBOUNDED as u64,
        max_commands: UNBOUNDED,
        max_loop_iterations: UNBOUNDED,
        max_total_loop_iterations: UNBOUNDED,
        // Just above the shell's own limit, which comes with a better message.
        max_stdout_bytes: MAX_OUTPUT + (1 << 20),
        max_live_intermediate_bytes: if place.guards { 2 * MAX_OUTPUT } else { MAX_JQ_VALUES } as u64,
        max_word_split_fields: MAX_WORDS,
        max_word_split_bytes: MAX_VARIABLES,
        ..ExecutionLimits::default()
    }
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

/// Answers for every command that does not exist.
struct UnknownCommandResolver;

impl CommandResolver for UnknownCommandResolver {
    fn resolve(&self, name: &str) -> Option<Arc<dyn Builtin>> {
        if is_among(WRITERS, name) {
            return Some(Arc::new(RefusedCommand(format!("{name}: this shell is read-only\n"), 1)));
        }
        let mut names: Vec<&str> = commands::table(false).map(|(name, _)| name).chain(UTILITIES.split(' ')).collect();
        names.sort_unstable();
        names.dedup();
        let message =
            format!("{name}: command not found. No programs run here; besides bash's own, the commands are: ");
        Some(Arc::new(RefusedCommand(message + &names.join(" ") + "\n", 127)))
    }
}

struct RefusedCommand(String, i32);

#[async_trait]
impl Builtin for RefusedCommand {
    async fn execute(&self, _: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        Ok(ExecResult::err(self.0.clone(), self.1))
    }
}
