use std::io::Read;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use jineng_runtime::{HookEvent, Options, Runtime};
use serde_json::Value;

use super::{Global, Outcome, answer};
use crate::cli::acting::seconds;
use crate::cli::output;

/// The part of the time limit that is left for the process to start and to end.
const MARGIN: Duration = Duration::from_millis(100);
/// In bytes. An event after a tool call holds that tool's output.
const MAX_EVENT: u64 = 64 << 20;

/// Answer a client's hook: read its event on standard input, and name the skills that fit the prompt
///
/// `jineng connect` installs it. On any failure, or after two seconds, it prints nothing and exits 0.
#[derive(clap::Args)]
pub struct Hook {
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

enum Progress {
    Reply(Value),
    Ended(anyhow::Result<()>),
}

impl Hook {
    /// Whether nothing but the answer may be printed.
    pub(in crate::cli) fn is_quiet(&self) -> bool {
        !self.dry_run
    }

    pub(super) fn run(self, global: &Global) -> Outcome {
        let is_quiet = self.is_quiet();
        match self.answer_in_time(global.options()) {
            Ok(()) => answer(true),
            Err(_) if is_quiet => answer(true),
            Err(error) => Err(error),
        }
    }

    /// The work is done in a thread, which the end of the process stops wherever it is.
    fn answer_in_time(self, options: Options) -> anyhow::Result<()> {
        let (sender, progress) = mpsc::channel();
        let (limit, deadline) = (self.timeout, Instant::now() + self.timeout.saturating_sub(MARGIN));
        std::thread::Builder::new().spawn(move || {
            let ended = self.work(options, |reply| drop(sender.send(Progress::Reply(reply))));
            sender.send(Progress::Ended(ended))
        })?;
        let late =
            |_| anyhow!("there is no answer after {limit:?}; a very large library needs a higher $JINENG_HOOK_TIMEOUT");
        loop {
            match progress.recv_timeout(deadline.saturating_duration_since(Instant::now())).map_err(late)? {
                Progress::Reply(reply) => output::json(&reply)?,
                Progress::Ended(ended) => return ended,
            }
        }
    }

    fn work(self, options: Options, reply: impl FnOnce(Value)) -> anyhow::Result<()> {
        let mut input = Vec::new();
        std::io::stdin().take(MAX_EVENT).read_to_end(&mut input).context("the event cannot be read")?;
        let Some(event) = HookEvent::parse(&input, self.client.as_deref())? else { return Ok(()) };
        let of_environment = || std::env::var("JINENG_DATABASE").ok().filter(|url| !url.is_empty());
        let runtime = Runtime::open(Options {
            project: event.project.clone().or(options.project),
            database: options.database.or_else(of_environment),
            home: self.home,
            // A model takes longer to load than a prompt may wait.
            embed: Some("none".into()),
            ..options
        })?;
        // Freeing a large library would only hold up the answer.
        Ok(Box::leak(Box::new(runtime)).answer_hook(&event, self.dry_run, reply)?)
    }
}
