//! Replays a draft's script offline, to find out whether it does the job or only repeats what was recorded.

use std::collections::BTreeSet;
use std::sync::Arc;

use jineng_action::{Actor, Call, Fault, MockReply, Mocks, Outcome, contains};
use jineng_execution::RunSession;
use jineng_text::clip;
use serde_json::{Map, Value, json};

use crate::draft::ScriptDraft;
use crate::recording::RecordedTurn;
use crate::vary::{is_distinctive, leaves, mentions, other_text, replace, scramble, variants};

/// The most values of the results that are changed in turn, and the most other values that are tried for a parameter.
const MAX_PROBES: usize = 100;

pub(crate) struct Replay<'a> {
    pub session: &'a RunSession,
    pub actor: Arc<Actor>,
    pub turn: &'a RecordedTurn,
    pub draft: &'a ScriptDraft,
}

impl Replay<'_> {
    /// Returns the run that repeats the turn, or else what is wrong with the script.
    pub fn verify(&self) -> Result<Outcome, String> {
        let outcome = self.run(&self.draft.arguments, None);
        self.check_calls(&outcome)?;
        let has_values = self.turn.actions().any(|action| !leaves(&action.arguments).is_empty());
        if self.draft.parameters.is_empty() && has_values {
            return Err("it has no parameters".into());
        }
        self.draft.arguments.iter().try_for_each(|(name, value)| self.check_parameter(name, value, &outcome))?;
        self.check_copied_words(&outcome)?;
        self.check_results(&outcome)?;
        Ok(outcome)
    }

    /// Runs the script against the recorded results, in which one text may be replaced by another.
    fn run(&self, arguments: &Map<String, Value>, change: Option<(&str, &str)>) -> Outcome {
        self.run_with(arguments, |result| change.into_iter().for_each(|(old, new)| replace(result, old, new)))
    }

    fn run_with(&self, arguments: &Map<String, Value>, change: impl Fn(&mut Value)) -> Outcome {
        let mut mocks = Mocks::default();
        for call in self.turn.calls().filter(|call| call.name != "secret") {
            let mut result = call.result.clone();
            change(&mut result);
            mocks.results.insert(call.name.clone(), result.clone());
            mocks.replies.push(MockReply { tool: call.name.clone(), arguments: Value::Null, result });
        }
        self.session.run_offline(self.actor.clone(), arguments.clone(), mocks, Some(self.turn.started))
    }

    fn check_calls(&self, outcome: &Outcome) -> Result<(), String> {
        let recorded = Vec::from_iter(self.turn.calls().map(|call| json!([call.name, call.arguments])));
        let replayed = calls_of(outcome);
        let same = recorded
            .iter()
            .zip(&replayed)
            .take_while(|(one, other)| contains(one, other) && contains(other, one))
            .count();
        let shown =
            |call: Option<&Value>| call.map_or("no call".into(), |call| clip(&call.to_string(), 1_000).into_owned());
        match &outcome.error {
            Some(fault) if same == replayed.len() => Err(format!(
                "it failed{}: {fault}",
                fault.line.map(|line| format!(" at line {line}")).unwrap_or_default()
            )),
            _ if same < recorded.len().max(replayed.len()) => Err(format!(
                "call {} must be {}, and is {}",
                same + 1,
                shown(recorded.get(same)),
                shown(replayed.get(same))
            )),
            _ => Ok(()),
        }
    }

    /// Fails unless another value changes the calls, and leaves nothing of the old one in them.
    fn check_parameter(&self, name: &str, value: &Value, recorded: &Outcome) -> Result<(), String> {
        let schema = &self.draft.parameters[name];
        for variant in variants(value, schema).into_iter().take(MAX_PROBES) {
            let mut arguments = self.draft.arguments.clone();
            arguments.insert(name.into(), variant.clone());
            let changed = leaves(value).into_iter().zip(leaves(&variant)).find(|(old, new)| old != new);
            // A result may repeat the argument, so it changes along with it. A number may be a threshold, and must not.
            let changed =
                changed.filter(|(old, _)| is_distinctive(old) && !value.is_number() && schema.get("enum").is_none());
            let varied = self.run(&arguments, None);
            if !has_run(&varied) || calls_of(&varied) == calls_of(recorded) {
                continue;
            }
            let Some((old, new)) = changed else { return Ok(()) };
            let others = Value::from(arguments.clone());
            let calls = self.run(&arguments, Some((&old, &new))).calls;
            return match calls
                .iter()
                .find(|call| is_own(call) && mentions(&call.arguments, &old) && !mentions(&others, &old))
            {
                Some(call) => {
                    Err(format!("a call of `{}` still has “{old}” when `{name}` is another value", call.tool))
                }
                None => Ok(()),
            };
        }
        Err(format!("it makes the same calls, or fails, when `{name}` is another value"))
    }

    /// Fails if the script repeats a word of a result, and does the same whatever that result is.
    fn check_copied_words(&self, recorded: &Outcome) -> Result<(), String> {
        let mut known = vec![json!(self.turn.request)];
        for step in &self.turn.steps {
            let Some(action) = step.skill.as_ref().or(step.calls.first()) else { continue };
            known.push(action.arguments.clone());
            let texts = leaves(&action.result);
            let mut words = texts
                .iter()
                .flat_map(|text| text.split(|c: char| !c.is_alphanumeric()))
                .filter(|word| word.chars().count() > 1);
            let is_copied = |word: &&str| {
                self.draft.has_written(word)
                    && shows(recorded, word)
                    && !known.iter().any(|value| mentions(value, word))
            };
            let Some(word) = words.find(is_copied) else { continue };
            let varied = self.run_with(&self.draft.arguments, |result| {
                if step.calls.iter().any(|call| call.result == *result) {
                    scramble(result);
                }
            });
            if varied.ok && varied.output == recorded.output && calls_of(&varied) == calls_of(recorded) {
                return Err(format!("“{}” came from a result of `{}`, which it ignores", clip(word, 100), action.name));
            }
        }
        Ok(())
    }

    /// Fails if the script ignores what the tools returned, or if some of it is written into the script, which would repeat
    /// it for ever.
    fn check_results(&self, recorded: &Outcome) -> Result<(), String> {
        let mut known = vec![json!(self.turn.request)];
        let mut learned = BTreeSet::new();
        for action in self.turn.actions() {
            known.push(action.arguments.clone());
            let whole = leaves(&action.result);
            let numbers = whole.iter().flat_map(|text| text.split(|c: char| !c.is_ascii_digit() && c != '.'));
            let parts = whole.iter().map(String::as_str).chain(numbers.map(|number| number.trim_matches('.')));
            let is_new = |part: &&str| is_distinctive(part) && !known.iter().any(|value| mentions(value, part));
            learned.extend(parts.filter(is_new).map(String::from));
        }
        let vary = |old: &str| self.run(&self.draft.arguments, Some((old, &other_text(old))));
        let matters = |part: &String| {
            let varied = vary(part);
            varied.output != recorded.output || calls_of(&varied) != calls_of(recorded)
        };
        // In Rhai, a field that does not exist reads as nothing, so a wrong field name would pass every other check.
        let is_used = learned.iter().any(|part| shows(recorded, part)) || learned.iter().take(MAX_PROBES).any(matters);
        if !learned.is_empty() && !is_used {
            return Err("its output has nothing that the tools returned; check the names of the results' fields".into());
        }
        // A value can also stay because the script or a skill that it calls has worked it out again.
        learned.retain(|part| self.draft.has_written(part));
        for old in learned.iter().filter(|part| shows(recorded, part)).take(MAX_PROBES) {
            let varied = vary(old);
            if varied.ok && shows(&varied, old) {
                return Err(format!("“{}” came from a result, and stays when that result changes", clip(old, 100)));
            }
        }
        Ok(())
    }
}

/// Returns whether a text is in the script's output, or in the arguments of its own calls.
fn shows(outcome: &Outcome, part: &str) -> bool {
    mentions(&outcome.output, part) || outcome.calls.iter().any(|call| is_own(call) && mentions(&call.arguments, part))
}

/// Returns whether the draft's script made a call itself, and not through another skill.
fn is_own(call: &Call) -> bool {
    call.skill.is_none()
}

/// A changed address is denied, since the skill declares only the recorded hosts. That still shows the call.
fn has_run(outcome: &Outcome) -> bool {
    !outcome.calls.is_empty() && outcome.error.as_ref().is_none_or(Fault::is_denial)
}

fn calls_of(outcome: &Outcome) -> Vec<Value> {
    outcome.calls.iter().map(|call| json!([call.tool, call.arguments])).collect()
}
