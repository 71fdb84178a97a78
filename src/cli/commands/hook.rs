use std::io::Read;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use jineng_clients::{HookEvent, answer_hook};
use jineng_core::{Library, LibraryOptions};
use serde_json::Value;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output;
use crate::cli::run_options::seconds;

/// The part of the time limit that is left for the process to start and to end.
const MARGIN: Duration = Duration::from_millis(100);
/// The most bytes of an event. One that follows a tool call includes that tool's output. Parsed JSON can take 17
/// times its size in memory.
const MAX_EVENT: u64 = 16 << 20;

/// Name the skills that fit a client's prompt; `connect` sets it up
///
/// It reads the client's event on standard input. If it fails or takes over two seconds, it exits 0 and prints no error.
#[derive(clap::Args)]
pub struct HookCommand {
    /// claude-code, codex, gemini, qwen, opencode or cursor [default: the one that the event looks like]
    #[arg(long, value_name = "NAME")]
    client: Option<String>,
    /// Use this folder as $JINENG_HOME
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", default_value = "2", env = "JINENG_HOOK_TIMEOUT", hide_env_values = true, value_parser = seconds)]
    timeout: Duration,
    /// Record nothing, and report a failure as other commands do
    #[arg(long)]
    dry_run: bool,
}

enum WorkerMessage {
    Reply(Value),
    Ended(anyhow::Result<()>),
}

impl HookCommand {
    /// Returns whether nothing but the answer may be printed.
    pub(in crate::cli) fn is_quiet(&self) -> bool {
        !self.dry_run
    }

    pub(super) fn run(self, global: &Global) -> CommandResult {
        let is_quiet = self.is_quiet();
        match self.answer_in_time(global.options()) {
            Ok(()) => exit_with(true),
            Err(_) if is_quiet => exit_with(true),
            Err(error) => Err(error),
        }
    }

    /// Does the work in another thread, so that the process can end at the deadline whatever that thread is doing.
    fn answer_in_time(self, options: LibraryOptions) -> anyhow::Result<()> {
        let (sender, progress) = mpsc::channel();
        let limit = self.timeout;
        let deadline = Instant::now() + limit.saturating_sub(MARGIN);
        std::thread::Builder::new().spawn(move || {
            let ended = self.work(options, |reply| drop(sender.send(WorkerMessage::Reply(reply))));
            sender.send(WorkerMessage::Ended(ended))
        })?;
        let late =
            |_| anyhow!("there is no answer after {limit:?}; a very large library needs a higher $JINENG_HOOK_TIMEOUT");
        loop {
            match progress.recv_timeout(deadline.saturating_duration_since(Instant::now())).map_err(late)? {
                WorkerMessage::Reply(reply) => output::json(&reply)?,
                WorkerMessage::Ended(ended) => return ended,
            }
        }
    }

    fn work(self, options: LibraryOptions, reply: impl FnOnce(Value)) -> anyhow::Result<()> {
        let mut input = Vec::new();
        std::io::stdin().take(MAX_EVENT + 1).read_to_end(&mut input).context("the event cannot be read")?;
        anyhow::ensure!(input.len() as u64 <= MAX_EVENT, "the event is larger than {} MiB", MAX_EVENT >> 20);
        let Some(event) = HookEvent::parse(&input, self.client.as_deref())? else { return Ok(()) };
        let of_environment = || std::env::var("JINENG_DATABASE").ok().filter(|url| !url.is_empty());
        let library = Library::open(LibraryOptions {
            project: event.project.clone().or(options.project),
            database: options.database.or_else(of_environment),
            home: self.home,
            // An embedding model takes longer to load than a prompt may wait.
            embed: Some("none".into()),
            only_searches: true,
            ..options
        })?;
        // Freeing a large library would only hold up the answer.
        Ok(answer_hook(Box::leak(Box::new(library)), &event, self.dry_run, reply)?)
    }
}
