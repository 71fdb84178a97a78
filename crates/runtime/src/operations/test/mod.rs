//! `test`: the tests that skills bring with them, run offline.

mod case;
mod triggers;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

pub use case::Case;
use jineng_action::{Fault, Options, Outcome, Task, perform};
use jineng_library::{Bundle, Entry, Hidden, Scan, Scanner, Snapshot};
use jineng_text::{ErrorCode, parse_json};
use serde::Serialize;
use serde_json::Value;

use crate::acting::{Host, Toolkit};
use crate::places::skills_folder;
use crate::session::Purpose;
use crate::{Caller, Error, ErrorKind, Session, ShellOptions};

const FOLDER: &str = "tests";
/// In bytes.
const MAX_FILE: u64 = 32 << 20;
const TIMEOUT: Duration = Duration::from_secs(30);

/// What became of some tests.
#[derive(Debug, Clone, Default, Serialize)]
pub struct TestReport {
    /// How many passed.
    pub passed: usize,
    /// How many did not.
    pub failed: usize,
    /// By skill, then file.
    pub tests: Vec<Tested>,
}

/// What became of one test.
#[derive(Debug, Clone, Serialize)]
pub struct Tested {
    /// As written.
    pub skill: String,
    /// The test's file.
    #[serde(serialize_with = "jineng_skill::serialize_path")]
    pub path: PathBuf,
    /// Its `name`, else its file's.
    pub name: String,
    /// Whether there are no failures.
    pub ok: bool,
    /// What was not as expected.
    pub failures: Vec<String>,
}

impl Session {
    /// Runs the tests of the skills at or below `paths`; a path that does not exist may be the name of an installed
    /// skill. With none, those of every installed skill.
    pub fn test(&self, paths: &[PathBuf]) -> Result<TestReport, Error> {
        let (installed, paths) = (self.snapshot(), &self.runtime.locate(paths)[..]);
        let scan = match paths {
            [] => Scan { entries: installed.active().to_vec(), diagnostics: installed.diagnostics().to_vec() },
            _ => Scanner::default().scan(&paths.iter().map(|path| skills_folder(path)).collect::<Result<Vec<_>, _>>()?),
        };
        // A skill that does not load has not passed its tests.
        let broken = scan.diagnostics.iter().filter(|found| found.is_error());
        let broken = broken.filter(|found| !paths.is_empty() || found.path.with_file_name(FOLDER).is_dir());
        let mut tests: Vec<Tested> = broken
            .map(|found| {
                let folder = found.path.parent().and_then(Path::file_name).unwrap_or_default();
                Tested::new(&folder.to_string_lossy(), &found.path, "loads".into(), vec![found.message.clone()])
            })
            .collect();
        // The skills under test come first, and may call those that are installed.
        let others = installed.active().iter().filter(|_| !paths.is_empty());
        let entries = scan.entries.iter().chain(others).cloned().collect();
        let library = Arc::new(Snapshot::new(Scan { entries, diagnostics: Vec::new() }, &[]));
        for entry in &scan.entries {
            tests.extend(self.test_script(entry, &library));
        }
        tests.extend(self.test_triggers(&scan.entries, &library));
        tests.sort_by_cached_key(|test| test.skill.clone());
        if !paths.is_empty() && scan.entries.is_empty() && tests.is_empty() {
            return Err(Error::new(
                ErrorKind::NotFound,
                ErrorCode::UnknownSkill,
                "there is no SKILL.md there",
                "name a skill's folder",
            ));
        }
        let passed = tests.iter().filter(|test| test.ok).count();
        Ok(TestReport { passed, failed: tests.len() - passed, tests })
    }

