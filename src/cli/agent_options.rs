//! What the commands that use a model have in common: their flags, showing a turn as it happens, and saving one.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;

use jineng_agent::{Conversation, Turn, TurnEvent};
use jineng_api::{Caller, Session};
use jineng_core::{Error, LibraryOptions};
use jineng_execution::{RunControl, RunSession};
use jineng_replay::{RecordedTurn, Recorder};
use jineng_runtime::{ModelChoice, Runtime};
use jineng_text::{clip, one_line};
use serde_json::Value;
use signal_hook::consts::SIGINT;

use super::global::Global;
use super::output::{self, FAINT, Spinner, WARNING};
use super::run_options::terminal_control;

#[derive(clap::Args)]
pub struct ModelFlags {
    /// The model's name [default: `name` under [model] in the config]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// An OpenAI-compatible server, as in http://localhost:11434/v1. Its key is $JINENG_API_KEY
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
}

impl From<ModelFlags> for ModelChoice {
    fn from(flags: ModelFlags) -> Self {
        Self { name: flags.model, url: flags.base_url }
    }
}

#[derive(clap::Args)]
pub struct AgentFlags {
    #[command(flatten)]
    model: ModelFlags,
    /// Write each turn's tool calls and their results to this new file, for `jineng save`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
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
    recorder: Recorder,
}

impl AgentFlags {
    /// Opens the library. With `watch`, edits to skills take effect during a conversation.
    pub fn set_up(self, global: &Global, watch: bool) -> anyhow::Result<AgentSetup> {
        let model = ModelChoice::from(self.model);
        let runtime = Runtime::open_with_model(LibraryOptions { watch, ..global.options() }, model.clone())?;
        let spinner = Spinner::new();
        runtime.library.wait_for_embeddings(&|text| spinner.show(text));
        let recorder = Recorder::new(self.record, runtime.library.config().secrets())?;
        let control = RunControl {
            allow: self.allow,
            observer: Some(recorder.observer()),
            progress: Some(Arc::new(show_progress)),
            ..terminal_control(!self.no_prompt, &[SIGINT])?
        };
        Ok(AgentSetup { runtime, control, model, recorder })
    }
}

impl AgentSetup {
    /// Answers one request, and records the turn.
    pub fn turn(&mut self, conversation: &mut Conversation, text: &str, as_json: bool) -> anyhow::Result<()> {
        self.recorder.begin();
        Ok(self.recorder.end(text, &turn(conversation, text, as_json)?)?)
    }

    /// Turns the last turn into a skill.
    pub fn save(&self, name: &str, as_json: bool) -> anyhow::Result<()> {
        let turn = self
            .recorder
            .last()
            .ok_or_else(|| Error::invalid("there is no answer to save", "ask for something first"))?;
        save_turn(&self.runtime, &self.model, &self.control, name, turn, as_json)
    }

    pub fn new_conversation(&self) -> Result<Conversation, Error> {
        let mut session = RunSession::new(&self.runtime.executor, Caller::User);
        session.control = self.control.clone();
        Conversation::new(Session::wrap(session), self.model.resolve(&self.runtime.library.config().model)?)
    }
}

/// Answers one request. A terminal gets the model's text as it arrives. A pipe gets only the final answer, because text
/// that is retried cannot be taken back. Everything else goes to standard error.
fn turn(conversation: &mut Conversation, text: &str, as_json: bool) -> anyhow::Result<Turn> {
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
    Ok(turn)
}

fn show_progress(text: &str) {
    output::aside(&format!("{FAINT}  {text}{FAINT:#}"));
}

/// Has the model write a skill that repeats a turn, asks the user about it, and says how to use it.
pub fn save_turn(
    runtime: &Runtime,
    model: &ModelChoice,
    control: &RunControl,
    name: &str,
    turn: &RecordedTurn,
    as_json: bool,
) -> anyhow::Result<()> {
    let model = model.resolve(&runtime.library.config().model)?;
    let saved =
        jineng_replay::save(&runtime.executor, control, &model, name, turn, &|text| show_progress(&one_line(text)))?;
    let commands: String = saved.commands.iter().map(|command| format!("  {}\n", one_line(command))).collect();
    Ok(output::either(as_json, &saved, &format!("Saved in {}. It needs no model:\n{commands}", saved.path))?)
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
