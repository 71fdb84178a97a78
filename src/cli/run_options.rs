//! What `run` and `exec` have in common: their flags, the prompt for a permission, and Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use jineng_action::{Approver, Fault, Outcome, Question, Verdict};
use jineng_core::{Error, ErrorKind};
use jineng_execution::{ActOptions, RunControl};
use serde_json::{Value, json};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::global::Role;
use super::output::{self, WARNING};

#[derive(clap::Args)]
pub struct RunFlags {
    /// Grant this for one run, such as network or fs.read. Repeatable
    #[arg(long, value_name = "PERMISSION")]
    allow: Vec<String>,
    /// Stop after this long [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Never ask for a permission, even at a terminal
    #[arg(long)]
    no_prompt: bool,
    /// Whose view to take
    #[arg(long = "as", value_name = "WHO", default_value = "user")]
    pub role: Role,
}

impl RunFlags {
    pub fn options(&self) -> ActOptions {
        ActOptions { allow: self.allow.clone(), timeout: self.timeout, ..ActOptions::default() }
    }

    pub fn control(&self) -> std::io::Result<RunControl> {
        terminal_control(!self.no_prompt, &[SIGINT, SIGTERM])
    }
}

/// Lets the user approve runs at the terminal, and stop them. The first of `signals` cancels the run, which is then
/// recorded. A second one ends the process.
pub fn terminal_control(may_ask: bool, signals: &[i32]) -> std::io::Result<RunControl> {
    let cancelled = Arc::<AtomicBool>::default();
    for &signal in signals {
        signal_hook::flag::register_conditional_default(signal, cancelled.clone())?;
        signal_hook::flag::register(signal, cancelled.clone())?;
    }
    let approver = (may_ask && output::can_ask()).then(|| Arc::new(TerminalApprover) as Arc<dyn Approver>);
    Ok(RunControl { approver, cancellation: cancelled.into(), ..RunControl::default() })
}

struct TerminalApprover;

impl Approver for TerminalApprover {
    fn ask(&self, question: &Question<'_>) -> Verdict {
        output::aside(&format!("{WARNING}?{WARNING:#} {question}"));
        let choices = if question.proposal.is_some() { "[y]es, [N]o" } else { "[o]nce, [a]lways, [N]o" };
        match output::ask(&format!("Allow it? {choices}: ")).as_str() {
            "o" | "once" | "y" | "yes" => Verdict::Once,
            "a" | "always" => Verdict::Always,
            _ => Verdict::No,
        }
    }
}

/// Turns a run that could not start into a failed one, so that both are printed in the same form.
pub fn outcome(result: Result<Outcome, Error>) -> Result<Outcome, Error> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Refused) => Ok(Fault::from(error).into()),
        other => other,
    }
}

/// Parses `KEY=TEXT` or `KEY:=JSON`.
pub fn argument(text: &str) -> Result<(String, Value), String> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write KEY=TEXT or KEY:=JSON")?;
    Ok(match key.strip_suffix(':') {
        Some(key) => (
            key.into(),
            serde_json::from_str(value)
                .map_err(|error| format!("it is not JSON ({error}); for text, write {key}={value}"))?,
        ),
        None => (key.into(), json!(value)),
    })
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 604_800.0);
    seconds.map(Duration::from_secs_f64).ok_or_else(|| "give a number of seconds, up to a week".into())
}
