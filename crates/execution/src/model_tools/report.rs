//! What the three tools that make a skill act have in common. None of them takes a permission as an argument, so a model can
//! never get more than the user has granted.

use jineng_action::Outcome;
use jineng_text::{clip, tokens};
use serde_json::Value;

use super::definition::{ToolError, ToolOutput};
use crate::RunSession;

/// How many characters are shown from the end of a program's standard error, or of a script's log.
const MAX_LOG: usize = 3_000;

/// Fails if the session requires a model to read a skill's instructions before it acts, and the model has not.
pub(super) fn require_loaded(session: &RunSession, skill: &str) -> Result<(), ToolError> {
    if !session.policy.requires_load || session.has_loaded(skill) {
        return Ok(());
    }
    Err(ToolError::new(format!(
        "`{}` is not loaded; call load_skill and read its instructions first",
        clip(skill, 100)
    )))
}

/// Returns the output within the budget, then the end of the log and the remarks, and last the failure, which says what to try.
pub(super) fn report(
    session: &RunSession,
    outcome: &Outcome,
    output: &str,
    log_text: &str,
    remarks: &[String],
) -> Result<ToolOutput, ToolError> {
    let budget = session.executor.library().config().budget.run;
    // `head` returns whole lines where it can. What is left of the budget goes to the start of the next line.
    let lines = tokens::head(output, budget);
    let partial_line = tokens::head(&output[lines.len()..], budget.saturating_sub(tokens::at_most(lines, budget)));
    let shown = &output[..lines.len() + partial_line.len()];
    let cut = match output[shown.len()..].chars().count() {
        0 => String::new(),
        left => format!(
            "[Cut to the token budget: {left} more characters. If the call is safe to repeat, make it again with a narrower request.]"
        ),
    };
    let start = log_text.char_indices().rev().nth(MAX_LOG).map(|(at, _)| at);
    let log_text = start.map_or(log_text.into(), |start| format!("…{}", &log_text[start..]));
    let failure = outcome.error.as_ref().map(|fault| {
        let line = fault.line.map(|line| format!(" at line {line}")).unwrap_or_default();
        format!("[{}{line}] {}", fault.code, clip(&fault.to_string(), 2 * MAX_LOG))
    });
    let remarks: String = remarks.iter().map(|remark| format!("[{remark}]\n")).collect();
    let parts = [shown, &cut, &log_text, &remarks, failure.as_deref().unwrap_or_default()].map(str::trim_end);
    match parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n") {
        text if !outcome.ok => Err(ToolError::new(text)),
        text if text.is_empty() => Ok(String::from("[done, with no output]").into()),
        text => Ok(ToolOutput { images: outcome.images.clone(), ..text.into() }),
    }
}

pub(super) fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
