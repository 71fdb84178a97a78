use std::path::PathBuf;

use jineng_runtime::{Case, Mocks, RunOptions, Task};
use jineng_text::parse_json;
use serde_json::{Map, Value};

use super::{Global, Outcome, answer};
use crate::cli::acting::{self, Terms};
use crate::cli::output::{self, FAINT, WARNING};

/// Run a skill's SKILL.rhai, within what it was granted
#[derive(clap::Args)]
pub struct Run {
    /// The skill
    name: String,
    /// An argument: K=V is text, unless the skill's `parameters` say otherwise; K:=V is JSON. Repeatable
    #[arg(long = "arg", value_name = "K=V", value_parser = acting::argument)]
    arguments: Vec<(String, Value)>,
    /// A JSON object from tool name to the result that it returns. The gate still applies
    #[arg(long, value_name = "FILE", value_parser = mocks)]
    mock: Option<Mocks>,
    /// Save the run as an offline test, in the skill's tests/ unless a file is named
    #[arg(long, value_name = "FILE", num_args = 0..=1)]
    record: Option<Option<PathBuf>>,
    #[command(flatten)]
    terms: Terms,
}

impl Run {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let (session, arguments, started) =
            (self.terms.session(global)?, Map::from_iter(self.arguments), jiff::Timestamp::now());
        let options = RunOptions {
            mocks: self.mock.unwrap_or_default(),
            keep_results: self.record.is_some(),
            ..self.terms.options()
        };
        let acted = session.act(&self.name, Task::Script(arguments.clone()), options);
        let has_begun = acted.is_ok();
        let outcome = acting::outcome(acted)?;
        if global.json {
            output::json(&outcome)?;
        } else {
            for log in &outcome.logs {
                let style = if log.level == "warn" { WARNING } else { FAINT };
                output::aside(&format!("{style}{}{style:#} {}", log.level, output::harmless(&log.message)));
            }
            if let Some((other, cause)) =
                outcome.fallback.as_ref().and_then(|fallen| Some((fallen.skill.as_ref()?, &fallen.cause)))
            {
                output::aside(&output::harmless(&format!("`{other}` ran instead, because {}", cause.message)));
            }
            output::raw(output::value(&outcome.output))?;
            outcome.error.iter().for_each(output::fault);
        }
        match self.record.filter(|_| has_begun) {
            Some(_) if outcome.error.as_ref().is_some_and(|fault| fault.is_fatal()) => {
                output::aside("A run that was stopped is not saved as a test.")
            }
            Some(file) => {
                let path = session.save_test(
                    &self.name,
                    &Case::recorded(arguments, started.as_second(), &outcome),
                    file.as_deref(),
                );
                match path {
                    Ok(path) => output::aside(&format!(
                        "Saved {}. It holds what the tools gave, so read it before you share it.",
                        output::relative(&path)
                    )),
                    Err(error) => {
                        output::error(&error);
                        return answer(false);
                    }
                }
            }
            None => {}
        }
        answer(outcome.ok)
    }
}

fn mocks(file: &str) -> Result<Mocks, String> {
    match parse_json(&std::fs::read(file).map_err(|error| error.to_string())?)? {
        Value::Object(results) => Ok(Mocks { results, replies: Vec::new() }),
        _ => Err(r#"it must be an object, such as {"web_search": {"results": []}}"#.into()),
    }
}
