use std::sync::atomic::Ordering;

use jineng_runtime::Error;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Context, Editor};

use super::{Global, Outcome, answer};
use crate::cli::output::{self, FAINT};
use crate::cli::talking::{self, Talk};

const WELCOME: &str = "/SKILL uses that skill, and Tab completes its name. /new starts over. Ctrl-C stops an answer. /exit or Ctrl-D leaves.";

/// Talk with a model that uses, writes and schedules skills
#[derive(clap::Args)]
pub struct Chat {
    #[command(flatten)]
    talk: Talk,
}

impl Chat {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let session = self.talk.session(global, true)?;
        let mut conversation = self.talk.begin(&session)?;
        let config = Config::builder().completion_type(CompletionType::List).auto_add_history(true).build();
        let mut editor = Editor::<Commands, DefaultHistory>::with_config(config)?;
        output::aside(&format!("{FAINT}{WELCOME}{FAINT:#}"));
        loop {
            editor.set_helper(Some(Commands([conversation.commands(), vec!["new".into(), "exit".into()]].concat())));
            let line = match editor.readline("> ") {
                Err(ReadlineError::Interrupted) => continue,
                Err(ReadlineError::Eof) => return answer(true),
                line => line?,
            };
            match line.trim() {
                "" => {}
                "/exit" => return answer(true),
                "/new" => conversation = self.talk.begin(&session)?,
                text => match talking::turn(&mut conversation, text, global.json) {
                    Err(error) if error.is::<Error>() => output::failure(&error, global.json),
                    other => other?,
                },
            }
            session.attendance.cancel.iter().for_each(|cancel| cancel.store(false, Ordering::Relaxed));
        }
    }
}

/// What can follow a `/`.
struct Commands(Vec<String>);

impl rustyline::completion::Completer for Commands {
    type Candidate = String;

    fn complete(&self, line: &str, at: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let begun = line[..at].strip_prefix('/').map(str::to_lowercase);
        let fitting = self.0.iter().filter(|name| begun.as_ref().is_some_and(|begun| name.starts_with(begun)));
        Ok((0, fitting.map(|name| format!("/{name} ")).collect()))
    }
}

impl rustyline::hint::Hinter for Commands {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Commands {}

impl rustyline::validate::Validator for Commands {}

impl rustyline::Helper for Commands {}
