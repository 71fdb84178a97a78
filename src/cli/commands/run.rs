use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use jineng_action::{Mocks, Outcome, Task};
use jineng_authoring::{TestCase, save_test};
use jineng_execution::{ActOptions, RunSession, describe_kept_files};
use jineng_text::parse_json;
use serde_json::{Map, Value, json};

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output::{self, FAINT, WARNING};
use crate::cli::run_options::{self, RunFlags};

/// Run a skill's SKILL.rhai, within what it was granted
#[derive(clap::Args)]
pub struct RunCommand {
    /// The skill
    name: String,
    /// An argument: K=V is text, unless the skill's `parameters` say otherwise; K:=V is JSON. Repeatable
    #[arg(long = "arg", value_name = "K=V", value_parser = run_options::argument)]
    arguments: Vec<(String, Value)>,
    /// A JSON object from tool name to the result that it returns. Permissions still apply
    #[arg(long, value_name = "FILE", value_parser = mocks)]
    mock: Option<Mocks>,
    /// Save the run as an offline test, in the skill's tests/ unless a file is named
    #[arg(long, value_name = "FILE", num_args = 0..=1)]
    record: Option<Option<PathBuf>>,
    #[command(flatten)]
    flags: RunFlags,
}

impl RunCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let runtime = global.runtime()?;
        let mut session = RunSession::new(&runtime.executor, self.flags.role.into());
        session.control = self.flags.control()?;
        let arguments = Map::from_iter(self.arguments);
        let started = jiff::Timestamp::now();
        let mocks = self.mock.unwrap_or_default();
        let options = ActOptions { mocks: mocks.clone(), keep_results: self.record.is_some(), ..self.flags.options() };
        let result = session.act(&self.name, Task::Script(arguments.clone()), options);
        let has_started = result.is_ok();
        let outcome = run_options::outcome(result)?;
        if global.json {
            output::json(&outcome)?;
        } else {
            for log in &outcome.logs {
                let style = if log.level == "warn" { WARNING } else { FAINT };
                output::aside(&format!("{style}{}{style:#} {}", log.level, output::harmless(&log.message)));
            }
            if let Some((other, cause)) =
                outcome.fallback.as_ref().and_then(|fallback| Some((fallback.skill.as_ref()?, &fallback.cause)))
            {
                output::aside(&output::harmless(&format!("`{other}` ran instead, because {}", cause.message)));
            }
            let shown = if io::stdout().is_terminal() { output_for_person(&outcome) } else { Some(&outcome.output) };
            shown.map(output::value).map_or(Ok(()), output::raw)?;
            describe_kept_files(&outcome, "").iter().for_each(|remark| output::aside(remark));
            outcome.error.iter().for_each(output::fault);
        }
        let called = BTreeSet::from_iter(outcome.calls.iter().map(|call| call.tool.as_str()));
        for tool in &called {
            if let Some(written) = mocks.misspelling_of(tool).filter(|written| !called.contains(written)) {
                output::aside(&output::harmless(&format!(
                    "`{tool}` was not mocked, because the file names `{written}`."
                )));
            }
        }
        match self.record.filter(|_| has_started) {
            Some(_) if outcome.error.as_ref().is_some_and(|fault| fault.is_fatal()) => {
                output::aside("A run that was stopped is not saved as a test.")
            }
            Some(file) => {
                let case = TestCase::recorded(arguments, started.as_second(), &outcome);
                match save_test(&runtime.library, &session, &self.name, &case, file.as_deref()) {
                    Ok(path) => output::aside(&format!(
                        "Saved {}. It holds what the tools gave, so read it before you share it.",
                        output::relative(&path)
                    )),
                    Err(error) => {
                        output::error(&error);
                        return exit_with(false);
                    }
                }
            }
            None => {}
        }
        exit_with(outcome.ok)
    }
}

/// Returns the part of the output that a person should read: its own `text` if it has one, and nothing if it only repeats
/// the error. A program that reads a pipe gets all of the output instead.
fn output_for_person(outcome: &Outcome) -> Option<&Value> {
    let output = &outcome.output;
    if outcome.error.as_ref().is_some_and(|fault| *output == json!({"error": fault.message})) {
        return None;
    }
    Some(output.get("text").filter(|text| text.is_string() && output["warnings"].is_array()).unwrap_or(output))
}

fn mocks(file: &str) -> Result<Mocks, String> {
    match parse_json(&std::fs::read(file).map_err(|error| error.to_string())?)? {
        Value::Object(results) => Ok(Mocks { results, replies: Vec::new() }),
        _ => Err(r#"it must be an object, such as {"web_search": {"results": []}}"#.into()),
    }
}
