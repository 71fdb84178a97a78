//! bashkit, cut down to reading and given jineng's commands.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use bashkit::{
    Bash, Builtin, BuiltinContext, CommandResolver, ExecResult, ExecutionLimits, MemoryLimits, PosixFs, SessionLimits,
    async_trait,
};
use regex::Regex;

use crate::commands::{self, Adapter};
use crate::vfs::{Backend, Vfs};

/// What one command line may print, and what it may hold between two commands, in bytes.
pub(crate) const MAX_OUTPUT: usize = 256 << 20;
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

/// What every interpreter of one shell shares.
pub(crate) struct World {
    pub vfs: Arc<Vfs>,
    pub timeout: Duration,
}

/// What sets one interpreter apart.
pub(crate) struct Place<'a> {
    pub folder: &'a str,
    /// How many commands enclose it: some run a command line of their own.
    pub depth: usize,
    /// False inside a guard, which is where bashkit's own commands of those names run.
    pub guards: bool,
    /// Whether the stages of a pipe run together. See [`can_stream`].
    pub streams: bool,
}

/// In a streaming pipe bashkit gives a command all of the input, even if it reads none, so
/// `ls | while read f; do cat $f; done` would stop after one turn. A command line that may share its input between
/// commands runs its stages one after another instead. A false alarm costs only memory.
pub(crate) fn can_stream(command: &str) -> bool {
    static SHARES_INPUT: LazyLock<Regex> = LazyLock::new(|| {
        let compound = r"\|&?\s*[{(]\s|\|&?\s*(?:while|until|for|if|case|eval|source|sh|bash)\s|\|\s*\([a-z]+[ ;]|\(\)\s*[{(]|\bfunction\s";
        Regex::new(compound).expect("the pattern is valid")
    });
    !command.contains('|') && !command.contains("()") || !SHARES_INPUT.is_match(command)
}

pub(crate) fn interpreter(world: &Arc<World>, place: &Place<'_>) -> bashkit::BashBuilder {
    let mut builder = Bash::builder()
        .fs(Arc::new(PosixFs::new(Backend(world.vfs.clone()))))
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
        .command_resolver(Arc::new(Unknown));
    for (name, run) in commands::table(place.guards) {
        builder = builder.command(name, Adapter { run, world: world.clone(), depth: place.depth });
    }
    builder
}

/// Time bounds the work, so the counts of commands and loop turns need no bound of their own.
fn limits(timeout: Duration, place: &Place<'_>) -> ExecutionLimits {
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
struct Unknown;

impl CommandResolver for Unknown {
    fn resolve(&self, name: &str) -> Option<Arc<dyn Builtin>> {
        if is_among(WRITERS, name) {
            return Some(Arc::new(Refusal(format!("{name}: this shell is read-only\n"), 1)));
        }
        let mut names: Vec<&str> = commands::table(false).map(|(name, _)| name).chain(UTILITIES.split(' ')).collect();
        names.sort_unstable();
        names.dedup();
        let message =
            format!("{name}: command not found. No programs run here; besides bash's own, the commands are: ");
        Some(Arc::new(Refusal(message + &names.join(" ") + "\n", 127)))
    }
}

struct Refusal(String, i32);

#[async_trait]
impl Builtin for Refusal {
    async fn execute(&self, _: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        Ok(ExecResult::err(self.0.clone(), self.1))
    }
}