    fn test_script(&self, entry: &Entry, library: &Arc<Snapshot>) -> Vec<Tested> {
        let name = &entry.skill.name;
        if !entry.folder.join(FOLDER).is_dir() {
            return Vec::new();
        }
        let actor = match self.runtime.actor(entry) {
            Ok(actor) => Arc::new(actor),
            Err(error) => return vec![Tested::new(name, &entry.path, "loads".into(), vec![error.to_string()])],
        };
        let mut session = self.acting_as(if entry.is_open_to(Caller::User) { Caller::User } else { Caller::Model });
        session.view = Some(library.clone());
        let run = |case: &Case| {
            if let Some(text) = session.as_text(name, case) {
                return case.judge(&text.map_or_else(Outcome::from, |text| Outcome::of(text.into())));
            }
            let host = Host { session: self.clone(), snapshot: library.clone(), toolkit: Toolkit::detached().into() };
            let cancel = self.attendance.cancel.clone();
            let terms = Options {
                mocks: case.mocks(),
                offline: true,
                now: case.now,
                timeout: TIMEOUT,
                cancel,
                ..Options::default()
            };
            case.judge(&perform(Rc::new(host), actor.clone(), Task::Script(case.arguments()), terms))
        };
        let mut tests = Vec::new();
        for (path, content) in json_files(entry, FOLDER) {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let read =
                |value: Value| serde_json::from_value::<Case>(value).map_err(|error| format!("it is no test: {error}"));
            let mut values = match content {
                Ok(file) if triggers::listed_in(&file).is_some() => continue,
                Ok(Value::Array(all)) => all.into_iter().map(Ok).collect(),
                one => vec![one],
            };
            // Beside a skill with no script, any other test is for a model or some other tool to judge.
            let needs_no_script = |value: &Value| value.get("load").or(value.get("shell")).is_some();
            values.retain(|value| actor.script.is_some() || value.as_ref().map_or(true, needs_no_script));
            let cases: Vec<Result<Case, String>> = values.into_iter().map(|value| value.and_then(read)).collect();
            for (at, case) in cases.iter().enumerate() {
                let numbered = if cases.len() == 1 { stem.clone() } else { format!("{stem} {}", at + 1) };
                let title = case
                    .as_ref()
                    .ok()
                    .map(|case| case.name.clone())
                    .filter(|name| !name.is_empty())
                    .unwrap_or(numbered);
                tests.push(Tested::new(
                    name,
                    &path,
                    title,
                    case.as_ref().map_or_else(|cause| vec![cause.clone()], run),
                ));
            }
        }
        tests
    }

    /// What a test of the instructions or of the knowledge gives, if it is one.
    fn as_text(&self, name: &str, case: &Case) -> Option<Result<String, Fault>> {
        let options = ShellOptions { as_shipped: true, ..ShellOptions::default() };
        let in_shell = |command: &String| match self.shell(name, options.clone())?.answer(command)? {
            answer if answer.exit_code == 0 => Ok(answer.stdout),
            answer => Err(Fault::new(
                ErrorCode::ExitCode,
                format!("the command exited with code {}", answer.exit_code),
                answer.stderr.trim(),
            )),
        };
        let loaded = case.load.as_ref().map(|arguments| Ok(self.load(name, arguments, None)?.instructions));
        loaded.or_else(|| case.shell.as_ref().map(in_shell))
    }

    /// Saves a test to `file`, or else under a new name among the skill's own. Nothing is overwritten.
    pub fn save_test(&self, name: &str, case: &Case, file: Option<&Path>) -> Result<PathBuf, Error> {
        let entry = self.resolve(&self.snapshot(), name, Purpose::UseFiles)?;
        if file.is_none() && self.runtime.is_built_in(&entry) {
            return Err(Error::invalid("a built-in skill cannot take a new test", "name a file with `--record=FILE`"));
        }
        let numbered = |number: u32| entry.folder.join(FOLDER).join(format!("recorded-{number}.json"));
        let path = file.map(Into::into).or_else(|| (1..).map(numbered).find(|path| !path.exists())).unwrap_or_default();
        let write = || -> io::Result<()> {
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            writeln!(fs::File::create_new(&path)?, "{}", serde_json::to_string_pretty(case)?)
        };
        write().map_err(|error| {
            Error::invalid(
                format!("{} cannot be written: {error}", path.display()),
                "name a new file with `--record=FILE`",
            )
        })?;
        Ok(path)
    }
}

impl Tested {
    fn new(skill: &str, path: &Path, name: String, failures: Vec<String>) -> Self {
        Self { skill: skill.into(), path: path.into(), name, ok: failures.is_empty(), failures }
    }
}

/// Each `*.json` directly in one of a skill's folders, in order, parsed.
fn json_files(entry: &Entry, folder: &str) -> Vec<(PathBuf, Result<Value, String>)> {
    let Some(bundle) =
        entry.folder.join(folder).is_dir().then(|| Bundle::open(&entry.folder, Hidden::default()).ok()).flatten()
    else {
        return Vec::new();
    };
    let is_wanted = |path: &PathBuf| {
        path.parent() == Some(Path::new(folder)) && path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"))
    };
    let read = |path: &Path| parse_json(&bundle.read(path, MAX_FILE).map_err(|error| format!("it {error}"))?);
    let paths = bundle.files().into_iter().map(|file| PathBuf::from(file.path)).filter(is_wanted);
    paths.map(|path| (entry.path.with_file_name(&path), read(&path))).collect()
}
