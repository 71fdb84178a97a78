use jineng_core::Error;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Context, Editor};

use crate::cli::agent_options::AgentFlags;
use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output::{self, FAINT};

const WELCOME: &str = "/SKILL uses that skill, and Tab completes its name. /save NAME turns the last answer into a script.\n\
    /new starts over. Ctrl-C stops an answer. /exit or Ctrl-D leaves.";

/// Talk with a model that uses, writes and schedules skills
#[derive(clap::Args)]
pub struct ChatCommand {
    #[command(flatten)]
    flags: AgentFlags,
}

impl ChatCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let mut setup = self.flags.set_up(global, true)?;
        let mut conversation = setup.new_conversation()?;
        let config = Config::builder().completion_type(CompletionType::List).auto_add_history(true).build();
        let mut editor = Editor::<SlashCommands, DefaultHistory>::with_config(config)?;
        output::aside(&format!("{FAINT}{WELCOME}{FAINT:#}"));
        loop {
            editor.set_helper(Some(SlashCommands(
                [conversation.session().invocable(), vec!["new".into(), "save".into(), "exit".into()]].concat(),
            )));
            let line = match editor.readline("> ") {
                Err(ReadlineError::Interrupted) => continue,
                Err(ReadlineError::Eof) => return exit_with(true),
                line => line?,
            };
            // A skill named `save` keeps its command.
            let has_own_save = conversation.session().invocable().iter().any(|name| name == "save");
            let done = match Vec::from_iter(line.split_whitespace())[..] {
                [] => Ok(()),
                ["/exit"] => return exit_with(true),
                ["/new"] => setup.new_conversation().map(|new| conversation = new).map_err(Into::into),
                ["/save", ref name @ ..] if !has_own_save => setup.save(&name.join(" "), global.json),
                _ => setup.turn(&mut conversation, line.trim(), global.json),
            };
            match done {
                Err(error) if error.is::<Error>() => output::failure(&error, global.json),
                other => other?,
            }
            conversation.session().cancellation().reset();
        }
    }
}

/// Completes the names that can follow a `/`.
struct SlashCommands(Vec<String>);

impl rustyline::completion::Completer for SlashCommands {
    type Candidate = String;

    fn complete(&self, line: &str, at: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let prefix = line[..at].strip_prefix('/').map(str::to_lowercase);
        let matching = self.0.iter().filter(|name| prefix.as_ref().is_some_and(|prefix| name.starts_with(prefix)));
        Ok((0, matching.map(|name| format!("/{name} ")).collect()))
    }
}

impl rustyline::hint::Hinter for SlashCommands {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for SlashCommands {}

impl rustyline::validate::Validator for SlashCommands {}

impl rustyline::Helper for SlashCommands {}
