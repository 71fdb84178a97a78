//! The JSON files of a skill's tests and trigger evals, and the result of one test.

use std::path::{Path, PathBuf};

use jineng_library::{Bundle, HiddenPaths, SkillEntry};
use jineng_text::parse_json;
use serde::Serialize;
use serde_json::Value;

pub(super) const TESTS_FOLDER: &str = "tests";
const MAX_FILE_BYTES: u64 = 32 << 20;

/// The result of one test.
#[derive(Debug, Clone, Serialize)]
pub struct TestResult {
    /// The skill's name, as its author wrote it.
    pub skill: String,
    /// The test's file.
    #[serde(serialize_with = "jineng_skill::serialize_path")]
    pub path: PathBuf,
    /// The test's `name`, or else the name of its file.
    pub name: String,
    /// Whether it passed.
    pub ok: bool,
    /// Each thing that was not as expected.
    pub failures: Vec<String>,
}

impl TestResult {
    pub(super) fn new(skill: &str, path: &Path, name: String, failures: Vec<String>) -> Self {
        Self { skill: skill.into(), path: path.into(), name, ok: failures.is_empty(), failures }
    }
}

/// Parses each `*.json` that is directly in one of a skill's folders, in order of name.
pub(super) fn json_files(entry: &SkillEntry, folder: &str) -> Vec<(PathBuf, Result<Value, String>)> {
    let Some((bundle, paths)) = list_json(entry, folder) else { return Vec::new() };
    let read = |path: &Path| parse_json(&bundle.read(path, MAX_FILE_BYTES).map_err(|error| format!("it {error}"))?);
    paths.iter().map(|path| (entry.path.with_file_name(path), read(path))).collect()
}

/// Returns whether [`json_files`] would find any, without reading them.
pub(super) fn has_json_files(entry: &SkillEntry, folder: &str) -> bool {
    list_json(entry, folder).is_some_and(|(_, paths)| !paths.is_empty())
}

fn list_json(entry: &SkillEntry, folder: &str) -> Option<(Bundle, Vec<PathBuf>)> {
    if !entry.folder.join(folder).is_dir() {
        return None;
    }
    let bundle = Bundle::open(&entry.folder, HiddenPaths::default()).ok()?;
    let is_wanted = |path: &PathBuf| {
        path.parent() == Some(Path::new(folder)) && path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"))
    };
    let paths = bundle.files().into_iter().map(|file| PathBuf::from(file.path)).filter(is_wanted).collect();
    Some((bundle, paths))
}
