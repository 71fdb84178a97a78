//! `test`: runs the tests and trigger evals that skills bring with them, offline.

mod case;
mod files;
mod save;
mod triggers;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use case::TestCase;
pub use files::TestResult;
use jineng_action::{Actor, Fault, Outcome};
use jineng_core::paths::skills_folder;
use jineng_core::{Error, ShellOptions};
use jineng_execution::{Executor, RunSession};
use jineng_library::{Caller, ScanResult, Scanner, SkillEntry, Snapshot};
use jineng_text::ErrorCode;
pub use save::save_test;
use serde::Serialize;
use serde_json::Value;

use self::files::{TESTS_FOLDER, has_json_files, json_files};
pub use self::triggers::{RoutedTrigger, route_triggers};

/// The file in a skill with the evals that need a model.
pub const EVALS_FILE: &str = "evals/evals.json";

/// The results of some tests.
#[derive(Debug, Clone, Default, Serialize)]
pub struct TestReport {
    /// How many passed.
    pub passed: usize,
    /// How many failed.
    pub failed: usize,
    /// Each result, sorted by skill and then by file.
    pub tests: Vec<TestResult>,
    /// The skills with evals that were not run, because they need a model.
    pub evals_not_run: Vec<String>,
    /// The skills that have JSON files in a folder named `test`, which is not read.
    #[serde(skip)]
    pub misplaced: Vec<String>,
}

/// Runs the tests of the skills at or below `paths`, where a path that does not exist may be the name of an installed
/// skill. Without paths, it tests the skill in the current folder or, if there is none, every installed skill.
pub fn run_tests(executor: &Executor, session: &RunSession, paths: &[PathBuf]) -> Result<TestReport, Error> {
    let installed = session.snapshot();
    let mut paths = executor.library().locate(paths)?;
    let current = &executor.library().paths().current;
    if paths.is_empty() && jineng_library::is_skill_folder(current) {
        paths.push(current.clone());
    }
    let is_everything = paths.is_empty();
    let scan = if is_everything {
        ScanResult { entries: installed.active().to_vec(), diagnostics: installed.diagnostics().to_vec() }
    } else {
        Scanner::default().scan(&paths.iter().map(|path| skills_folder(path)).collect::<Result<Vec<_>, _>>()?)
    };
    // A skill that does not load has not passed its tests.
    let broken = scan.diagnostics.iter().filter(|found| found.is_error());
    let broken = broken.filter(|found| !is_everything || found.path.with_file_name(TESTS_FOLDER).is_dir());
    let mut tests = Vec::from_iter(broken.map(|found| {
        let folder = found.path.parent().and_then(Path::file_name).unwrap_or_default();
        TestResult::new(&folder.to_string_lossy(), &found.path, "loads".into(), vec![found.message.clone()])
    }));
    if !is_everything && scan.entries.is_empty() && tests.is_empty() {
        return Err(Error::not_found(ErrorCode::UnknownSkill, "there is no SKILL.md there", "name a skill's folder"));
    }
    // The skills under test take precedence, and may call those that are installed.
    let others = installed.active().iter().filter(|_| !is_everything);
    let entries = scan.entries.iter().chain(others).cloned().collect();
    let snapshot = Arc::new(Snapshot::new(ScanResult { entries, diagnostics: Vec::new() }, &[]));
    let mut session = session.clone();
    session.set_view(snapshot.clone());
    // A skill that a test loads must not count as loaded or invoked in the caller's conversation.
    let conversation = jineng_core::ConversationState::new(session.requester().into());
    session.join(conversation.into());
    for entry in &scan.entries {
        tests.extend(test_skill(executor, &session, entry));
    }
    tests.extend(triggers::run(executor.library(), &scan.entries, &snapshot));
    tests.sort_by_cached_key(|test| test.skill.clone());
    let passed = tests.iter().filter(|test| test.ok).count();
    let with_evals = scan.entries.iter().filter(|entry| entry.folder.join(EVALS_FILE).is_file());
    let evals_not_run = with_evals.map(|entry| entry.skill.name.clone()).collect();
    let is_misplaced = |entry: &&Arc<SkillEntry>| has_json_files(entry, "test");
    let misplaced = scan.entries.iter().filter(is_misplaced).map(|entry| entry.skill.name.clone()).collect();
    Ok(TestReport { passed, failed: tests.len() - passed, tests, evals_not_run, misplaced })
}

fn test_skill(executor: &Executor, session: &RunSession, entry: &SkillEntry) -> Vec<TestResult> {
    let skill = &entry.skill.name;
    if !entry.folder.join(TESTS_FOLDER).is_dir() {
        return Vec::new();
    }
    let actor = match executor.actor(entry) {
        Ok(actor) => Arc::new(actor),
        Err(error) => return vec![TestResult::new(skill, &entry.path, "loads".into(), vec![error.to_string()])],
    };
    let mut results = Vec::new();
    for (path, content) in json_files(entry, TESTS_FOLDER) {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let cases = parse_cases(content, actor.script.is_some());
        for (index, case) in cases.iter().enumerate() {
            let name = match case {
                Ok(case) if !case.name.is_empty() => case.name.clone(),
                _ if cases.len() == 1 => stem.to_string(),
                _ => format!("{stem} {}", index + 1),
            };
            let failures = match case {
                Ok(case) => case.judge(&run_case(session, entry, &actor, case)),
                Err(cause) => vec![cause.clone()],
            };
            results.push(TestResult::new(skill, &path, name, failures));
        }
    }
    results
}

/// Returns the tests in one file, which holds one test or a list of them.
fn parse_cases(content: Result<Value, String>, has_script: bool) -> Vec<Result<TestCase, String>> {
    let mut values = match content {
        Err(cause) => return vec![Err(cause)],
        Ok(file) if triggers::listed_in(&file).is_some() => return Vec::new(),
        Ok(Value::Array(all)) => all,
        Ok(one) => vec![one],
    };
    // If the skill has no script, any other kind of test is meant for a model or for some other tool.
    values.retain(|value| has_script || value.get("load").or(value.get("shell")).is_some());
    let parse = |value| serde_json::from_value(value).map_err(|error| format!("it is not a test: {error}"));
    values.into_iter().map(parse).collect()
}

/// Loads the skill, runs a shell command or runs its script, whichever the test asks for.
fn run_case(session: &RunSession, entry: &SkillEntry, actor: &Arc<Actor>, case: &TestCase) -> Outcome {
    let reader = || session.acting_as(if entry.is_open_to(Caller::User) { Caller::User } else { Caller::Model });
    let text = match (&case.load, &case.shell) {
        (Some(arguments), _) => {
            reader().load(&entry.skill.name, arguments, None).map(|loaded| loaded.instructions).map_err(Fault::from)
        }
        (None, Some(command)) => shell_output(&reader(), &entry.skill.name, command),
        (None, None) => return session.run_offline(actor.clone(), case.arguments(), case.mocks(), case.now),
    };
    text.map_or_else(Outcome::from, |text| Outcome::of(text.into()))
}

fn shell_output(session: &RunSession, skill: &str, command: &str) -> Result<String, Fault> {
    let answer = session.shell(skill, ShellOptions { as_shipped: true, ..ShellOptions::default() })?.answer(command)?;
    match answer.exit_code {
        0 => Ok(answer.stdout),
        code => {
            Err(Fault::new(ErrorCode::ExitCode, format!("the command exited with code {code}"), answer.stderr.trim()))
        }
    }
}
