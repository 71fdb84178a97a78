//! Trigger evals, which test whether search finds a skill for a request among all that are installed.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use jineng_core::{Error, Library};
use jineng_library::{Caller, Decision, ScanResult, SkillEntry, Snapshot, fold};
use jineng_text::one_line;
use serde::Deserialize;
use serde_json::Value;

use super::files::{TESTS_FOLDER, TestResult, json_files};

/// With a confidence below this, a model would ignore even the first match.
const LIKELY: f32 = 0.5;

#[derive(Deserialize)]
struct TriggerEval {
    #[serde(alias = "prompt")]
    query: String,
    #[serde(alias = "shouldTrigger", alias = "should-trigger")]
    should_trigger: bool,
}

/// Returns the trigger evals in a file, if the file is a list of them or has a field that is.
pub(super) fn listed_in(file: &Value) -> Option<&Vec<Value>> {
    let is_eval =
        |item: &Value| ["should_trigger", "shouldTrigger", "should-trigger"].iter().any(|key| item.get(key).is_some());
    let fields = file.as_object().into_iter().flat_map(|fields| fields.values());
    [file].into_iter().chain(fields).filter_map(Value::as_array).find(|items| items.iter().any(is_eval))
}

/// Runs the trigger evals of the `tested` skills against `snapshot`.
pub(super) fn run(library: &Library, tested: &[Arc<SkillEntry>], snapshot: &Snapshot) -> Vec<TestResult> {
    let evals: Vec<_> = tested
        .iter()
        .flat_map(|entry| evals_of(entry).into_iter().map(move |(path, eval)| (entry, path, eval)))
        .collect();
    if evals.is_empty() {
        return Vec::new();
    }
    let queries = Vec::from_iter(evals.iter().filter_map(|(.., eval)| Some(eval.as_ref().ok()?.query.as_str())));
    let snapshot = without_queries(snapshot, &queries);
    library.add_embeddings(&snapshot);
    let results = evals.iter().map(|(entry, path, eval)| match eval {
        Err(cause) => TestResult::new(&entry.skill.name, path, "trigger evals".into(), vec![cause.clone()]),
        Ok(eval) => {
            let expectation = if eval.should_trigger { "triggers on" } else { "ignores" };
            let name = format!("{expectation} {:?}", one_line(&eval.query));
            TestResult::new(&entry.skill.name, path, name, Vec::from_iter(failure(library, &snapshot, entry, eval)))
        }
    });
    results.collect()
}

/// A trigger eval, and whether search passes it.
#[derive(Debug, Clone)]
pub struct RoutedTrigger {
    /// The request.
    pub query: String,
    /// Whether the skill should be chosen for it.
    pub should_trigger: bool,
    /// Whether search does what it should.
    pub router_passes: bool,
}

/// Runs a skill's trigger evals. Also returns the snapshot that was searched, in which no skill quotes them.
pub fn route_triggers(
    library: &Library,
    entry: &SkillEntry,
    snapshot: &Snapshot,
) -> Result<(Vec<RoutedTrigger>, Snapshot), Error> {
    let read = |(path, eval): (PathBuf, Result<TriggerEval, String>)| {
        eval.map_err(|cause| Error::invalid(format!("{}: {cause}", path.display()), "mend the file"))
    };
    // A case's input files are no evals, and may be broken on purpose.
    let own =
        evals_of(entry).into_iter().filter(|(path, _)| !path.parent().is_some_and(|folder| folder.ends_with("files")));
    let evals: Vec<TriggerEval> = own.map(read).collect::<Result<_, _>>()?;
    let snapshot = without_queries(snapshot, &Vec::from_iter(evals.iter().map(|eval| eval.query.as_str())));
    if !evals.is_empty() {
        library.add_embeddings(&snapshot);
    }
    let route = |eval: TriggerEval| RoutedTrigger {
        router_passes: failure(library, &snapshot, entry, &eval).is_none(),
        query: eval.query,
        should_trigger: eval.should_trigger,
    };
    Ok((evals.into_iter().map(route).collect(), snapshot))
}

/// Returns why the eval fails, if it does.
fn failure(library: &Library, snapshot: &Snapshot, entry: &SkillEntry, eval: &TriggerEval) -> Option<String> {
    let caller = if entry.is_open_to(Caller::Model) { Caller::Model } else { Caller::User };
    let found = snapshot.search(library.query(snapshot, &eval.query), 20, caller);
    let matches = Vec::from_iter(found.relevant());
    let rank = matches.iter().position(|found| jineng_skill::name::key(&found.name) == entry.key);
    let is_users = |name: &str| snapshot.get(name).is_some_and(|(other, _)| !library.is_built_in(other));
    match (eval.should_trigger, rank, matches.first()) {
        (true, Some(0), _) => None,
        // A built-in skill is meant to give way to the user's own.
        (true, Some(_), Some(first)) if library.is_built_in(entry) && is_users(&first.name) => None,
        (true, _, None) => Some("no skill shares a word with it; add its words to the description".into()),
        (true, rank, Some(first)) => {
            let own = rank.map_or("is not among the first 20".into(), |rank| format!("is number {}", rank + 1));
            Some(format!("`{}` takes it ({}), and this skill {own}", first.name, first.why))
        }
        (false, Some(0), Some(own)) if found.decision == Decision::Activate || found.confidence >= LIKELY => {
            Some(format!("this skill takes it, with confidence {:.2} ({})", found.confidence, own.why))
        }
        (false, ..) => None,
    }
}

fn evals_of(entry: &SkillEntry) -> Vec<(PathBuf, Result<TriggerEval, String>)> {
    let parse = |item: &Value| {
        TriggerEval::deserialize(item).map_err(|error| format!("it is not a {{query, should_trigger}} object: {error}"))
    };
    let mut evals = Vec::new();
    for folder in ["evals", TESTS_FOLDER] {
        for (path, content) in json_files(entry, folder) {
            match content {
                Ok(file) => {
                    evals.extend(listed_in(&file).into_iter().flatten().map(|item| (path.clone(), parse(item))))
                }
                Err(cause) if folder == "evals" => evals.push((path, Err(cause))),
                // A broken file in `tests` is reported with the other tests.
                Err(_) => {}
            }
        }
    }
    evals
}

/// Removes the queries from every skill's examples and body, so that an eval cannot pass by matching its own text.
fn without_queries(snapshot: &Snapshot, queries: &[&str]) -> Snapshot {
    let normalise = |text: &str| fold(text).replace(|c: char| !c.is_alphanumeric(), "");
    let normalised = HashSet::<String>::from_iter(queries.iter().map(|query| normalise(query)));
    let finder = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(queries.iter().filter(|query| !query.is_empty()))
        .ok();
    let clean = |entry: &Arc<SkillEntry>| {
        let is_query = |example: &String| normalised.contains(&normalise(example));
        let finder = finder.as_ref().filter(|finder| finder.is_match(entry.skill.body()));
        if finder.is_none() && !entry.skill.examples.iter().any(is_query) {
            return entry.clone();
        }
        let mut skill = entry.skill.clone();
        skill.examples.retain(|example| !is_query(example));
        if let Some(finder) = finder {
            skill.set_body(&finder.replace_all(entry.skill.body(), &vec![" "; finder.patterns_len()]));
        }
        SkillEntry::new(skill, entry.path.clone(), entry.folder.clone()).into()
    };
    Snapshot::new(ScanResult { entries: snapshot.active().iter().map(clean).collect(), diagnostics: Vec::new() }, &[])
}
