//! What `ask` and `chat` have in common: their flags, and showing a turn as it happens.

use std::io::{self, IsTerminal, Write};

use jineng_agent::{Conversation, TurnEvent};
use jineng_api::{Caller, Session};
use jineng_core::{Error, LibraryOptions};
use jineng_execution::{RunControl, RunSession};
use jineng_runtime::{ModelChoice, Runtime};
use jineng_text::{clip, one_line};
use serde_json::Value;
use signal_hook::consts::SIGINT;

use super::global::Global;
use super::output::{self, FAINT, Spinner, WARNING};
use super::run_options::terminal_control;

#[derive(clap::Args)]
pub struct AgentFlags {
    /// The model's name [default: `name` under [model] in the config]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// An OpenAI-compatible server, as in http://localhost:11434/v1. Its key is $JINENG_API_KEY
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Allow this, until the command ends, for any skill that the model uses. Repeatable
    #[arg(long, value_name = "PERMISSION")]
    allow: Vec<String>,
    /// Never ask for a permission, even at a terminal
    #[arg(long)]
    no_prompt: bool,
}

/// What a new conversation is started from.
pub struct AgentSetup {
    runtime: Runtime,
    control: RunControl,
    model: ModelChoice,
}

impl AgentFlags {
    /// Opens the library. With `watch`, edits to skills take effect during a conversation.
    pub fn set_up(self, global: &Global, watch: bool) -> anyhow::Result<AgentSetup> {
        let runtime = Runtime::open(LibraryOptions { watch, ..global.options() })?;
        let spinner = Spinner::new();
        runtime.library.wait_for_embeddings(&|text| spinner.show(text));
        let control = RunControl { allow: self.allow, ..terminal_control(!self.no_prompt, &[SIGINT])? };
        Ok(AgentSetup { runtime, control, model: ModelChoice { name: self.model, url: self.base_url } })
    }
}

impl AgentSetup {
    pub fn new_conversation(&self) -> Result<Conversation, Error> {
        let mut session = RunSession::new(&self.runtime.executor, Caller::User);
        session.control = self.control.clone();
        Conversation::new(Session::wrap(session), self.model.resolve(&self.runtime.library.config().model)?)
    }
}

/// Answers one request. A terminal gets the model's text as it arrives. A pipe gets only the final answer, because text
/// that is retried cannot be taken back. Everything else goes to standard error.
pub fn turn(conversation: &mut Conversation, text: &str, as_json: bool) -> anyhow::Result<()> {
    let mut printer = TurnPrinter { is_live: !as_json && io::stdout().is_terminal(), is_mid_line: false };
    let turn = conversation.say(text, &mut |event| printer.show(event));
    printer.end_line();
    let turn = turn?;
    if !printer.is_live {
        output::either(as_json, &turn, &format!("{}\n", output::harmless(&turn.answer)))?;
    }
    if turn.truncated {
        output::aside(&format!("{WARNING}warning{WARNING:#}: the model's own limit cut the answer"));
    }
    if !turn.sources.is_empty() {
        let paths = Vec::from_iter(turn.sources.iter().map(|source| source.path.as_str())).join(", ");
        output::aside(&format!("{FAINT}read: {}{FAINT:#}", clip(&one_line(&paths), 600)));
    }
    let tokens = match (turn.tokens.input, turn.tokens.cached, turn.tokens.output) {
        (0, _, 0) => "not reported".into(),
        (input, 0, output) => format!("{input} in, {output} out"),
        (input, cached, output) => format!("{input} in ({cached} cached), {output} out"),
    };
    output::aside(&format!("{FAINT}tokens: {tokens}{FAINT:#}"));
    Ok(())
}

struct TurnPrinter {
    is_live: bool,
    is_mid_line: bool,
}

impl TurnPrinter {
    fn show(&mut self, event: TurnEvent<'_>) {
        let (style, line) = match event {
            TurnEvent::Text(text) => {
                if self.is_live {
                    let _ = output::raw(output::harmless(text));
                    self.is_mid_line = !text.ends_with('\n');
                }
                return;
            }
            TurnEvent::Skill(name) => (FAINT, format!("· {name}")),
            TurnEvent::Call(tool, Value::Object(arguments)) => {
                let words =
                    arguments.values().map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into));
                (FAINT, format!("→ {tool} {}", Vec::from_iter(words).join(" ")))
            }
            TurnEvent::Call(tool, _) => (FAINT, format!("→ {tool}")),
            TurnEvent::Failed(cause) => (WARNING, format!("✗ {cause}")),
            TurnEvent::Retry { cause, pause } => (WARNING, format!("trying again in {pause:.0?}: {cause}")),
        };
        self.end_line();
        // A failure gets more room, because its hint is at the end.
        let length = if style == FAINT { 160 } else { 600 };
        output::aside(&format!("{style}{}{style:#}", clip(&one_line(&line), length)));
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.is_mid_line) {
            let _ = writeln!(io::stdout());
        }
    }
}
