//! Trigger evals: whether requests find a skill, among all that are installed.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use jineng_library::{Caller, Decision, Entry, Scan, Snapshot, fold};
use jineng_text::one_line;
use serde::Deserialize;
use serde_json::Value;

use super::{Tested, json_files};
use crate::Session;

/// Below this, a first match is one that a model would pass over.
const LIKELY: f32 = 0.5;

#[derive(Deserialize)]
struct Eval {
    #[serde(alias = "prompt")]
    query: String,
    #[serde(alias = "shouldTrigger", alias = "should-trigger")]
    should_trigger: bool,
}

/// The evals in a file, if it is a list of them or holds one.
pub(super) fn listed_in(file: &Value) -> Option<&Vec<Value>> {
    let is_eval =
        |item: &Value| ["should_trigger", "shouldTrigger", "should-trigger"].iter().any(|key| item.get(key).is_some());
    let inner = file.as_object().into_iter().flat_map(|fields| fields.values());
    [file].into_iter().chain(inner).filter_map(Value::as_array).find(|items| items.iter().any(is_eval))
}

impl Session {
    pub(super) fn test_triggers(&self, tested: &[Arc<Entry>], library: &Snapshot) -> Vec<Tested> {
        let evals: Vec<_> = tested
            .iter()
            .flat_map(|entry| evals_of(entry).into_iter().map(move |(path, eval)| (entry, path, eval)))
            .collect();
        if evals.is_empty() {
            return Vec::new();
        }
        let queries = Vec::from_iter(evals.iter().filter_map(|(.., eval)| Some(eval.as_ref().ok()?.query.as_str())));
        let library = without(&queries, library);
        self.runtime.learn_meanings_of(&library);
        let judge = |(entry, path, eval): &(&Arc<Entry>, PathBuf, Result<Eval, String>)| match eval {
            Err(cause) => Tested::new(&entry.skill.name, path, "trigger evals".into(), vec![cause.clone()]),
            Ok(eval) => {
                let name = format!(
                    "{} {:?}",
                    if eval.should_trigger { "triggers on" } else { "ignores" },
                    one_line(&eval.query)
                );
                Tested::new(&entry.skill.name, path, name, Vec::from_iter(self.fault(entry, eval, &library)))
            }
        };
        evals.iter().map(judge).collect()
    }

    fn fault(&self, entry: &Entry, eval: &Eval, library: &Snapshot) -> Option<String> {
        let caller = if entry.is_open_to(Caller::Model) { Caller::Model } else { Caller::User };
        let found = library.search(self.runtime.wish(library, &eval.query), 20, caller);
        let matches = Vec::from_iter(found.relevant());
        let place = matches.iter().position(|found| jineng_skill::name::key(&found.name) == entry.key);
        match (eval.should_trigger, place, matches.first()) {
            (true, Some(0), _) => None,
            (true, _, None) => Some("no skill shares a word with it; add its words to the description".into()),
            (true, place, Some(thief)) => {
                let own = place.map_or("is not among the first 20".into(), |place| format!("is number {}", place + 1));
                Some(format!("`{}` takes it ({}), and this skill {own}", thief.name, thief.why))
            }
            (false, Some(0), Some(own)) if found.decision == Decision::Activate || found.confidence >= LIKELY => {
                Some(format!("this skill takes it, with confidence {:.2} ({})", found.confidence, own.why))
            }
            (false, ..) => None,
        }
    }
}

fn evals_of(entry: &Entry) -> Vec<(PathBuf, Result<Eval, String>)> {
    let mut evals = Vec::new();
    for (folder, (path, content)) in ["evals", super::FOLDER]
        .into_iter()
        .flat_map(|folder| json_files(entry, folder).into_iter().map(move |file| (folder, file)))
    {
        match content {
            Ok(file) => {
                let read = |item: &Value| {
                    Eval::deserialize(item).map_err(|error| format!("it is no {{query, should_trigger}}: {error}"))
                };
                evals.extend(listed_in(&file).into_iter().flatten().map(|item| (path.clone(), read(item))));
            }
            Err(cause) if folder == "evals" => evals.push((path, Err(cause))),
            Err(_) => {}
        }
    }
    evals
}

/// The library with the requests taken out of every skill's examples and body, so that none can find itself.
fn without(requests: &[&str], library: &Snapshot) -> Snapshot {
    let essence = |text: &str| fold(text).replace(|c: char| !c.is_alphanumeric(), "");
    let known = HashSet::<String>::from_iter(requests.iter().map(|request| essence(request)));
    let quoted = aho_corasick::AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(requests.iter().filter(|request| !request.is_empty()))
        .ok();
    let cleaned = |entry: &Arc<Entry>| {
        let is_known = |example: &String| known.contains(&essence(example));
        let finder = quoted.as_ref().filter(|finder| finder.is_match(entry.skill.body()));
        if finder.is_none() && !entry.skill.examples.iter().any(is_known) {
            return entry.clone();
        }
        let mut skill = entry.skill.clone();
        skill.examples.retain(|example| !is_known(example));
        finder.inspect(|finder| {
            skill.set_body(&finder.replace_all(entry.skill.body(), &vec![" "; finder.patterns_len()]))
        });
        Entry::new(skill, entry.path.clone(), entry.folder.clone()).into()
    };
    Snapshot::new(Scan { entries: library.active().iter().map(cleaned).collect(), diagnostics: Vec::new() }, &[])
}
