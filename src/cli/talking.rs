//! What `ask` and `chat` have in common: their flags, and showing a turn as it happens.

use std::io::{self, IsTerminal, Write};

use jineng_runtime::{Caller, Conversation, Error, Event, Identity, ModelChoice, Options, Runtime, Session, Turn};
use jineng_text::{clip, one_line};
use serde_json::Value;
use signal_hook::consts::SIGINT;

use super::output::{self, FAINT, WARNING};
use super::{Global, acting};

#[derive(clap::Args)]
pub struct Talk {
    /// The model's name [default: `name` under [model] in the config]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// An OpenAI-compatible server, as in http://localhost:11434/v1. Its key is $JINENG_API_KEY
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Grant this, for now, to any skill that the model uses. Repeatable
    #[arg(long, value_name = "PERMISSION")]
    allow: Vec<String>,
    /// Never ask for a permission, even at a terminal
    #[arg(long)]
    no_prompt: bool,
}

impl Talk {
    pub(super) fn session(&self, global: &Global, watch: bool) -> anyhow::Result<Session> {
        let runtime = Runtime::open(Options { watch, ..global.options() })?;
        if !watch {
            let status = output::Status::new();
            runtime.learn_meanings(&|text| status.show(text));
        }
        let mut session = runtime.session(Caller::User, Identity::default());
        session.attendance = acting::attendance(!self.no_prompt, &[SIGINT])?;
        session.attendance.allow = self.allow.clone();
        Ok(session)
    }

    pub fn begin(&self, session: &Session) -> Result<Conversation, Error> {
        session.converse(&ModelChoice { name: self.model.clone(), url: self.base_url.clone() })
    }
}

/// A terminal gets the model's text as it comes. A pipe gets only the answer, since text that is retried cannot be
/// taken back. All else goes to standard error.
pub fn turn(conversation: &mut Conversation, text: &str, as_json: bool) -> anyhow::Result<()> {
    let mut screen = Screen { is_live: !as_json && io::stdout().is_terminal(), is_mid_line: false };
    let turn = conversation.say(text, &mut |event| screen.show(event));
    screen.end_line();
    let turn: Turn = turn?;
    if !screen.is_live {
        output::either(as_json, &turn, &format!("{}\n", output::harmless(&turn.answer)))?;
    }
    if turn.truncated {
        output::aside(&format!("{WARNING}warning{WARNING:#}: the model's own limit cut the answer"));
    }
    let tokens = match (turn.tokens.input, turn.tokens.cached, turn.tokens.output) {
        (0, _, 0) => "not reported".into(),
        (input, 0, output) => format!("{input} in, {output} out"),
        (input, cached, output) => format!("{input} in ({cached} cached), {output} out"),
    };
    output::aside(&format!("{FAINT}tokens: {tokens}{FAINT:#}"));
    Ok(())
}

struct Screen {
    is_live: bool,
    is_mid_line: bool,
}

impl Screen {
    fn show(&mut self, event: Event<'_>) {
        let (style, line) = match event {
            Event::Text(text) => {
                if self.is_live {
                    let _ = output::raw(output::harmless(text));
                    self.is_mid_line = !text.ends_with('\n');
                }
                return;
            }
            Event::Skill(name) => (FAINT, format!("· {name}")),
            Event::Call(tool, Value::Object(arguments)) => {
                let words =
                    arguments.values().map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into));
                (FAINT, format!("→ {tool} {}", Vec::from_iter(words).join(" ")))
            }
            Event::Call(tool, _) => (FAINT, format!("→ {tool}")),
            Event::Failed(cause) => (WARNING, format!("✗ {cause}")),
            Event::Retry { cause, pause } => (WARNING, format!("trying again in {pause:.0?}: {cause}")),
        };
        self.end_line();
        // A failure ends with the way out.
        let length = if style == FAINT { 160 } else { 600 };
        output::aside(&format!("{style}{}{style:#}", clip(&one_line(&line), length)));
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.is_mid_line) {
            let _ = writeln!(io::stdout());
        }
    }
}
