//! What the commands that make a skill act have in common: their flags, the prompt, and Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use jineng_runtime::{Approver, Attendance, Error, ErrorKind, Fault, Outcome, Question, RunOptions, Session, Verdict};
use serde_json::{Value, json};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::output::{self, WARNING};
use super::{Global, Role};

#[derive(clap::Args)]
pub struct Terms {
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
    role: Role,
}

impl Terms {
    pub(super) fn options(&self) -> RunOptions {
        RunOptions { allow: self.allow.clone(), timeout: self.timeout, ..RunOptions::default() }
    }

    pub(super) fn session(&self, global: &Global) -> anyhow::Result<Session> {
        let mut session = global.session(self.role)?;
        session.attendance = attendance(!self.no_prompt, &[SIGINT, SIGTERM])?;
        Ok(session)
    }
}

/// The user, who is asked at a terminal. One of `signals` ends the run on the record, and a second ends the process.
pub fn attendance(may_ask: bool, signals: &[i32]) -> std::io::Result<Attendance> {
    let cancel = Arc::<AtomicBool>::default();
    for &signal in signals {
        signal_hook::flag::register_conditional_default(signal, cancel.clone())?;
        signal_hook::flag::register(signal, cancel.clone())?;
    }
    let approver = (may_ask && output::can_ask()).then(|| Arc::new(Terminal) as Arc<dyn Approver>);
    Ok(Attendance { approver, cancel: Some(cancel), ..Attendance::default() })
}

struct Terminal;

impl Approver for Terminal {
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

/// A run that never began is reported in the shape of one that failed.
pub fn outcome(acted: Result<Outcome, Error>) -> Result<Outcome, Error> {
    match acted {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Refused) => Ok(Fault::from(error).into()),
        other => other,
    }
}

/// `K=V` as text, or `K:=JSON`.
pub fn argument(written: &str) -> Result<(String, Value), String> {
    let (key, value) =
        written.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write KEY=TEXT or KEY:=JSON")?;
    Ok(match key.strip_suffix(':') {
        Some(key) => (
            key.into(),
            serde_json::from_str(value)
                .map_err(|error| format!("it is not JSON ({error}); for text, write {key}={value}"))?,
        ),
        None => (key.into(), json!(value)),
    })
}

pub fn seconds(written: &str) -> Result<Duration, String> {
    let seconds = written.parse::<f64>().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 604_800.0);
    seconds.map(Duration::from_secs_f64).ok_or_else(|| "give a number of seconds, up to a week".into())
}
